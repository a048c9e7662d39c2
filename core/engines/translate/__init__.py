"""Lines from one language to another."""
