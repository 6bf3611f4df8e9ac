"""Rows brought together by key and level: numbering, sorting, ragged lists and layouts."""
