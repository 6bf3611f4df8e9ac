"""Compiles the kernels to object code with Numba. A checkout has this, and a wheel does not."""
