"""Listening back: whether a recording says its text, as far as Whisper can tell."""
