"""A project's own vocabulary."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class GlossaryEntry:
    source: str
    target: str
    say_as: str = ""
    """How the voice pronounces `target`. Subtitles never show it."""
