"""Base classifiers together with their meta-classifiers: fitting both, and judging documents."""
