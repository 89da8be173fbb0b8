"""Each job once, for the commands, the sweep and the Python API."""
