"""Classifiers over weighted vectors, and the rules that turn their scores into decisions."""
