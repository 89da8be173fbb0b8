"""Meta-classifiers that judge whether a decision is right."""
