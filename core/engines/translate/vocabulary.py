"""What a network's SentencePiece vocabulary tells about text: the letters that it can read, and how words are cased.

A piece's score is its log-probability in the text that the network learnt from, so the vocabulary is also a word list
of the language: it has "Paris" and "NASA" as whole pieces, and "brother" with a better score than "Brother".
"""

import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

from anyascii import anyascii
from sentencepiece import SentencePieceProcessor

from core.engines.translate.echoes import WORD


class PieceVocabulary:
    def __init__(self, path: Path) -> None:
        # By content, since the library can't open every path on Windows.
        self.pieces = SentencePieceProcessor(model_proto=path.read_bytes())
        self._readable: Callable[[str], str] = cache(self._readable_character)

    def likelihood(self, word: str) -> float:
        """The log-probability of the word in this very letter case."""
        ids = self.pieces.encode(self.readable(word))
        return float(sum(map(self.pieces.get_score, ids))) if self.pieces.unk_id() not in ids else float("-inf")

    def has_word(self, word: str) -> bool:
        """Whether the word, in this very letter case, is common enough to be one piece."""
        return not self.pieces.is_unknown(self.pieces.piece_to_id(f"▁{word}"))

    def readable(self, text: str) -> str:
        """The text with a plain form for each character that has no token, as í and ñ have none in T5."""
        return "".join(map(self._readable, text))

    def restored(self, translation: str, text: str) -> str:
        """A name that went in as "Munoz" and came out unchanged is "Muñoz" again, and "GBP" is "£"."""
        for sign in {one for one in text if unicodedata.category(one) == "Sc"}:
            if (plain := self._readable(sign)) not in text:
                translation = translation.replace(plain, sign)
        names = {self.readable(word): word for word in WORD.findall(text) if word[0].isupper()}
        return WORD.sub(lambda word: names.get(word[0], word[0]), translation)

    def _readable_character(self, character: str) -> str:
        if character.isascii() or self.pieces.unk_id() not in self.pieces.encode(character):
            return character
        is_latin = unicodedata.name(character, "").startswith("LATIN")
        is_sign = unicodedata.category(character).startswith(("P", "Sc", "N")) and character not in "¿¡"
        return anyascii(character) if is_latin or is_sign else ""
