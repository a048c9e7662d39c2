"""Dividing a text that is too long for one caption, at the phrases and pauses that suit it best."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from heapq import heappop, heappush

from core.model.caption_style import Limits
from core.model.captions.pacing import LONGEST_LINGER_MS, WordTimes
from core.model.captions.words import Words
from core.model.captions.wrapping import in_two_lines, wrapped
from core.model.phrases import AFTER_SENTENCE, BETWEEN_WORDS

LONGEST_CAPTION_MS = 7000
UNNOTICED_PAUSE_MS = 400
"""A caption that spans a longer pause gives its next words away."""

# These are on the scale of `core.model.phrases`, where a break between two ordinary words costs 1.3.
_COST_OF_A_CAPTION = 1.0
_USUAL_COST_OF_A_CAPTION = 1.6
"""This includes a caption's breaks. It is the A* heuristic for each caption that is still to come."""
_WEIGHT_OF_A_CAPTION_BREAK = 1.5
_COST_OF_A_SCRAP = 0.6
_COST_OF_A_FLASH = 6.0
_COST_OF_HASTE = 0.6
_COST_OF_A_SECOND_OF_SILENCE = 2.5
_COST_OF_A_SECOND_TOO_LONG = 2.0

_MOST_CANDIDATES = 10
_MOST_STARTS = 4
"""In each caption's worth of text, only this many of the cheapest places to start a caption are followed up."""

Division = list[tuple[int, ...]]
"""For each caption, the `stop` of each of its lines."""


def divided(
    words: Words, first: int, stop: int, times: WordTimes, limits: Limits, deadline_ms: int, widest: int | None = None
) -> Division:
    """A cheap division of a run of pieces, in which no caption holds more than `widest` columns.

    It is an A* search. A caption is wrapped and timed only once the cost of its break has made it a candidate.
    """
    lefts, rights, costs = words.lefts, words.rights, words.costs
    limit, right = limits.columns, rights[stop - 1]
    widest = min(widest or right + 1, limits.line_count * (limit + 1) - 1)
    wrap = wrapped if limits.line_count > 2 else in_two_lines
    reached: dict[int, tuple[float, int, tuple[int, ...]]] = {}
    # Each entry has an estimate of the whole cost, then a caption's stop and first piece, and its lines once known.
    queue: list[tuple[float, int, int, float, tuple[int, ...]]] = [(0.0, first, first, 0.0, (first,))]
    starts, frontier = Counter[int](), first
    while True:
        estimate, end, start, cost, lines = heappop(queue)
        if end in reached or (end < frontier and starts[lefts[end] // widest] >= _MOST_STARTS):
            continue
        if not lines:
            added, lines = wrap(words, start, end, limit) or (0.0, ())
            if 0 < len(lines) <= limits.line_count:
                added += _cost_of_scraps(costs, start, end) + _cost_of_timing(
                    words, start, end, times, limits, deadline_ms
                )
                heappush(queue, (estimate + added, end, start, cost + added, lines))
            continue
        reached[end] = cost, start, lines
        if end == stop:
            break
        starts[lefts[end] // widest] += 1
        frontier = max(frontier, end)
        cost += _COST_OF_A_CAPTION
        furthest = bisect_right(rights, lefts[end] + widest, end + 1, stop)
        if furthest == stop:
            heappush(queue, (cost, stop, end, cost, ()))
        for following in _candidates(costs, end, min(furthest, stop - 1), times):
            broken = cost + _WEIGHT_OF_A_CAPTION_BREAK * costs[following - 1]
            still_to_come = _USUAL_COST_OF_A_CAPTION * -((lefts[following] - right) // (widest + 1))
            heappush(queue, (broken + still_to_come, following, end, broken, ()))
    division = []
    while stop != first:
        _, stop, lines = reached[stop]
        division.append(lines)
    return division[::-1]


def _candidates(costs: list[float], first: int, last: int, times: WordTimes) -> Iterable[int]:
    """The stops that are tried for a caption: the best and furthest breaks, the pauses, and one that always fits."""
    stops = range(last, first, -1)
    if len(stops) <= _MOST_CANDIDATES:
        return stops
    best = sorted(stops, key=lambda stop: costs[stop - 1])[:_MOST_CANDIDATES]
    return {first + 1, *best, *(stop for stop in times.pauses if stop in stops)}


def _cost_of_scraps(costs: list[float], first: int, stop: int) -> float:
    """A caption that holds a better break than one at its own edge shows a scrap of the sentence beside it."""
    best = min(costs[first : stop - 1], default=BETWEEN_WORDS)
    # Before the first piece, the index wraps round to the text's end, where a break costs nothing.
    before, after = min(costs[first - 1], BETWEEN_WORDS), min(costs[stop - 1], BETWEEN_WORDS)
    weight = _COST_OF_A_SCRAP * (1 + 3 * (best == AFTER_SENTENCE))
    return weight * (max(0, before - best) + max(0, after - best))


def _cost_of_timing(words: Words, first: int, stop: int, times: WordTimes, limits: Limits, deadline_ms: int) -> float:
    start_ms, end_ms = times.starts_ms[first], times.ends_ms[stop - 1]
    room_ms = (times.starts_ms[stop] if stop < len(times.starts_ms) else deadline_ms) - start_ms
    cost = _COST_OF_A_SECOND_TOO_LONG * max(0, end_ms - start_ms - LONGEST_CAPTION_MS) / 1000
    if room_ms < limits.least_duration_ms:
        cost += _COST_OF_A_FLASH
    longest_ms = min(room_ms, end_ms - start_ms + LONGEST_LINGER_MS)
    if (late_ms := limits.reading_ms(words.width(first, stop)) - longest_ms) > 0:
        cost += _COST_OF_HASTE * min(3.0, late_ms / 200)
    for at, pause in times.pauses.items():
        if first < at < stop:
            cost += _COST_OF_A_SECOND_OF_SILENCE * max(0, pause.end_ms - pause.start_ms - UNNOTICED_PAUSE_MS) / 1000
    return cost
