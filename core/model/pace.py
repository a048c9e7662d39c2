"""How long a text takes to say, without saying it."""

import re

from core.languages import base_language
from core.model.delivery import SLOWEST, speaking_ms
from core.model.project import Project
from core.model.segment import Segment

RUSHED = 1.1
"""Up to this many times a line's budget, speaking a little faster is better than looking for fewer words."""
_UNNOTICED_ACCELERATION = 1.15

_ALPHABETIC_CHARS_PER_SECOND = 15.0
# Scripts in which a character is a syllable, or vowels go unwritten, have fewer.
_CHARS_PER_SECOND = {
    "en": 16.0,
    "de": 17.5,
    "es": 17.5,
    "fr": 18.5,
    "it": 17.0,
    "pt": 16.0,
    "nl": 16.5,
    "ar": 10.0,
    "he": 11.0,
    "fa": 12.0,
    "ur": 12.0,
    "hi": 13.0,
    "th": 13.0,
    "am": 8.0,
    "ti": 8.0,
    "ko": 7.5,
    "ja": 6.5,
    "zh": 4.8,
    "yue": 4.8,
    "hak": 4.8,
}
_SECONDS_PER_DIGIT = 0.33
_DIGIT = re.compile(r"\d")
_LATIN = re.compile(r"[A-Za-z]")
_UNSPOKEN = re.compile(r"[\"“”„«»‹›()\[\]¿¡*]")


def chars_per_second(language: str) -> float:
    """How many characters are spoken each second at a natural pace, counting spaces and punctuation."""
    return _CHARS_PER_SECOND.get(base_language(language), _ALPHABETIC_CHARS_PER_SECOND)


def budget_chars(project: Project, segment: Segment, window_ms: int) -> int:
    """How long a translation can be and still fit this time at a natural pace."""
    pace = chars_per_second(project.language) * project.dub.part(segment.speaker_id).speed
    return max(1, round(window_ms / 1000 * pace * _UNNOTICED_ACCELERATION))


def least_chars(project: Project, segment: Segment) -> int:
    """How short a translation can be and still last as long as the speaker, when it is spoken slowly."""
    pace = chars_per_second(project.language) * project.dub.part(segment.speaker_id).speed
    return round(min(speaking_ms(segment), segment.available_ms) / 1000 * pace * SLOWEST)


def spoken_chars(text: str, language: str) -> float:
    """The length of plain text that takes as long to say, to compare with a budget. "1984" counts as about 20."""
    text, digits = _DIGIT.subn("", _UNSPOKEN.sub("", text))
    pace = chars_per_second(language)
    text, latin = _LATIN.subn("", text) if pace < _ALPHABETIC_CHARS_PER_SECOND else (text, 0)
    return len(text) + (digits * _SECONDS_PER_DIGIT + latin / _ALPHABETIC_CHARS_PER_SECOND) * pace


def spoken_ms(text: str, language: str) -> int:
    return round(1000 * spoken_chars(text, language) / chars_per_second(language))
