"""Timings beside the peers, and the accuracy and flag studies. See docs/performance.md."""
