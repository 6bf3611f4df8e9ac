"""States solved as linear models, and the primitives that tables are written on."""
