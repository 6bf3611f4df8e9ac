"""Compiled loops. They see only arrays, and each has one signature."""
