"""Tails and quantiles, for all groups at once."""
