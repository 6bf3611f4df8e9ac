"""What a second pass over the rows shows: checks of assumptions, and figures for reports."""
