"""The meta-classifier, which tells how likely a decision is to be right, and the threshold that meets a target."""
