"""Subtitle files and tracks, to and from plain cues."""

from core.media.subtitles.embedded import read_embedded_cues
from core.media.subtitles.markup import escape
from core.media.subtitles.reading import language_of, read_subtitles

__all__ = ["escape", "language_of", "read_embedded_cues", "read_subtitles"]
