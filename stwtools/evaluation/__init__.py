"""Precision, recall, F1 and significance tests."""
