"""Readers: what a voice's text front end can pronounce. The front ends skip the rest without reporting it."""

import os
import re
import unicodedata
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Protocol

from langcodes import Language

MOST_DIGITS = 12
"""A longer number is a code, which is read digit by digit."""

# Letters of three scripts that eSpeak NG has no rules for. It says the word "letter", then each one's code point.
_UNKNOWN_LETTERS = "\ua500\u1681\u2d30"
_SHORTEST_CODE_POINT = 3
_NOT_SOUNDS = re.compile(r"\([^)]*\)|[ˈˌ\s.,;:!?]")
# Outside the languages that are written in them, eSpeak NG spells these scripts out letter by letter.
_SPELLED_SCRIPTS = {"ARABIC": ("Arab",), "CYRILLIC": ("Cyrl",), "HEBREW": ("Hebr",), "CJK": ("Hans", "Hant", "Jpan")}


class Reader(Protocol):
    language: str

    def unread(self, word: str) -> set[str]:
        """The letters, digits and symbols of a word that would be skipped, or named instead of pronounced."""

    def reads_number(self, digits: str) -> bool:
        """Whether a whole number, in ASCII digits, would be said in full."""

    def loses_sounds(self, text: str) -> bool:
        """Whether some of a text's pronunciation would never reach the voice."""


def is_letter(character: str) -> bool:
    """Modifier letters, such as the Ukrainian apostrophe and the Arabic tatweel, have no sound of their own."""
    return character.isalpha() and unicodedata.category(character) != "Lm"


class AlphabetReader:
    """For a front end that knows a fixed set of characters."""

    def __init__(
        self, language: str, knows: Callable[[str], bool], loses_sounds: Callable[[str], bool] = lambda text: False
    ) -> None:
        self.language = language
        self._knows = knows
        self._loses_sounds = loses_sounds

    def unread(self, word: str) -> set[str]:
        return {character for character in word if _stands_for_speech(character) and not self._knows(character)}

    def reads_number(self, digits: str) -> bool:
        return not self.unread(digits)

    def loses_sounds(self, text: str) -> bool:
        return self._loses_sounds(text)


class EspeakReader:
    """For eSpeak NG, whose languages differ so much in what they know that each is asked.

    `phonemes` gives the IPA of a text. `symbols` are those that the voice has, if it may lack some.
    """

    def __init__(self, language: str, phonemes: Callable[[str], str], symbols: Container[str] | None = None) -> None:
        self.language = language
        self._phonemes = phonemes
        self._symbols = symbols
        self._sounds = lru_cache(20_000)(lambda text: _NOT_SOUNDS.sub("", phonemes(text)))
        common = os.path.commonprefix([self._sounds(letter) for letter in _UNKNOWN_LETTERS])  # noqa: RUF071
        self._word_for_letter = common[-4:]  # Its first vowel may change after the name of a script.
        script = Language.get(language).maximize().script
        self._spelled_scripts = tuple(name for name, codes in _SPELLED_SCRIPTS.items() if script not in codes)

    def unread(self, word: str) -> set[str]:
        unusual = {character for character in word if not character.isascii() and character.isalnum()}
        return {character for character in unusual if self._is_unread(character, word)}

    def reads_number(self, digits: str) -> bool:
        """Some languages lack the word for "forty", and Ukrainian says "thousand" for "million"."""
        digits = digits.lstrip("0") or "0"
        if len(digits) > MOST_DIGITS:
            return all(map(self._sounds, digits))
        places = (digit.ljust(len(digits) - at, "0") for at, digit in enumerate(digits) if digit != "0")
        return all(map(self._differs_from_shorter_numbers, (digits, *places)))

    def loses_sounds(self, text: str) -> bool:
        symbols = self._symbols
        return symbols is not None and any(is_letter(one) and one not in symbols for one in self._phonemes(text))

    def _differs_from_shorter_numbers(self, digits: str) -> bool:
        shorter = {digits[:at] + digits[at + count :] for count in (1, 3) for at in range(len(digits))} - {""}
        return bool(sounds := self._sounds(digits)) and sounds not in map(self._sounds, shorter)

    def _is_unread(self, character: str, word: str) -> bool:
        name = unicodedata.name(character, "")
        if is_letter(character) and name.startswith(self._spelled_scripts):
            return True
        alone = self._sounds(character)
        is_named = self._word_for_letter in alone and len(alone) >= len(self._word_for_letter) + _SHORTEST_CODE_POINT
        if not is_named and (alone or not _stands_for_speech(character)):
            return False
        if name.startswith("CJK"):
            return True
        # Some letters have a sound only beside others, so the word decides.
        sounds = self._sounds(word)
        return (is_named and self._word_for_letter in sounds) or sounds == self._sounds(word.replace(character, ""))


def _stands_for_speech(character: str) -> bool:
    is_symbol = unicodedata.category(character) in ("Sc", "Sm") or character in "%‰&@°№§"
    return is_letter(character) or character.isnumeric() or is_symbol
