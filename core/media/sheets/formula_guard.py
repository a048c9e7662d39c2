"""An apostrophe keeps a spreadsheet from calculating or converting a text in a CSV file.

It stays in the cell, also if the sheet is then saved as a workbook, so it is taken off whatever the format.
"""

import re
from functools import cache

from babel.dates import get_month_names

_CALCULATED = re.compile(r"\s*[-=+@#＝＋－＠]|Err:\d|\s*(?i:true|false|wahr|falsch|vrai|faux|verdadero|falso|vero)\s*$")
_NUMBER_OR_DATE = re.compile(r"(?=\D*\d)[\w\s.,:/%()$€£¥'+-]+")
_WORDS = re.compile(r"^[^\W\d]+|[^\W\d]{3,}")
"""A word opens the text or has three letters. Shorter runs may be part of a number, as in 1e5 and 3 pm."""
_LONGEST_NUMBER = 30


def guarded(text: str) -> str:
    return f"'{text}" if _needs_guard(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def _needs_guard(text: str) -> bool:
    """A text's own apostrophes are passed over, so that adding one and taking one away are exact opposites."""
    text = text.lstrip("'")
    if _CALCULATED.match(text):
        return True
    is_numeric = len(text) <= _LONGEST_NUMBER and _NUMBER_OR_DATE.fullmatch(text)
    return bool(is_numeric) and all(word in _months() for word in _WORDS.findall(text.lower()))


@cache
def _months() -> frozenset[str]:
    """The names of the months in the languages that a spreadsheet most often runs in."""
    languages = ("en", "es", "de", "fr", "it", "pt", "nl")
    names = {name.lower() for tag in languages for name in get_month_names("wide", locale=tag).values()}
    return frozenset(name[:length] for name in names for length in (3, 4, len(name)))
