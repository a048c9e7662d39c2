"""The lines of one caption: as few as will hold it, broken between phrases, and of even length."""

from bisect import bisect_left
from itertools import pairwise

from core.model.captions.direction import keep_direction
from core.model.captions.words import INSIDE_A_WORD, Words, columns, tidy

_COST_OF_UNEVENNESS = 1.5
"""Two lines that differ by a whole line's length cost this much."""
_COST_OF_A_LINE = 12.0
"""Another line costs more than a break between any two words, and less than a break inside a word."""

Wrapping = tuple[float, tuple[int, ...]]
"""The cost of a run's line breaks, and the `stop` of each line."""


def wrapped(words: Words, first: int, stop: int, limit: int) -> Wrapping:
    """Wrap a run of pieces into lines. Only a line of a single piece is ever wider than `limit`."""
    return in_two_lines(words, first, stop, limit) or _in_more_lines(words, first, stop, limit)


def in_two_lines(words: Words, first: int, stop: int, limit: int) -> Wrapping | None:
    """The run in one line or two, if it fits them without a break inside a word."""
    lefts, rights, costs = words.lefts, words.rights, words.costs
    left, right = lefts[first], rights[stop - 1]
    if right - left <= limit or stop - first == 1:
        return 0.0, (stop,)
    least, best = INSIDE_A_WORD, 0
    for at in range(bisect_left(lefts, right - limit, first + 1, stop), stop):
        if (upper := rights[at - 1] - left) > limit:
            break
        if (cost := costs[at - 1] + _COST_OF_UNEVENNESS * ((upper - right + lefts[at]) / limit) ** 2) < least:
            least, best = cost, at
    return (least, (best, stop)) if best else None


def _in_more_lines(words: Words, first: int, stop: int, limit: int) -> Wrapping:
    lefts, rights, costs = words.lefts, words.rights, words.costs
    # For each place where a line may start: the least cost of all that precedes it, and where that line started.
    best = {first: (0.0, first)}
    for end in range(first + 1, stop + 1):
        right = rights[end - 1]
        least, start = min(
            (best[start][0] + 2 * _COST_OF_UNEVENNESS * (1 - (right - lefts[start]) / limit) ** 2, start)
            for start in range(bisect_left(lefts, right - limit, first, end - 1), end)
        )
        best[end] = least + _COST_OF_A_LINE + (costs[end - 1] if end < stop else 0), start
    stops = [stop]
    while (start := best[stops[-1]][1]) > first:
        stops.append(start)
    return best[stop][0] - _COST_OF_A_LINE * len(stops), tuple(reversed(stops))


def wrap(text: str, language: str, limit: int) -> list[str]:
    """A whole text as lines of at most `limit` columns."""
    if columns(text := tidy(text)) <= limit:
        return [text] if text else []
    words = Words(text, language)
    stops = wrapped(words, 0, len(words), limit)[1]
    return keep_direction([words.said(first, stop) for first, stop in pairwise((0, *stops))])
