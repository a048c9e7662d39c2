"""Where a text may be divided without tearing a phrase. Lines, translations, captions and pauses all break by this."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from core.model.function_words import function_words
from core.scripts import DIRECTION_MARKS, HIRAGANA, is_chinese_or_japanese, is_unspaced, needs_no_space

# What a break costs, from the most natural to the least.
AFTER_SENTENCE = 0.0
AFTER_CLAUSE = 0.2
BEFORE_CONJUNCTION = 0.5
BEFORE_PREPOSITION = 0.8
BEFORE_ARTICLE = 1.0
BETWEEN_WORDS = 1.3
INSIDE_A_PHRASE = 3.0

_CLOSERS = rf"[\s\"'”“’»«›)\]」』）》{DIRECTION_MARKS}]*$"
SENTENCE_END = re.compile(rf"[.!?…。！？｡؟۔।॥։።။។]{_CLOSERS}")
CLAUSE_END = re.compile(rf"[,;:—–，、；：،؛]{_CLOSERS}")
ABBREVIATION = re.compile(
    r"\W*((?!I\.)[A-ZÀ-ÞА-Я]|([^\W\d]\.)+[^\W\d]|z|Mrs?|Ms|Dra?|Prof|St|Mt|Sra?|Srta|Sig|Mme|Mlle|Hr|Fr|Nr|vs|bzw|ca)\."
)
_LETTERS = re.compile(r"[^\W\d_]+")
_OPENERS = "（「『【〔〈《“‘([«¿¡"
_NEVER_FIRST = "?!:;»…%"
"""French puts a space before these."""
_COST_OF_A_WHOLE_PART = 2.0
"""A break that is off by the length of an average part costs this much."""
_NEAREST = 40
"""Only this many breaks on each side of a share are considered, so that a long text costs linear time."""


class Break(NamedTuple):
    at: int
    """How many characters come before the break. A space there belongs to neither side."""
    cost: float


def phrase_breaks(text: str, language: str) -> list[Break]:
    """Every place between two words of the text, in order."""
    tokens = list(re.finditer(r"[^ \t\r\n]+", text))
    breaks = [Break(left.end(), break_cost(left[0], right[0], language)) for left, right in pairwise(tokens)]
    for token in tokens if not text.isascii() else ():
        word = token[0]
        inner = ((at, _unspaced_cost(word[at - 1], word[at])) for at in range(1, len(word)))
        breaks += (Break(token.start() + at, cost) for at, cost in inner if cost is not None)
    return sorted(breaks)


def break_cost(before: str, after: str, language: str) -> float:
    """The cost of a break between two words, each with its punctuation."""
    before, after = before.strip(), after.strip()
    if after[:1] in _NEVER_FIRST and not _LETTERS.search(after):
        return 2 * INSIDE_A_PHRASE
    if ABBREVIATION.fullmatch(before) or before in _OPENERS:
        return INSIDE_A_PHRASE
    if SENTENCE_END.search(before):
        return BETWEEN_WORDS if before[:-1].isdigit() and len(before) < 4 else AFTER_SENTENCE
    if CLAUSE_END.search(before):
        return AFTER_CLAUSE
    words = function_words(language)
    if before.casefold().lstrip(_OPENERS + '"') in words.never_last or before.isdigit():
        return INSIDE_A_PHRASE
    first = match[0].casefold() if (match := _LETTERS.search(after)) else ""
    if first in words.conjunctions or is_unspaced(before[-1]):  # Thai has spaces only between phrases.
        return BEFORE_CONJUNCTION
    if first in words.prepositions:
        return BEFORE_PREPOSITION
    if first in words.articles:
        return BEFORE_ARTICLE
    is_name = before[0].isupper() and after[:1].isupper() and not before.isupper()
    return BETWEEN_WORDS + 0.4 * is_name


def break_points(text: str, shares: Sequence[float], language: str) -> list[int]:
    """For each rising share of the text, from 0 to 1, the index of a break near it that suits the phrases.

    The indexes rise too. If the text has too few breaks, the last of them are its length.
    """
    breaks = phrase_breaks(text, language)
    if len(breaks) <= len(shares):
        return [one.at for one in breaks] + [len(text)] * (len(shares) - len(breaks))
    part_length = len(text) / (len(shares) + 1)
    # For each break that the latest share may take: the least cost so far, and the breaks taken on the way there.
    best: dict[int, tuple[float, tuple[int, ...]]] = {-1: (0.0, ())}
    nearest = 0
    for number, share in enumerate(shares):
        wanted, last = share * len(text), len(breaks) - len(shares) + number
        while nearest < last and breaks[nearest].at < wanted:
            nearest += 1
        earlier, best, lowest = best, {}, min(best) + 1
        for position in range(max(lowest, nearest - _NEAREST), min(last, max(lowest, nearest) + _NEAREST) + 1):
            cost, taken = min(value for key, value in earlier.items() if key < position)
            off = abs(breaks[position].at - wanted) / part_length
            best[position] = cost + breaks[position].cost + _COST_OF_A_WHOLE_PART * off, (*taken, breaks[position].at)
    return list(min(best.values())[1])


def share_out(text: str, shares: Sequence[float], language: str) -> list[str]:
    """The text in one part more than there are shares. A part is empty only if the text has too few words."""
    cuts = [0, *break_points(text, shares, language), len(text)]
    return [text[start:end].strip() for start, end in pairwise(cuts)]


def _unspaced_cost(before: str, after: str) -> float | None:
    """The cost of a break inside a run of characters with no space, or None if there can be none."""
    if not needs_no_space(before) or before in _OPENERS:
        return None
    if unicodedata.category(after)[0] not in "LN" and after not in _OPENERS:
        return None
    if SENTENCE_END.match(before) or CLAUSE_END.match(before):
        return AFTER_CLAUSE if CLAUSE_END.match(before) else AFTER_SENTENCE
    if not is_chinese_or_japanese(before) or HIRAGANA.match(after) or after == "ー":
        return 2 * INSIDE_A_PHRASE  # Without a dictionary, this is most likely the inside of a word.
    # A Japanese phrase ends in the hiragana of its particle or ending.
    return BEFORE_PREPOSITION if HIRAGANA.match(before) else INSIDE_A_PHRASE
