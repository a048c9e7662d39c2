"""Piper's text front ends. A voice's `phoneme_type` says which one turns its text into the network's symbols."""

import re
import threading
import unicodedata
from functools import cache

from piper.config import PhonemeType
from piper.voice import PiperVoice

from core.engines.voice.loanwords import LATIN_WORD, in_hebrew_phonemes, in_ukrainian_letters
from core.engines.voice.phonemes import espeak_phonemes
from core.engines.voice.readers import AlphabetReader, EspeakReader, Reader, is_letter

# What each front end reads, as the beginnings of Unicode's names for the characters.
_NUMBERS = ("DIGIT", "PERCENT")
_CHARACTERS = {
    PhonemeType.HEBREW: ("HEBREW LETTER",),
    PhonemeType.THAI: ("THAI", *_NUMBERS),
    PhonemeType.PINYIN: ("CJK", *_NUMBERS),
    PhonemeType.JAPANESE: ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "FULLWIDTH", *_NUMBERS),
}
_READS_LATIN = (PhonemeType.HEBREW, PhonemeType.JAPANESE)
_PLAIN_PUNCTUATION = str.maketrans({"ʼ": "'", "’": "'", "–": "—", "…": ".", "/": " "})
# Piper skips a letter that has a geresh, so it is given the plain letter, which is only the nearest sound.
_GERESH = re.compile("(?<=[גזצץ])['’׳]")


class FrontEnd:
    def __init__(self, voice: PiperVoice) -> None:
        self._voice = voice
        self._type, self._symbols = voice.config.phoneme_type, voice.config.phoneme_id_map
        self._is_ukrainian = self._type == PhonemeType.TEXT and "є" in self._symbols and "a" not in self._symbols
        # eSpeak NG's Uzbek writes "ch" as "tS", which is not IPA.
        self._stand_ins = {"S": "ʃ"} if voice.config.espeak_voice == "uz" and "S" not in self._symbols else {}
        self._lock = threading.Lock()  # Piper makes a voice's dictionaries and networks on first use
        self.reader = cache(self._reader)

    def sentences(self, text: str) -> list[list[str]]:
        """The symbols of each sentence of a normalised text."""
        sentences = ([self._stand_ins.get(symbol, symbol) for symbol in one] for one in self._phonemize(text))
        # Piper would skip unknown symbols too, but would log them, and a line's text with them.
        return [[symbol for symbol in sentence if symbol in self._symbols] for sentence in sentences]

    def _reader(self, language: str) -> Reader:
        if self._type == PhonemeType.ESPEAK:
            name, symbols = self._voice.config.espeak_voice, {*self._symbols, *self._stand_ins}
            return EspeakReader(language, lambda text: " ".join(espeak_phonemes(text, name)), symbols)
        if self._type == PhonemeType.TEXT:
            return AlphabetReader(language, self._knows)
        if self._type == PhonemeType.HEBREW:
            return AlphabetReader(language, self._knows, lambda text: bool(_GERESH.search(text)))
        return AlphabetReader(language, self._knows, self._loses_sounds)

    def _knows(self, character: str) -> bool:
        if LATIN_WORD.match(character) and (self._is_ukrainian or self._type in _READS_LATIN):
            return True
        if self._type == PhonemeType.TEXT:
            return all(part in self._symbols for part in unicodedata.normalize("NFD", self._in_own_case(character)))
        return unicodedata.name(character, "").startswith(_CHARACTERS[self._type])

    def _loses_sounds(self, text: str) -> bool:
        """A front end that works from a dictionary gives nothing for a phrase that it can't divide into words."""
        said = (self.sentences(phrase) for phrase in text.split() if any(map(is_letter, phrase)))
        return not all(any(symbol[0].isalpha() for one in sentences for symbol in one) for sentences in said)

    def _in_own_case(self, text: str) -> str:
        return "".join(character if character in self._symbols else character.casefold() for character in text)

    def _phonemize(self, text: str) -> list[list[str]]:
        if self._is_ukrainian:
            text = LATIN_WORD.sub(lambda word: in_ukrainian_letters(word[0]), text)
        if self._type == PhonemeType.TEXT:
            text = self._in_own_case(text.translate(_PLAIN_PUNCTUATION))
        with self._lock:
            if self._type != PhonemeType.HEBREW:
                return self._voice.phonemize(text)
            parts = [self._hebrew(part) for part in LATIN_WORD.split(text) if any(map(is_letter, part))]
        return [list(" ".join(parts))]

    def _hebrew(self, part: str) -> str:
        if LATIN_WORD.match(part):
            return in_hebrew_phonemes(part)
        part = _GERESH.sub("", part).strip(" -־")  # Piper skips a one-letter prefix that ends in a hyphen
        return " ".join(map("".join, self._voice.phonemize(part)))
