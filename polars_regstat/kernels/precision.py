"""How far the engines' own one-pass variances can be trusted. Polars and SQL share these."""

EPSILON = 2.0**-52
CONSTANT_RANGE = 4 * EPSILON  # values whose range is this small beside their size are one value
SIX_DIGITS, TEN_DIGITS = 1e-6, 1e-10
# A one-pass variance is off by about ε/2 · |mean|/sd · (1 + √n / DRIFT), relatively.
DRIFT = 8
ROUGH_MARGIN = 3.0  # that is only an estimate: a pivot within this factor of the error is zero
