"""Whisper's tokens: prompts going in, and words coming out."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from core.engines.models.whisper_languages import language_tag, whisper_code
from core.scripts import is_traditional_chinese, is_unspaced

_MOST_HINT_TOKENS = 120
# Left to itself, Whisper writes Chinese without punctuation, and in either script.
_SIMPLIFIED = "好，我们开始说话。", "以下是普通话的句子。"
_TRADITIONAL = "好，我們開始說話。", "以下是普通話的句子。"
_PUNCTUATED = " OK, OK."
"""This prompt makes Whisper punctuate, and suggests no language."""
_TRAILING = re.compile(r"\s*[.,!?…:;»%。，、！？：；」』）》]+[\"'”]?|\s*")
_OPENING = re.compile(r"\s*[\"'“„«¿¡(\[「『（《]+")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.end = self._id("endoftext")
        self.start = self._id("startoftranscript")
        self.no_speech = self._id("startofprev") + 1  # This token's name differs between releases.
        names = (self._tokenizer.id_to_token(token) for token in range(self.start + 1, self._id("translate")))
        self.languages = tuple(language_tag(str(name).strip("<|>")) for name in names)
        """In the order of their tokens, which follow `start`."""
        self._spellings: dict[int, str] = {}

    def prompt(self, language: str, hints: Sequence[str] = (), punctuate: bool = False) -> list[int]:
        """As many whole hints as fit pose as what was said before. So does an example, to `punctuate` like."""
        code = whisper_code(language)
        listed: list[int] = []
        for hint in filter(None, (" ".join(hint.split()) for hint in hints)):
            if len(listed) + len(spelled := self.encode(f" {hint},")) <= _MOST_HINT_TOKENS:
                listed += spelled
        before = self.text(listed).removesuffix(",") + "." if listed else ""
        if code == "zh":
            usual, example = _TRADITIONAL if is_traditional_chinese(language) else _SIMPLIFIED
            before += example if punctuate else usual
        elif punctuate:
            before += _PUNCTUATED
        if language_tag(code) not in self.languages:
            code = "zh"  # Only large-v3 has a token for Cantonese.
        preamble = [self._id("startofprev"), *self.encode(before)] if before else []
        return [*preamble, self.start, self._id(code), self._id("transcribe"), self._id("notimestamps")]

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def spelling(self, token: int) -> str:
        """A token's letters and digits in lower case, which is empty for punctuation and for the end of the text."""
        if token not in self._spellings:
            text = self.text([token]).casefold()
            # Part of a character's bytes has no letters to show, but is no punctuation either.
            self._spellings[token] = f"<{token}>" if "\ufffd" in text else "".join(filter(_is_spoken, text))
        return self._spellings[token]

    def words(self, tokens: Sequence[int]) -> list[tuple[str, int]]:
        """Each word with the position of its first token. Where a script has no spaces, a token or two is a word."""
        words: list[tuple[str, int]] = []
        first = 0
        for stop in range(1, len(tokens) + 1):
            piece = self.text(tokens[first:stop])
            if piece.endswith("\ufffd") and stop < len(tokens) and stop - first < 6:
                continue  # A character's bytes can be spread over several tokens.
            piece = piece.replace("\ufffd", "")
            if words and not _begins_word(piece, words[-1][0]):
                words[-1] = (words[-1][0] + piece, words[-1][1])
            elif piece:
                spaced = bool(words) or piece[0].isspace() or is_unspaced(piece[0])
                words.append((piece if spaced else f" {piece}", first))
            first = stop
        return _without_lone_marks(words)

    def encode(self, text: str) -> list[int]:
        return [token for token in self._tokenizer.encode(text, add_special_tokens=False).ids if token < self.end]

    def _id(self, name: str) -> int:
        token = self._tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise KeyError(name)
        return int(token)


def _is_spoken(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _begins_word(piece: str, word: str) -> bool:
    if _TRAILING.fullmatch(piece) or _OPENING.fullmatch(word):
        return False
    return (
        piece[0].isspace()
        or word[-1].isspace()
        or (is_unspaced(piece[0]) and piece[0].isalpha())
        or piece[0] in "「『（《"
    )


def _without_lone_marks(pieces: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """A sign such as "€" joins the word before it. A dash that only announces the next speaker is dropped."""
    words: list[tuple[str, int]] = []
    for text, first in pieces:
        if any(map(str.isalnum, text)):
            words.append((text, first))
        elif words and (words[-1][0][-1].isalnum() or text.strip() != "-"):
            words[-1] = (words[-1][0] + text, words[-1][1])
    return words
