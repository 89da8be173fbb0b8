"""Inputs of documents. `sources.py` opens one, `detection.py` and `columns.py` decide its layout, the rest read."""
