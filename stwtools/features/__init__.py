"""Text to term counts, and counts to weighted vectors."""
