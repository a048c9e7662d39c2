"""How a recording is laid over the line that it dubs: how slowly it is spoken, and when each of its phrases starts.

A recording is divided only at its own pauses, so no word is ever cut. The result depends on when the original was
spoken and never on the line's window: `timing` then speeds up the whole delivery if the window is too short for it.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from core.model.segment import Line, Segment
from core.model.spans import Spans
from core.model.verdict import Verdict

SLOWEST = 0.85
"""No line is slowed below this speed unless somebody asks for it."""
UNNOTICED = 1.1
"""Speaking this fast is better than losing a pause, or than going on after the speaker has stopped."""
SHORTEST_PAUSE_MS = 250
"""A speaker's silence that is shorter than this doesn't divide two phrases."""
KEPT_PAUSE_MS = 240
"""A recording's pause may be shortened to this. Its edges stay, since a faint consonant may lie in them."""

_SPEEDS = (1.0, 0.96, 0.92, 0.88, SLOWEST)
_HASTES = (1.0, 1.05, UNNOTICED)
_COST_OF_SLOWING = 0.15
"""Slowing a line by one second must bring it into step by at least this many seconds."""
_COST_OF_HURRYING = 0.5
_COST_OF_ENDING_EARLY = 1.5
_LONGEST_UNPROMPTED_PAUSE_MS = 900
"""Where the speaker makes no pause, one of the recording's own may grow to this length."""
_LAYOUTS_KEPT = 8
_REMEMBERED = 50_000

_Layout = tuple[float, tuple[int, ...]]
"""A layout's cost, and the silence that it adds to each pause."""


class Recording(NamedTuple):
    duration_ms: int
    pace: float = 1.0
    """The speed that the voice itself was asked to add, to suit its line."""
    pauses: Spans = ()
    """The start and end of each silence between two of its phrases."""
    verdict: Verdict | None = None
    """What listening back found of it."""


class Delivery(NamedTuple):
    recording: Recording
    speed: float
    """The speed against the voice's natural one. The recording is stretched by `speed / recording.pace`."""
    rests_ms: tuple[int, ...]
    """The silence that is added to each of the recording's pauses. It is negative where a pause is shortened."""

    @property
    def stretch(self) -> float:
        return self.speed / self.recording.pace

    @property
    def duration_ms(self) -> int:
        return max(1, round(self.recording.duration_ms / self.stretch) + sum(self.rests_ms))

    @property
    def phrases(self) -> Iterator[tuple[int, int, float]]:
        """For each phrase, its start and end in the recording, and how long after the line's start it is heard."""
        rested_ms = 0
        for (start_ms, end_ms), rest_ms in zip(_phrases_of(self.recording), (0, *self.rests_ms), strict=True):
            rested_ms += rest_ms
            yield start_ms, end_ms, start_ms / self.stretch + rested_ms


def spoken_phrases(line: Line | Segment) -> Spans:
    """When the original is heard, in milliseconds from the line's start."""
    first_ms = line.spoken_start_ms
    pauses = (pause for pause in line.pauses if pause.end_ms - pause.start_ms >= SHORTEST_PAUSE_MS)
    return _between(((one.start_ms - first_ms, one.end_ms - first_ms) for one in pauses), line.spoken_end_ms - first_ms)


def speaking_ms(line: Line | Segment) -> int:
    """How long the original speaks, without its pauses."""
    return sum(end_ms - start_ms for start_ms, end_ms in spoken_phrases(line))


def deliver(segment: Segment, recording: Recording) -> Delivery:
    speed = segment.speed or segment.slowest
    if speed < 1 and not segment.speed:
        # The line may have been given more words since it was fitted, and is never slowed past the speaker's end.
        spoken_ms = max(1, segment.spoken_end_ms - segment.spoken_start_ms)
        speed = max(speed, min(1.0, round(recording.duration_ms * recording.pace / spoken_ms, 3)))
    rests_ms = _best_layout(spoken_phrases(segment), recording, speed)[1] if recording.pauses else ()
    return Delivery(recording, speed, rests_ms)


def best_speed(segment: Segment, recording: Recording) -> float:
    """The speed, from `SLOWEST` to 1, at which the recording is most nearly heard when the speaker is."""
    original, natural_ms = spoken_phrases(segment), recording.duration_ms * recording.pace
    filling = max(SLOWEST, min(1.0, round(natural_ms / max(1, original[-1][1]), 3)))
    if filling == 1:
        return 1.0

    def cost(speed: float) -> float:
        return _best_layout(original, recording, speed)[0] + _COST_OF_SLOWING * natural_ms * (1 / speed - 1)

    return min([filling, *(speed for speed in _SPEEDS if speed > filling)], key=cost)


