"""Cross-validation, automatic tuning, sweeps and reports."""
