"""Whether a recording is misread, from two signs that must agree.

One is Whisper's surprise at each expected word, which is also high for any rare name or unusual spelling. The other is
how differently its own transcript sounds, which also differs wherever Whisper merely guessed between two likely words.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from core.engines.check.sounds import distance, sounds_of
from core.engines.transcribe.vocabulary import Vocabulary

_SUSPICIOUS = 2.0
"""A line with no word more surprising than this passes without being transcribed."""
_MISREAD = 4.4
"""A word is misread if its surprise and its distance from what was heard add up to this."""
_AUDIBLE = 1.5
"""The least distance that counts, unless a word is missing or added altogether."""
_SURPRISING_NAME = 5.0
_NAME_LEEWAY, _LEAST_NAME_LEEWAY = 0.5, 2.0
"""Whisper spells a name that it doesn't know by ear, and may then get this share of its sounds wrong."""
_LEAST_CHANCE_OF_LETTERS = 0.02


@dataclass(frozen=True, slots=True)
class ExpectedWord:
    text: str
    """With the space before it and the punctuation after it."""
    surprise: float
    """The negative logarithm of its probability."""
    is_name: bool


@dataclass(frozen=True, slots=True)
class Judgement:
    misread: bool = False
    distance: float = 0.0
    """Between the whole text and what was heard, in sounds."""
    missed: tuple[str, ...] = ()


def expected_words(
    tokens: Sequence[int], alternatives: Sequence[Mapping[int, float]], vocabulary: Vocabulary
) -> list[ExpectedWord]:
    words = []
    for (text, first), (_, stop) in pairwise([*vocabulary.words(tokens), ("", len(tokens))]):
        surprise = sum(_surprise(tokens[at], alternatives[at], vocabulary) for at in range(first, stop))
        is_rare = sum(bool(vocabulary.spelling(token)) for token in tokens[first:stop]) > 1
        words.append(ExpectedWord(text, surprise, is_rare and _bare(text)[:1].isupper()))
    return words


def is_suspicious(expected: Sequence[ExpectedWord]) -> bool:
    return any(word.surprise > _SUSPICIOUS for word in expected)


def judge(expected: Sequence[ExpectedWord], heard: Sequence[str], language: str) -> Judgement:
    def apart(words: Sequence[ExpectedWord], others: Sequence[str]) -> float:
        return distance(sounds_of(_text(words), language), sounds_of("".join(others), language))

    # A word may sound as it should only in its context, as "$5" does in "$5 million".
    overall, missed = apart(expected, heard), list[ExpectedWord]()
    for ours, theirs in differences([word.text for word in expected], heard):
        words, others = expected[ours], heard[theirs]
        gap = min(apart(words, others), overall)
        # Words that are added, or that shift their neighbours, surprise Whisper only at the next word.
        around = expected[max(ours.start - (not words), 0) : ours.stop + 1]
        is_clear = gap >= _AUDIBLE or (gap > 0 and not (words and others))
        if is_clear and _is_misread(words, around, gap, language):
            missed += words or around
    return Judgement(bool(missed), overall, tuple(dict.fromkeys(_bare(word.text) for word in missed)))


def differences(expected: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Where two lists of words differ by more than capitals and punctuation."""
    one, other = ([_bare(word).casefold() for word in words] for words in (expected, heard))
    for change, *bounds in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        if change != "equal":
            yield slice(*bounds[:2]), slice(*bounds[2:])


def _is_misread(words: Sequence[ExpectedWord], around: Sequence[ExpectedWord], gap: float, language: str) -> bool:
    if names := [word for word in words if word.is_name]:
        leeway = max(_NAME_LEEWAY * len(sounds_of(_text(names), language)), _LEAST_NAME_LEEWAY)
        if gap > leeway and sum(word.surprise for word in names) >= _SURPRISING_NAME:
            return True
        gap = max(gap - leeway, min(gap, _AUDIBLE))
    return gap + sum(word.surprise for word in around if not word.is_name) >= _MISREAD


def _surprise(token: int, likely: Mapping[int, float], vocabulary: Vocabulary) -> float:
    """Capitals and the choice of punctuation are not heard, so they count for little or nothing."""
    marks = sum(chance for other, chance in likely.items() if not vocabulary.spelling(other))
    if not (letters := vocabulary.spelling(token)):
        return -math.log(max(marks, 1e-9)) / 2
    same = sum(chance for other, chance in likely.items() if vocabulary.spelling(other) == letters)
    letters_come = max(1 - marks + likely.get(vocabulary.end, 0), same, _LEAST_CHANCE_OF_LETTERS)
    return -math.log(max(same / letters_come, 1e-9))


def _text(words: Sequence[ExpectedWord]) -> str:
    return "".join(word.text for word in words)


def _bare(word: str) -> str:
    return word.strip(" \"'“”„«».,!?¿¡:;…-–—。，、！？：；।")