@lru_cache(maxsize=_REMEMBERED)
def _best_layout(original: Spans, recording: Recording, speed: float) -> _Layout:
    """A line at its natural speed may keep the speaker's pauses by running a little long.

    It is then laid out as if it were faster, since that is how it will be heard once it is fitted into its window.
    """
    # The phrases start as close together as they may be, so that a voice's long pauses can be spent elsewhere.
    cuts_ms = [max(0, end_ms - start_ms - KEPT_PAUSE_MS) for start_ms, end_ms in recording.pauses]
    moved = zip(_phrases_of(recording), accumulate(cuts_ms, initial=0), strict=True)
    phrases = tuple([(start_ms - cut_ms, end_ms - cut_ms) for (start_ms, end_ms), cut_ms in moved])
    heard_by, stretch = _time_heard(original), speed / recording.pace
    natural_ms, original_ms = phrases[-1][1] * recording.pace, heard_by(original[-1][1])
    words_ms = sum([end_ms - start_ms for start_ms, end_ms in phrases]) / stretch
    is_full = speed == 1 and len(original) > 1 and words_ms > original_ms
    best: _Layout = math.inf, ()
    for haste in _HASTES if is_full else (1.0,):
        hurrying = _COST_OF_HURRYING * natural_ms * (1 - 1 / haste)
        # However it is laid out, the original is heard alone for as long as it speaks more than the dub.
        if hurrying + max(0, original_ms - words_ms / haste) < best[0]:
            cost, rests_ms = _layout(original, heard_by, phrases, stretch * haste)
            rests = zip(rests_ms, cuts_ms, strict=True)
            best = min(best, (cost + hurrying, tuple([round(rest * haste - cut / stretch) for rest, cut in rests])))
    return best


def _layout(original: Spans, heard_by: Callable[[float], float], phrases: Spans, stretch: float) -> _Layout:
    """A beam search over the phrases' starts. The cost is the time in which only one of the two voices is heard."""
    spoken_end_ms, before_ms = original[-1][1], phrases[0][1] / stretch
    most_rest_ms = max(0, spoken_end_ms - round(phrases[-1][1] / stretch))
    # The best layout for each total of rests so far, and how much of the original its last phrase ends after.
    heard_ms = heard_by(before_ms)
    layouts: dict[int, tuple[float, tuple[int, ...], float]] = {0: (before_ms - heard_ms, (), heard_ms)}
    for number, span in enumerate(phrases[1:], 1):
        start_ms, end_ms = span[0] / stretch, span[1] / stretch
        # A phrase may follow straight on, start when one of the speaker's does, or end when one of theirs does.
        delays = {most_rest_ms, *layouts}
        for first, last in original:
            delays.update([round(delay) for delay in (first - start_ms, last - end_ms) if 0 < delay < most_rest_ms])
        # It may also take its share of the time that is left over.
        longest_ms = max(0, round(_LONGEST_UNPROMPTED_PAUSE_MS - (start_ms - before_ms)))
        for rested_ms, (_, _, heard_ms) in layouts.items():
            if (shared_ms := (most_rest_ms - rested_ms) // (len(phrases) - number)) > longest_ms:
                # The pause grows by as much again as the speaker is silent in it.
                missed_ms = heard_by(before_ms + rested_ms + _LONGEST_UNPROMPTED_PAUSE_MS) - heard_ms
                shared_ms = min(shared_ms, longest_ms + round(_LONGEST_UNPROMPTED_PAUSE_MS - missed_ms))
            delays.add(rested_ms + shared_ms)
        following = {}
        for delay in delays:
            opening_ms, least, chosen_ms = heard_by(start_ms + delay), math.inf, 0
            for rested_ms, (cost, _, heard_ms) in layouts.items():
                unheard_ms = opening_ms - heard_ms
                may_wait = delay == rested_ms or (delay > rested_ms and unheard_ms <= _LONGEST_UNPROMPTED_PAUSE_MS + 1)
                if may_wait and (cost := cost + _cost_of_silence(unheard_ms)) < least:
                    least, chosen_ms = cost, rested_ms
            if least < math.inf:
                closing_ms = heard_by(end_ms + delay)
                alone_ms = end_ms - start_ms - (closing_ms - opening_ms)
                following[delay] = least + alone_ms, (*layouts[chosen_ms][1], delay - chosen_ms), closing_ms
        layouts, before_ms = following, end_ms
        if len(layouts) > _LAYOUTS_KEPT:
            # A layout that has come further has less of the original left to miss.
            layouts = dict(sorted(layouts.items(), key=lambda item: item[1][0] - item[0])[:_LAYOUTS_KEPT])

    whole_ms = heard_by(spoken_end_ms)
    return min(
        (cost + _cost_of_silence(whole_ms - heard_ms) + _COST_OF_ENDING_EARLY * max(0, early_ms), rests_ms)
        for rested_ms, (cost, rests_ms, heard_ms) in layouts.items()
        for early_ms in [spoken_end_ms - before_ms - rested_ms]
    )


def _cost_of_silence(unheard_ms: float) -> float:
    """One long silence under a moving mouth is worse than two of half its length."""
    return unheard_ms * (1 + unheard_ms / (4 * _LONGEST_UNPROMPTED_PAUSE_MS))


def _time_heard(spans: Spans) -> Callable[[float], float]:
    """A function that gives how much of the spans lies before a time."""
    edges = [edge for span in spans for edge in span]
    totals = list(accumulate([edge for first, last in spans for edge in (-first, last)], initial=0))

    def heard_by(time_ms: float) -> float:
        passed = bisect(edges, time_ms)
        return totals[passed] + time_ms if passed % 2 else totals[passed]

    return heard_by


def _phrases_of(recording: Recording) -> Spans:
    return _between(recording.pauses, recording.duration_ms)


def _between(pauses: Iterable[tuple[int, int]], end_ms: int) -> Spans:
    edges = [0, *(edge for pause in pauses for edge in pause), end_ms]
    return tuple(zip(edges[::2], edges[1::2], strict=True))
