"""Label cells: one parser for tables, JSON and the Python API, and one check of what comes out."""
