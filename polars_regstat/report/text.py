def describe(c): return "fit"
