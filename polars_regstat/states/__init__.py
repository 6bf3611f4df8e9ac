"""Rows reduced to one mergeable state per group and cell."""
