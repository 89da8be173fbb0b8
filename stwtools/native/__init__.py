"""Compiles the kernels with numba once, and loads the machine code without it."""
