"""Subtitle files and tracks, to and from plain cues."""

from core.media.subtitles.embedded import read_embedded_cues
from core.media.subtitles.layout import fit_cues, wrap
from core.media.subtitles.markup import escape
from core.media.subtitles.reading import language_of, read_subtitles
from core.media.subtitles.writing import render_cues

__all__ = ["escape", "fit_cues", "language_of", "read_embedded_cues", "read_subtitles", "render_cues", "wrap"]
