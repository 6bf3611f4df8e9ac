"""The macros in plain SQL, which need no Python. `python -m` on this package writes sql/."""
