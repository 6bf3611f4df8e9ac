"""States turned into statistics, for all groups at once."""
