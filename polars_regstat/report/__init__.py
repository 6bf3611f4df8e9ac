"""Tables turned into text, charts and files. Nothing here computes a statistic."""
