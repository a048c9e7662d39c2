"""What a first dub does next: it works from the listener's place onwards, and then fills in what it has passed over.

Nothing here depends on the clock. The work grows with the lead that the dub has over the listener, so the first lines
come soon, and most of a long video is done in large batches.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.engines.transcribe.interface import Stretch
from core.model.spans import Span, span_from, without
from core.model.transcript import TimedLine

_LONGEST_SENTENCE_MS = 20_000
_SHORTEST_PORTION_MS = 15_000
_LONGEST_MS = 900_000
"""Neither a stretch nor a portion is longer, so the finished part is seen to grow."""
_MOST_LINES = 64
"""A jump waits for the portion that is under way, so none has more lines."""
_HEARD_PER_LEAD, _DUBBED_PER_LEAD = 3, 6
"""How many times the lead is heard at once, and dubbed at once. Dubbing lines is the quicker of the two."""

Sentences = Callable[[Span], list[list[TimedLine]]]
"""The lines that start in a span, in the groups that a translator takes together."""


@dataclass(frozen=True, slots=True)
class Hear:
    resume_ms: int
    stretch: Stretch


@dataclass(frozen=True, slots=True)
class Finish:
    """Lines that are ready to be dubbed and to join the project."""

    span: Span
    lines: list[TimedLine]


def front_ms(unfinished: Sequence[Span], listener_ms: int) -> int:
    """The first unfinished time from the listener's place onwards, or else the first of all."""
    ahead = span_from(unfinished, listener_ms)
    return max(ahead[0], listener_ms) if ahead else unfinished[0][0]


def next_work(
    unfinished: Sequence[Span], heard: Sequence[Span], sentences: Sentences, listener_ms: int
) -> Hear | Finish:
    """A sentence at the edge of what has been heard waits, since it may run on beyond that edge."""
    at_ms = front_ms(unfinished, listener_ms)
    lead_ms = at_ms - listener_ms if at_ms >= listener_ms else _LONGEST_MS
    gap = span_from(unfinished, at_ms) or unfinished[0]
    unheard = without([gap], heard)

    def hear(time_ms: int) -> Hear:
        resume_ms, limit_ms = span_from(unheard, time_ms) or unheard[-1]
        first_ms = max(time_ms, resume_ms)
        enough_ms = max(at_ms + min(_HEARD_PER_LEAD * lead_ms, _LONGEST_MS), first_ms)
        return Hear(resume_ms, Stretch(first_ms, enough_ms, limit_ms))

    known = span_from(without([gap], unheard), at_ms)
    if not known or at_ms < known[0]:
        return hear(at_ms - _LONGEST_SENTENCE_MS)
    groups = sentences(known) or [[]]
    edges = [known[0], *(group[-1].end_ms for group in groups[:-1]), known[1]]
    first = sum(edge <= at_ms for edge in edges) - 1
    whole = len(groups) - (known[1] < gap[1])
    if not first and known[0] > gap[0]:
        return hear(known[0] - 1)
    if first >= whole:
        return hear(known[1])
    end_ms = at_ms + min(max(_DUBBED_PER_LEAD * lead_ms, _SHORTEST_PORTION_MS), _LONGEST_MS)
    lines, stop = list(groups[first]), first + 1
    while stop < whole and edges[stop] < end_ms and len(lines) < _MOST_LINES:
        lines += groups[stop]
        stop += 1
    return Finish((edges[first], edges[stop]), lines)
