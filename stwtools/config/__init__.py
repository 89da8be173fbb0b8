"""Settings, presets, defaults and input options. Nothing here reads a file."""
