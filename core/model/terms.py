"""A project's own vocabulary."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from core.scripts import SPACED_LETTER


@dataclass(frozen=True, slots=True)
class GlossaryEntry:
    source: str
    target: str
    say_as: str = ""
    """How the voice pronounces `target`. Subtitles never show it."""


@lru_cache(maxsize=32)
def phrase_pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Finds any of the phrases as whole words, in any letter case, the longest first."""
    edge = f"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    return re.compile(f"{edge}(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'}){edge}", re.IGNORECASE)


def respeller(glossary: tuple[GlossaryEntry, ...]) -> Callable[[str], str]:
    """A function that writes a text the way that the voice should read it."""
    spellings = {entry.target.lower(): entry.say_as for entry in glossary if entry.say_as}
    if not spellings:
        return str
    pattern = phrase_pattern(tuple(entry.target for entry in glossary if entry.say_as))
    return lambda text: pattern.sub(lambda match: spellings.get(match[0].lower(), match[0]), text)
