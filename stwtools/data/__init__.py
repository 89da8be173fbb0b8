"""The plain values that stages exchange."""
