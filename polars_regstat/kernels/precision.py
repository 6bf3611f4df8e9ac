"""How far rounding can take a result. The kernels, Polars and plain SQL share these."""

EPSILON = 2.0**-52
CONSTANT_RANGE = 4 * EPSILON  # values whose range is this small beside their size are one value
SIX_DIGITS = 1e-6
INPUT_ROUNDING = 2 * EPSILON  # of a column's uncentred norm: the doubt in the values themselves
UPDATE_ROUNDING = 1e-14  # of its working norm: what the updates add, growing as √rows
# Noise passed on by barely independent columns may excuse at most this share of a column's norm.
MAX_INHERITED, MAX_INHERITED_ROUGH = 1e-5, 1e-2
# A one-pass variance is off by about ε/2 · |mean|/sd · (1 + √n / DRIFT), relatively.
DRIFT = 8
ROUGH_MARGIN = 3.0  # that is only an estimate: a pivot within this factor of the error is zero
COLLINEAR = 1e4  # past this variance inflation, co-moments can spoil a small coefficient alone
