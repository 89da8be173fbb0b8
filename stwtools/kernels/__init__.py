"""The hot loops, compiled by `stwtools.native`. A sparse matrix arrives as `starts`, `columns` and `values`."""
