"""A text as the smallest pieces that a caption never divides, with the width of each and the cost of a break after it.

Most scripts are divided at their spaces. Chinese, Japanese and Thai have none between words, so BudouX's small models
find their phrases. No piece ends inside a grapheme cluster.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from operator import sub

import regex

from core.languages import base_language
from core.model.phrases import (
    AFTER_CLAUSE,
    AFTER_SENTENCE,
    BEFORE_PREPOSITION,
    BETWEEN_WORDS,
    CLAUSE_END,
    INSIDE_A_PHRASE,
    SENTENCE_END,
    break_cost,
)
from core.scripts import (
    DIRECTION_MARKS,
    HIRAGANA,
    is_chinese_or_japanese,
    is_traditional_chinese,
    needs_no_space,
)

INSIDE_A_WORD = 20.0
_LONGEST_WORD = 42
"""A word of more columns than this, such as a web address, may be divided."""
_SHORTEST_FRAGMENT = 7
"""A break inside a word is a last resort, so the search is offered one only every so many columns."""
_FURTHEST_SNAP = 40
"""How many columns from its estimated place a break is looked for."""
_REMEMBERED = 100_000

_SPACES = re.compile(r"[^\S\xa0\u202f]+")
_ONE_COLUMN_EACH = re.compile("[ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u1e00-\u1fff\u2010-\u2027\u202f€♪♫]*")
_CLUSTER = regex.compile(r"\X")
_KANA = re.compile("[\u3041-\u30ff]")
_THAI = re.compile("[\u0e01-\u0e5b]")
_CLOSING = "、。，．・：；？！…‥ー〜～）」』】〕〉》］｝”’,.:;?!)]}»%％"
_NEVER_FIRST = frozenset(_CLOSING + "々ゝゞヽヾぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶะาำๅๆฯ")
"""Closing punctuation, repetition marks, small kana, and the Thai vowels that are written after their consonant."""
_NEVER_LAST = frozenset("（「『【〔〈《［｛“‘([{«¿¡เแโใไ")
"""Opening brackets, and the Thai vowels that are written before their consonant."""


def tidy(text: str) -> str:
    """The text with single spaces between its words. No-break spaces stay."""
    return " ".join(text.split()) if text.isascii() else _SPACES.sub(" ", text).strip()


def columns(text: str) -> int:
    """The text's width. A full-width character or an emoji takes two columns, and a combining mark none."""
    return len(text) if _ONE_COLUMN_EACH.fullmatch(text) else sum(map(_cluster_columns, _CLUSTER.findall(text)))


