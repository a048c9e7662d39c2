"""Whisper's tokens: prompts going in, and words coming out."""

import re
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from core.engines.transcribe.languages import LANGUAGES, language_tag, whisper_code
from core.engines.transcribe.sentences import is_unspaced

_MOST_HINT_TOKENS = 120
_TRAILING = re.compile(r"\s*[.,!?…:;»%。，、！？：；」』）》]+[\"'”]?|\s*")
_OPENING = re.compile(r"\s*[\"'“„«¿¡(\[「『（《]+")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.end = self._id("endoftext")
        self.start = self._id("startoftranscript")
        self.no_speech = self._id("startofprev") + 1  # its name differs between releases
        names = (self._tokenizer.id_to_token(token) for token in range(self.start + 1, self._id("translate")))
        self.languages = tuple(language_tag(str(name).strip("<|>")) for name in names)
        """In the order of their tokens, which follow `start`."""
        assert set(self.languages) <= set(LANGUAGES)

    def preamble(self, hints: Sequence[str]) -> list[int]:
        """As many whole hints as fit, posing as what was said before."""
        tokens: list[int] = []
        for hint in filter(None, (" ".join(hint.split()) for hint in hints)):
            spelled = [token for token in self._encode(f" {hint},") if token < self.end]
            if len(tokens) + len(spelled) <= _MOST_HINT_TOKENS:
                tokens += spelled
        if not tokens:
            return []
        return [self._id("startofprev"), *self._encode(self.text(tokens).removesuffix(",") + ".")]

    def prompt(self, language: str) -> list[int]:
        code = whisper_code(language if language in self.languages else "zh")  # only large-v3 has Cantonese
        return [self.start, self._id(code), self._id("transcribe"), self._id("notimestamps")]

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def words(self, tokens: Sequence[int]) -> list[tuple[str, int]]:
        """Each word with the position of its first token. Where a script has no spaces, a token or two is a word."""
        words: list[tuple[str, int]] = []
        first = 0
        for stop in range(1, len(tokens) + 1):
            piece = self.text(tokens[first:stop])
            if piece.endswith("\ufffd") and stop < len(tokens) and stop - first < 6:
                continue  # a character's bytes can be spread over several tokens
            piece = piece.replace("\ufffd", "")
            if words and not _begins_word(piece, words[-1][0]):
                words[-1] = (words[-1][0] + piece, words[-1][1])
            elif piece:
                spaced = bool(words) or piece[0].isspace() or is_unspaced(piece[0])
                words.append((piece if spaced else f" {piece}", first))
            first = stop
        return words

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _id(self, name: str) -> int:
        token = self._tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise KeyError(name)
        return int(token)


def _begins_word(piece: str, word: str) -> bool:
    if _TRAILING.fullmatch(piece) or _OPENING.fullmatch(word):
        return False
    return (
        piece[0].isspace()
        or word[-1].isspace()
        or (is_unspaced(piece[0]) and piece[0].isalpha())
        or piece[0] in "「『（《"
    )
