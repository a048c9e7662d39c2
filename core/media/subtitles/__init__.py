"""Subtitle files and tracks, to and from plain cues."""
