"""Frames, scans, streams, files and Spark, read as batches of rows."""
