"""Lines to speech."""
