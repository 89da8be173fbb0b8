"""Vector files, models and sweep folders, of this version and of earlier ones."""
