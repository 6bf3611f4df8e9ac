"""Formulas, terms and contrasts. Nothing here sees data."""
