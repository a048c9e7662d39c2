"""When each word of a line is heard, and how long each of its captions stays up."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from core.model.captions.words import Words
from core.model.delivery import Delivery
from core.model.segment import Pause, Segment
from core.model.timing import timing

LONGEST_LINGER_MS = 1000
"""For the sake of reading speed, a caption may stay up this long after its last word."""
_LONGEST_LAG_MS = 400
"""A caption may come this long after its first word, so that the one before it can be read."""
_SHORTEST_GAP_MS = 500
"""A shorter gap between two captions of one line is closed, because it would only flicker."""
# What it costs to look for a pause one column further from where its share of the text puts it.
MEASURED, ESTIMATED = 10.0, 0.08


class SpeechTiming(NamedTuple):
    """When one line is heard."""

    start_ms: int
    end_ms: int
    pauses: tuple[Pause, ...]
    is_dub: bool = False

    def ending_by(self, end_ms: int) -> "SpeechTiming":
        """The same, hurried if it would end later than this."""
        if end_ms >= self.end_ms:
            return self

        def hurried(ms: int) -> int:
            return self.start_ms + (ms - self.start_ms) * (end_ms - self.start_ms) // (self.end_ms - self.start_ms)

        pauses = (one._replace(start_ms=hurried(one.start_ms), end_ms=hurried(one.end_ms)) for one in self.pauses)
        return self._replace(end_ms=end_ms, pauses=tuple(pauses))

    def started_to_end_by(self, end_ms: int) -> "SpeechTiming":
        """The same, started earlier if it would end later than this."""
        ms = min(max(0, self.end_ms - end_ms), self.start_ms)
        pauses = (one._replace(start_ms=one.start_ms - ms, end_ms=one.end_ms - ms) for one in self.pauses)
        return self._replace(start_ms=self.start_ms - ms, end_ms=self.end_ms - ms, pauses=tuple(pauses))


def speech_of(segment: Segment, delivery: Delivery | None) -> SpeechTiming:
    """The dub's voice as the mixer lays it down, or the original's if there is no delivery."""
    if not delivery:
        return SpeechTiming(
            segment.spoken_start_ms, max(segment.spoken_end_ms, segment.spoken_start_ms + 1), segment.pauses
        )
    fit, pauses = timing(segment, delivery.duration_ms), []
    if delivery.recording.pauses:
        phrases, said_ms = list(delivery.phrases), 0
        speaking_ms = max(1, sum(end_ms - start_ms for start_ms, end_ms, _ in phrases))
        for (start_ms, end_ms, heard_ms), (_, _, next_ms) in pairwise(phrases):
            said_ms += end_ms - start_ms
            edges = heard_ms + (end_ms - start_ms) / delivery.stretch, next_ms
            first_ms, last_ms = (segment.start_ms + round(edge / fit.applied_acceleration) for edge in edges)
            pauses.append(Pause(first_ms, last_ms, said_ms / speaking_ms))
    return SpeechTiming(segment.start_ms, max(fit.planned_end_ms, segment.start_ms + 1), tuple(pauses), is_dub=True)


class WordTimes:
    """Each pause is placed between two pieces of the text, and between pauses the text is taken to run evenly."""

    __slots__ = ("ends_ms", "pauses", "starts_ms")

    def __init__(self, words: Words, speech: SpeechTiming, is_source: bool) -> None:
        is_measured = is_source and not speech.is_dub
        stops = words.breaks_near([one.share for one in speech.pauses], MEASURED if is_measured else ESTIMATED)
        self.pauses: dict[int, Pause] = {}
        """Each pause, under the number of pieces that come before it."""
        self.starts_ms: list[int] = []
        self.ends_ms: list[int] = []
        first, start_ms = 0, speech.start_ms
        for stop, pause in zip(stops, speech.pauses, strict=True):
            if stop and start_ms < pause.start_ms <= pause.end_ms < speech.end_ms:
                self.pauses[stop] = pause
                self._add(words, first, stop, start_ms, pause.start_ms)
                first, start_ms = stop, pause.end_ms
        self._add(words, first, len(words), start_ms, speech.end_ms)

    def _add(self, words: Words, first: int, stop: int, start_ms: int, end_ms: int) -> None:
        origin, width, span_ms = words.lefts[first], max(1, words.width(first, stop)), end_ms - start_ms
        starts_ms = [start_ms + (left - origin) * span_ms // width for left in words.lefts[first:stop]]
        self.starts_ms += starts_ms
        self.ends_ms += (*starts_ms[1:], end_ms)


def display_times(spoken: Sequence[tuple[int, int, int]], least_ms: int, deadline_ms: int) -> list[tuple[int, int]]:
    """The times of a line's captions, given when the words of each start and end and how long they take to read.

    None ends before its words do. One that needs longer takes the silence after it, and then what the next can spare.
    """
    latest_ends: list[int] = []
    latest_ms = deadline_ms
    for start_ms, end_ms, reading_ms in reversed(spoken):
        latest_ends.append(latest_ms := min(latest_ms, max(end_ms + LONGEST_LINGER_MS, start_ms + least_ms)))
        latest_ms = max(start_ms, min(start_ms + _LONGEST_LAG_MS, latest_ms - max(reading_ms, least_ms, 1)))
    times: list[tuple[int, int]] = []
    for (start_ms, end_ms, reading_ms), latest_ms in zip(spoken, reversed(latest_ends), strict=True):
        if times and start_ms - times[-1][1] < _SHORTEST_GAP_MS:
            start_ms = max(start_ms, times[-1][1])
            times[-1] = times[-1][0], start_ms
        times.append((start_ms, max(start_ms + 1, end_ms, min(latest_ms, start_ms + max(reading_ms, least_ms)))))
    return times
