"""Text normalisation: a line rewritten so that its voice can say it. What can't be rewritten is reported."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby

from anyascii import anyascii

from core.engines.voice.numerals import with_numbers_spelled
from core.engines.voice.readers import Reader, is_letter

# Control characters are commands to eSpeak NG, double brackets hold phonemes for Piper, and the rest would be named.
_NOT_READ = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\[\]*_♩-♬]")


@dataclass(frozen=True, slots=True)
class Normalised:
    text: str
    """Empty if there is nothing to say."""
    doubtful: tuple[str, ...]
    """The parts of the line that are left out, or whose pronunciation is a guess."""


def normalise(text: str, reader: Reader) -> Normalised:
    doubtful: list[str] = []
    words = []
    for word in unicodedata.normalize("NFC", _NOT_READ.sub(" ", text)).split():
        if unread := reader.unread(word):
            word = "".join(_plain_form(one) if one in unread else one for one in word)
        unread = {one for one in reader.unread(word) if one.isalnum()}
        doubtful += _runs(word, set(filter(_needs_a_guess, unread)))
        words.append("".join(anyascii(one) if one in unread else one for one in word))

    words = with_numbers_spelled(" ".join(words), reader).split()
    for at, word in enumerate(words):
        unread = reader.unread(word)
        doubtful += _runs(word, unread)
        doubtful += (number for number in re.findall("[0-9]+", word) if not reader.reads_number(number))
        words[at] = "".join(" " if one in unread else one for one in word)

    text = " ".join(" ".join(words).split())
    if not any(map(str.isalnum, text)):
        text = ""
    elif reader.loses_sounds(text):
        doubtful += [word for word in text.split() if reader.loses_sounds(word)] or [text]
    return Normalised(text, tuple(dict.fromkeys(doubtful)))


def _plain_form(character: str) -> str:
    """The plain form of a full-width, bold or similar character. A power or a fraction stays apart: 10² is not 102."""
    plain = unicodedata.normalize("NFKC", character)
    return f" {plain} " if unicodedata.category(character) == "No" else plain


def _runs(word: str, characters: set[str]) -> list[str]:
    return ["".join(run) for is_wanted, run in groupby(word, characters.__contains__) if is_wanted]


def _needs_a_guess(character: str) -> bool:
    """A digit keeps its value in ASCII, and a Latin letter only loses its accent. Other scripts are romanised."""
    is_foreign = is_letter(character) and not unicodedata.name(character, "").startswith("LATIN")
    return is_foreign or not anyascii(character)
