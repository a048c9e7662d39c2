"""Telling when a translator has only repeated its source, which is a failure and no translation."""

import re

WORD = re.compile(r"[^\W\d]+")

_LEAST_ECHO_WORDS = 3  # Fewer different words than this, names aside, may be the same in both languages.
_ADDRESS = re.compile(r"(?<!\S)\S*[a-zA-Z][./@][a-zA-Z]\S*")


def echoes(translation: str, text: str, *, any_case: bool = False) -> bool:
    """Names, addresses and "no, no, no" may be the same in both languages, and don't count.

    `any_case` is for a translator that changes letter case on its own.
    """
    ordinary = {word.lower() for word in plain_words(text) if word == word.lower() or text.isupper()}
    first, second = (WORD.findall(one.lower() if any_case else one) for one in (translation, text))
    return len(ordinary) >= _LEAST_ECHO_WORDS and first == second


def plain_words(text: str) -> list[str]:
    """The words outside any web or mail address."""
    return WORD.findall(_ADDRESS.sub("", text))