class Words:
    """The pieces of a tidy text that is not empty. A run of them is given as in a slice, by `first` and `stop`."""

    __slots__ = ("costs", "ends", "lefts", "rights", "starts", "text")

    def __init__(self, text: str, language: str, finely: bool = False) -> None:
        """`finely` is for a person, who may know better than the models where a word of Chinese ends."""
        self.text = text
        self.starts: list[int]
        self.ends: list[int]
        """Where each piece starts and ends in the text."""
        self.lefts: list[int]
        self.rights: list[int]
        """Where each piece starts and ends in columns."""
        words = text.split(" ")
        lengths = list(map(len, words))
        self.costs = _costs_at_spaces(words, language)
        """For each piece, the cost of a break after it."""
        if _ONE_COLUMN_EACH.fullmatch(text) and max(lengths) <= _LONGEST_WORD:
            self.ends = self.rights = [total + spaces for spaces, total in enumerate(accumulate(lengths))]
            self.starts = self.lefts = list(map(sub, self.ends, lengths))
            return
        pieces = list(_pieces(words, self.costs, language, 0 if finely else _SHORTEST_FRAGMENT))
        self.starts, self.ends, self.lefts, self.rights, self.costs = map(list, zip(*pieces, strict=True))

    def __len__(self) -> int:
        return len(self.costs)

    def said(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def width(self, first: int, stop: int) -> int:
        return self.rights[stop - 1] - self.lefts[first]

    def stop_at(self, index: int) -> int:
        """How many pieces come before the break that is nearest to this index in the text."""
        after = min(bisect_left(self.ends, index), len(self) - 1)
        return after if after and index - self.ends[after - 1] < self.ends[after] - index else after + 1

    def breaks_near(self, shares: Sequence[float], cost_of_a_column: float) -> list[int | None]:
        """For each rising share of the text, the `stop` of a break near it that suits the phrases, if one is left."""
        found: list[int | None] = []
        lowest, rights, costs = 0, self.rights, self.costs
        for share in shares:
            wanted = share * rights[-1]
            near = range(
                max(lowest, bisect_left(rights, wanted - _FURTHEST_SNAP) - 1),
                min(len(costs) - 1, bisect_left(rights, wanted + _FURTHEST_SNAP)),
            )
            if near:
                lowest = min([(costs[at] + cost_of_a_column * abs(rights[at] - wanted), at) for at in near])[1] + 1
            found.append(lowest if near else None)
        return found


def _costs_at_spaces(words: list[str], language: str) -> list[float]:
    """This is `break_cost` for each pair of words. Words recur and pairs don't, so each word is looked up alone."""
    sides = list(map(_sides(language), words))
    costs = [
        head if tail == BETWEEN_WORDS or head > INSIDE_A_PHRASE else tail
        for (_, tail, _), (head, _, _) in pairwise(sides)
    ]
    for at, cost in enumerate(costs):
        if cost == BETWEEN_WORDS and sides[at][2] and sides[at + 1][2]:
            costs[at] = break_cost(words[at], words[at + 1], language)
    return [*costs, 0.0]


@cache
def _sides(language: str) -> Callable[[str], tuple[float, float, bool]]:
    @lru_cache(maxsize=_REMEMBERED)
    def sides(word: str) -> tuple[float, float, bool]:
        """The cost of a break before the word and after it, and whether it may be part of a name."""
        bare = word.strip(f"{DIRECTION_MARKS}\xa0\u202f") or word
        if not bare.strip():
            return INSIDE_A_WORD, INSIDE_A_WORD, False
        # A hyphen on its own opens another speaker's words, and belongs with them.
        after = 2 * INSIDE_A_PHRASE if bare == "-" else break_cost(bare, "zz", language)
        return break_cost("zz", bare, language), after, bare[0].isupper()

    return sides


def _pieces(
    words: list[str], costs: list[float], language: str, fragment: int
) -> Iterator[tuple[int, int, int, int, float]]:
    """For each piece: its start and end in the text, its left and right edge in columns, and the cost of a break."""
    index = column = start = left = 0
    for word, cost_at_space, following in zip(words, costs, [*words[1:], "."], strict=True):
        for length, width, cost in _inside(word, language):
            index, column = index + length, column + width
            if cost is not None and (cost < INSIDE_A_WORD or column - left >= fragment):
                yield start, index, left, column, cost
                start, left = index, column
        # A space that carries a combining mark is one cluster with it.
        if following.strip(DIRECTION_MARKS) and len(_CLUSTER.findall(f" {following[0]}")) == 2:
            yield start, index, left, column, cost_at_space
            start, left = index + 1, column + 1
        index, column = index + 1, column + 1


@lru_cache(maxsize=_REMEMBERED // 10)
def _inside(word: str, language: str) -> list[tuple[int, int, float | None]]:
    """For each part of a run with no space: its length, its width, and the cost of a break after it, or None."""
    clusters = _CLUSTER.findall(word)
    widths = list(map(_cluster_columns, clusters))
    kinds = [needs_no_space(cluster[0]) for cluster in clusters]
    is_long = sum(widths) > _LONGEST_WORD
    if not (any(kinds) or is_long):
        return [(len(word), sum(widths), None)]
    phrase_ends, cost_of_phrase = _phrases(word, language)
    parts: list[tuple[int, int, float | None]] = []
    for at, end in enumerate(accumulate(map(len, clusters[:-1]))):
        before, after, cost = clusters[at][0], clusters[at + 1][0], None
        if not (widths[at] and widths[at + 1]):
            pass  # An invisible control stays with its neighbours.
        elif after in _NEVER_FIRST or before in _NEVER_LAST or not (kinds[at] or kinds[at + 1]):
            cost = (2 * INSIDE_A_WORD if any(kinds) or before not in "/-_?&" else INSIDE_A_WORD) if is_long else None
        elif before in _NEVER_FIRST and (ending := _cost_of_punctuation(word[max(0, end - 3) : end])) is not None:
            cost = ending
        elif end in phrase_ends or after in "（「『【《":
            # The Japanese model also finds phrases inside compounds, where no particle ends one.
            is_compound = cost_of_phrase == BEFORE_PREPOSITION and before.isalpha() and not HIRAGANA.match(before)
            cost = INSIDE_A_PHRASE if is_compound and after.isalpha() else cost_of_phrase
        else:  # A Japanese word most likely ends with the hiragana of its particle or ending.
            cost = INSIDE_A_PHRASE if HIRAGANA.match(before) and not HIRAGANA.match(after) else INSIDE_A_WORD
        parts.append((len(clusters[at]), widths[at], cost))
    return [*parts, (len(clusters[-1]), widths[-1], None)]


def _cost_of_punctuation(before: str) -> float | None:
    return AFTER_SENTENCE if SENTENCE_END.search(before) else AFTER_CLAUSE if CLAUSE_END.search(before) else None


def _phrases(run: str, language: str) -> tuple[set[int], float]:
    """Where the run's phrases end, and the cost of a break there. The Chinese and Thai models find only words."""
    if _THAI.search(run):
        model = "thai"
    elif not any(map(is_chinese_or_japanese, run)):
        return set(), BETWEEN_WORDS
    elif base_language(language) == "ja" or _KANA.search(run):
        model = "japanese"
    else:
        is_traditional = is_traditional_chinese(language) or base_language(language) == "yue"
        model = "traditional_chinese" if is_traditional else "simplified_chinese"
    return set(accumulate(map(len, _parser(model)(run)))), BEFORE_PREPOSITION if model == "japanese" else BETWEEN_WORDS


@cache
def _parser(model: str) -> Callable[[str], list[str]]:
    import budoux  # deferred: most languages have spaces

    parse: Callable[[str], list[str]] = getattr(budoux, f"load_default_{model}_parser")().parse
    return parse


@lru_cache(maxsize=_REMEMBERED)
def _cluster_columns(cluster: str) -> int:
    spacing = [each for each in cluster if unicodedata.category(each) not in ("Mn", "Me", "Cf")]
    is_wide = "\ufe0f" in cluster or any(unicodedata.east_asian_width(each) in "WF" for each in spacing)
    return 2 if is_wide else len(spacing)
