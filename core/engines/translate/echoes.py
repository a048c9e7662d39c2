"""Telling when a translator has only repeated its source, which is a failure and no translation."""

import re
from collections.abc import Iterable

WORD = re.compile(r"[^\W\d]+")

_LEAST_ECHO_WORDS = 3  # Fewer different words than this, names aside, may be the same in both languages.
_INNER_WORD = re.compile(rf"(?<=[\w,] ){WORD.pattern}")
ADDRESS = re.compile(r"(?<!\S)\S*[a-zA-Z][./@][a-zA-Z]\S*")


def echoes(translation: str, text: str, *, any_case: bool = False) -> bool:
    """Names, addresses and "no, no, no" may be the same in both languages, and don't count.

    `any_case` is for a translator that changes letter case on its own.
    """
    ordinary = {word.lower() for word in plain_words(text) if word == word.lower() or text.isupper()}
    is_same = has_same_words(translation, text) if any_case else WORD.findall(translation) == WORD.findall(text)
    return len(ordinary) >= _LEAST_ECHO_WORDS and is_same


def has_same_words(translation: str, text: str) -> bool:
    """In any letter case. Text with no words has none in common."""
    return bool(words := WORD.findall(text.lower())) and words == WORD.findall(translation.lower())


def names_in(script: Iterable[str]) -> set[str]:
    """In small letters, the words that some line writes with a capital inside a sentence."""
    return {word.lower() for line in script for word in _INNER_WORD.findall(line) if word.istitle()}


def may_be_untranslated(translation: str, text: str, names: set[str]) -> bool:
    """For a line too short for `echoes` to judge. Names, and words as short as "no" and "OK", are often the same."""
    others = (word for word in plain_words(text) if len(word) > 2 and word.lower() not in names)
    return has_same_words(translation, text) and any(others)


def plain_words(text: str) -> list[str]:
    """The words outside any web or mail address."""
    return WORD.findall(ADDRESS.sub("", text))
