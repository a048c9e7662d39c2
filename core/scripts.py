"""What differs between writing systems: where spaces go, which way text runs, and how a sentence ends."""

import re
import unicodedata
from functools import cache

from core.languages import base_language

SENTENCE_ENDS = ".!?…。！？؟।"
DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
"""Unicode's bidirectional controls. They are invisible, and decide at which end of a line its punctuation is drawn."""
SPACED_LETTER = r"[^\W\u0e00-\u1dff\u2e80-\U0010ffff]"
"""A pattern for a letter or digit of a script whose words have edges.

Scripts from Thai upwards in Unicode put no space between words, or attach particles.
"""

HIRAGANA = re.compile("[\u3041-\u309f]")
_DIRECTION_MARK = re.compile(f"[{DIRECTION_MARKS}]")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_CHINESE_OR_JAPANESE = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]")


def without_direction_marks(text: str) -> str:
    """The text for whatever reads its words and draws nothing, such as a voice or a translator."""
    return _DIRECTION_MARK.sub("", text)


def is_unspaced(character: str) -> bool:
    """Whether it is a letter or sign of a script that is written without spaces between words."""
    return unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def is_chinese_or_japanese(character: str) -> bool:
    """Their punctuation counts too. Unlike Thai, they have no space even between phrases, and may break anywhere."""
    return _CHINESE_OR_JAPANESE.match(character) is not None


@cache
def needs_no_space(character: str) -> bool:
    """Whether it is a letter or a punctuation mark of a script that has no spaces between words."""
    return is_chinese_or_japanese(character) or is_unspaced(character)


def uses_no_spaces(language: str) -> bool:
    return base_language(language) in ("zh", "yue", "ja")


def is_traditional_chinese(language: str) -> bool:
    return re.match(r"zh-(Hant|TW|HK|MO)", language) is not None
