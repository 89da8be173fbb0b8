"""Errors, array types, threads, and reading and writing files."""
