"""Folds, the model and its fitting, --auto and meta."""
