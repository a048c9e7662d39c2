"""Glossaries and terms, and finding their phrases in a text. A search costs the same for any size of glossary."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from core.errors import invalid
from core.messages import tr
from core.model.limits import MAX_PHRASES
from core.scripts import SPACED_LETTER

WORD_OR_SIGN = re.compile(rf"{SPACED_LETTER}+|\S")
_ASCII_WORD_OR_SIGN = re.compile(r"\w+|\S", re.ASCII)
"""In ASCII text, this finds the same as `WORD_OR_SIGN`, in half the time."""
_INSIDE_A_WORD = re.compile(rf"(?<={SPACED_LETTER}){SPACED_LETTER}")
_FEW_WORDS = 8
"""Searching a text for this many words is quicker than dividing it into its own."""
_ANYTHING = re.compile(".*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class GlossaryEntry:
    source: str
    target: str
    say_as: str = ""
    """How the voice pronounces `target`. Subtitles never show it."""

    def holds(self, text: str) -> bool:
        return text.casefold() in f"{self.source}\n{self.target}\n{self.say_as}".casefold()


Glossary = tuple[GlossaryEntry, ...]


def folded(text: str) -> str:
    """The text without letter case. Unlike `casefold`, this keeps every character in its place."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")


class PhrasePattern:
    """Finds any of some phrases as whole words, in any letter case, the longest first.

    It has the methods of a compiled pattern. A real one would try every phrase at every word, so this one looks each
    word up among the phrases' first words instead.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {folded(phrase.strip()) for phrase in phrases}
        lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            if first_word := WORD_OR_SIGN.match(phrase):
                lengths.setdefault(first_word[0], set()).add(len(phrase))
        self._lengths = {word: sorted(found, reverse=True) for word, found in lengths.items()}

    def spans(self, text: str) -> list[tuple[int, int]]:
        text, found = folded(text), []
        words: Iterable[str] = self._lengths
        if len(self._lengths) > _FEW_WORDS:
            words = self._lengths.keys() & (_ASCII_WORD_OR_SIGN if text.isascii() else WORD_OR_SIGN).findall(text)
        for word in words:
            start = -1
            while (start := text.find(word, start + 1)) >= 0:
                for length in () if _INSIDE_A_WORD.match(text, start) else self._lengths[word]:
                    end = start + length
                    if end <= len(text) and text[start:end] in self._phrases and not _INSIDE_A_WORD.match(text, end):
                        found.append((start, end))
                        break
        return found if len(found) < 2 else _apart(found)

    def findall(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans(text)]

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return filter(None, (_ANYTHING.match(text, start, end) for start, end in self.spans(text)))

    def split(self, text: str) -> list[str]:
        edges = [0, *(edge for span in self.spans(text) for edge in span), len(text)]
        return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        pieces, end = [], 0
        for match in self.finditer(text):
            pieces += [text[end : match.start()], replacement if isinstance(replacement, str) else replacement(match)]
            end = match.end()
        return "".join(pieces) + text[end:]


def _apart(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Of spans that overlap, the first is kept, and the longest of those that start together."""
    kept: list[tuple[int, int]] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or kept[-1][1] <= span[0]:
            kept.append(span)
    return kept


def phrase_pattern(phrases: tuple[str, ...]) -> PhrasePattern:
    """Only large patterns are kept, so that the many small ones of a translation don't push them out."""
    return _kept_pattern(phrases) if len(phrases) > 20 else PhrasePattern(phrases)


_kept_pattern = lru_cache(maxsize=8)(PhrasePattern)


def wordings_of(terms: Iterable[str], glossary: Glossary) -> dict[str, str]:
    """What a translation must hold for each phrase. The phrases are `folded`, and the wordings have no case."""
    pairs = (*((term, term) for term in terms), *((entry.source, entry.target) for entry in glossary))
    return {folded(source.strip()): target.casefold() for source, target in pairs}


def respeller(glossary: Glossary) -> Callable[[str], str]:
    """A function that writes a text the way that the voice should read it."""
    spellings = {entry.target.lower(): entry.say_as for entry in glossary if entry.say_as}
    if not spellings:
        return str
    pattern = phrase_pattern(tuple(entry.target for entry in glossary if entry.say_as))
    return lambda text: pattern.sub(lambda match: spellings.get(match[0].lower(), match[0]), text)


def with_entries(glossary: Glossary, entries: Iterable[GlossaryEntry], without: Iterable[str] = ()) -> Glossary:
    """Each entry replaces the one with its source phrase, or else goes last. `without` names phrases to drop."""
    merged = {entry.source.lower(): entry for entry in glossary}
    for source in without:
        merged.pop(source.lower(), None)
    merged |= {entry.source.lower(): entry for entry in entries}
    if len(merged) > MAX_PHRASES:
        message = tr(
            "The glossary would have {count} entries, and the most is {maximum}. Leave some out.",
            count=len(merged),
            maximum=MAX_PHRASES,
        )
        raise invalid("glossary", message, rule="maximumLength", maximum=MAX_PHRASES)
    return tuple(merged.values())
