"""The 2x2 table, the schemes and term selection."""
