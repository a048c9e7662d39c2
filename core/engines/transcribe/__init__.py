"""Speech to timed lines."""
