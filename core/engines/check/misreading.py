"""Whether a recording is misread, from two signs that must agree.

One is Whisper's surprise at each expected word, which is also high for any rare name or unusual spelling. The other is
how differently its own transcript sounds, which also differs wherever Whisper merely guessed between two likely words.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import median

from core.engines.check.phoneme_distance import distance, phonemes_of
from core.engines.transcribe.teacher_forcing import Choice
from core.engines.transcribe.vocabulary import Vocabulary

_SUSPICIOUS = 2.0
"""A line with no word more surprising than this passes without being transcribed."""
_FORESEEN = 0.1
"""A surprisal below this means that Whisper hears the expected word."""
_MISREAD = 3.5
"""A difference is a misreading if its surprise, its distance and its share of differing sounds multiply to this."""
_AUDIBLE, _PLAIN = 1.5, 4.0
"""A difference under the first distance is not heard, unless a word is missing or added. The second caps it."""
_NAME_WEIGHT = 0.3
"""A name surprises Whisper even when it is said well."""
_GUESS_WEIGHT = 0.5
"""Whisper's doubt about its own words counts in the recording's favour."""
_LEAST_CHANCE_OF_LETTERS = 0.02
_ODD_SPELLING = re.compile(r"[@#]\w|\w-$")


@dataclass(frozen=True, slots=True)
class WeighedWord:
    text: str
    """With the space before it and the punctuation after it."""
    surprise: float
    """Its surprisal: the negative logarithm of its probability."""
    is_name: bool = False
    """Whisper can't foresee how it is spelt: it is a rare name, a handle, or a word that breaks off."""


@dataclass(frozen=True, slots=True)
class Judgement:
    distance: float = 0.0
    """The edit distance between the whole text and what was heard, in phonemes."""
    missed: tuple[str, ...] = ()
    """The expected words at which it is misread."""


def weighed_words(choices: Sequence[Choice], vocabulary: Vocabulary) -> list[WeighedWord]:
    tokens, words = [choice.token for choice in choices], []
    for (text, first), (_, stop) in pairwise([*vocabulary.words(tokens), ("", len(tokens))]):
        surprise = sum(_surprise(choice, vocabulary) for choice in choices[first:stop])
        is_rare = sum(bool(vocabulary.spelling(token)) for token in tokens[first:stop]) > 1
        is_name = (is_rare and _bare(text)[:1].isupper()) or bool(_ODD_SPELLING.search(text))
        words.append(WeighedWord(text, surprise, is_name))
    return words


def is_suspicious(expected: Sequence[WeighedWord]) -> bool:
    return any(word.surprise > _SUSPICIOUS for word in expected)


def judge(expected: Sequence[WeighedWord], heard: Sequence[WeighedWord], language: str) -> Judgement:
    if not heard and len(expected) > 2 and median(word.surprise for word in expected) < _FORESEEN:
        return Judgement()  # Whisper followed the words, and only its transcript was given to a neighbouring line.
    # A word may sound as it should only in its context, as "$5" does in "$5 million".
    overall = distance(phonemes_of(text_of(expected), language), phonemes_of(text_of(heard), language))
    missed: list[WeighedWord] = []
    for ours, theirs in differences([word.text for word in expected], [word.text for word in heard]):
        words, others = expected[ours], heard[theirs]
        one, other = phonemes_of(text_of(words), language), phonemes_of(text_of(others), language)
        gap = min(distance(one, other), overall)
        if not gap or (gap < _AUDIBLE and one and other):
            continue
        gap = max(gap, _AUDIBLE)
        # A word that is added, or that shifts its neighbours, may surprise Whisper only at the word beside it.
        beside = [*expected[max(ours.start - (not words), 0) : ours.start], *expected[ours.stop : ours.stop + 1]]
        surprise = sum(word.surprise * (_NAME_WEIGHT if word.is_name else 1) for word in words)
        surprise += sum(word.surprise for word in beside if not word.is_name)
        surprise -= _GUESS_WEIGHT * sum(word.surprise for word in others)
        if surprise * min(gap, _PLAIN) * min(gap / max(len(one), len(other)), 1) >= _MISREAD:
            missed += words or beside
    return Judgement(overall, tuple(dict.fromkeys(_bare(word.text) for word in missed)))


def differences(expected: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Where two lists of words differ by more than capitals and punctuation."""
    one, other = ([_bare(word).casefold() for word in words] for words in (expected, heard))
    for change, *bounds in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        if change != "equal":
            yield slice(*bounds[:2]), slice(*bounds[2:])


def text_of(words: Sequence[WeighedWord]) -> str:
    return "".join(word.text for word in words)


def _surprise(choice: Choice, vocabulary: Vocabulary) -> float:
    """Capitals and the choice of punctuation are not heard, so they count for little or nothing."""
    token, likely = choice
    marks = sum(chance for other, chance in likely.items() if not vocabulary.spelling(other))
    if not (letters := vocabulary.spelling(token)):
        return -math.log(max(marks, 1e-9)) / 2
    same = sum(chance for other, chance in likely.items() if vocabulary.spelling(other) == letters)
    letters_come = max(1 - marks + likely.get(vocabulary.end, 0), same, _LEAST_CHANCE_OF_LETTERS)
    return -math.log(max(same / letters_come, 1e-9))


def _bare(word: str) -> str:
    return word.strip(" \"'“”„«».,!?¿¡:;…-–—。，、！？：；।")
