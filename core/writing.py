"""What differs between writing systems: where spaces go, and how a sentence ends."""

import re
import unicodedata

from core.languages import base_language

SENTENCE_ENDS = ".!?…。！？؟।"

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_CHINESE_OR_JAPANESE = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]")


def is_unspaced(character: str) -> bool:
    """Whether it is a letter or sign of a script that is written without spaces between words."""
    return unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def is_chinese_or_japanese(character: str) -> bool:
    """With their punctuation. Unlike Thai, these have no space even between phrases, and a line may break anywhere."""
    return _CHINESE_OR_JAPANESE.match(character) is not None


def uses_no_spaces(language: str) -> bool:
    return base_language(language) in ("zh", "yue", "ja")


def is_traditional_chinese(language: str) -> bool:
    return re.match(r"zh-(Hant|TW|HK|MO)", language) is not None
