"""Frozen values and pure functions. Times are integer milliseconds."""
