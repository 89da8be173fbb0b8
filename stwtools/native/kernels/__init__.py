"""The hot loops, compiled by `stwtools.native`. `records.py` has the sparse matrix and the strings that they take."""
