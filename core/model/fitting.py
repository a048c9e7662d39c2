"""Gives hurried lines more room by stretching their windows into nearby pauses.

Windows never come to overlap, and a line's start stays within `MAX_SHIFT_MS` of where it was.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from core.model.change import Change, with_rows
from core.model.limits import MIN_SHRUNK_WINDOW_MS
from core.model.project import Project
from core.model.segment import Segment, SegmentId

MAX_SHIFT_MS = 280
_BREATH_MS = 60
_NEARBY_MS = 2000
"""How long a dub may go on after the original has stopped, at a natural pace."""
_EASY_ACCELERATION = 1.15
"""A line goes further into a long pause than `_NEARBY_MS` rather than be faster than this."""
_SWEEPS = 12


@dataclass(slots=True)
class _Line:
    segment: Segment
    duration_ms: int
    """This is 0 for a line that stays as it is."""
    start_ms: int
    earliest_start_ms: int
    latest_start_ms: int
    earliest_end_ms: int
    latest_end_ms: int


def room_ms(project: Project, segment: Segment) -> int:
    """The window that a line can count on once it is stretched."""
    following = project.segments.after(segment)
    limit_ms = following.start_ms - _BREATH_MS if following else project.settings.source.duration_ms
    return max(segment.end_ms, min(limit_ms, segment.spoken_end_ms + _NEARBY_MS)) - segment.start_ms


def even_out(project: Project, durations_ms: Mapping[SegmentId, int], *, share: bool = False) -> Change:
    """Fit the lines that have a duration here. All others are boundaries.

    With `share`, a line that nobody has timed yet may also give up some of its window, until it and its neighbour
    are equally fast. Otherwise windows only grow.
    """
    end_ms = project.settings.source.duration_ms
    lines = [_bounds(segment, durations_ms.get(segment.id, 0), end_ms, share) for segment in project.segments]
    for before, line in pairwise(lines):
        line.earliest_start_ms = max(line.earliest_start_ms, before.earliest_end_ms)
    for _ in range(_SWEEPS):
        moved = False
        for index, line in enumerate(lines):
            if line.duration_ms:
                start_ms = _best_start(lines[index - 1] if index else None, line, _limit(lines, index))
                moved |= start_ms != line.start_ms
                line.start_ms = start_ms
        if not moved:
            break
    rows = []
    for index, line in enumerate(lines):
        if line.duration_ms:
            wanted_ms = max(line.segment.end_ms, min(line.start_ms + line.duration_ms, _limit(lines, index)))
            next_start_ms = lines[index + 1].start_ms if index + 1 < len(lines) else wanted_ms
            rows.append(line.segment._replace(start_ms=line.start_ms, end_ms=min(wanted_ms, next_start_ms)))
    return with_rows(project, rows)


def _bounds(segment: Segment, duration_ms: int, source_end_ms: int, share: bool) -> _Line:
    start_ms, end_ms, spoken_ms = segment.start_ms, segment.end_ms, segment.spoken_start_ms
    line = _Line(segment, duration_ms, start_ms, start_ms, start_ms, end_ms, end_ms)
    if duration_ms:
        line.earliest_start_ms = max(0, start_ms - MAX_SHIFT_MS, min(start_ms, spoken_ms - MAX_SHIFT_MS))
        reach_ms = max(segment.spoken_end_ms + _NEARBY_MS, start_ms + round(duration_ms / _EASY_ACCELERATION))
        line.latest_end_ms = max(end_ms, min(reach_ms, source_end_ms))
        if share and segment.untimed:
            spare_ms = min(MAX_SHIFT_MS, max(0, segment.window_ms - MIN_SHRUNK_WINDOW_MS) // 2)
            line.latest_start_ms += spare_ms
            line.earliest_end_ms -= spare_ms
    return line


def _limit(lines: list[_Line], index: int) -> int:
    line = lines[index]
    if index + 1 == len(lines):
        return line.latest_end_ms
    return max(line.earliest_end_ms, min(line.latest_end_ms, lines[index + 1].start_ms - _BREATH_MS))


def _best_start(before: _Line | None, line: _Line, limit_ms: int) -> int:
    latest_unhurried_ms = limit_ms - line.duration_ms
    start_ms = min(line.segment.start_ms, latest_unhurried_ms)
    if before and before.duration_ms:
        free_ms = min(before.start_ms + before.duration_ms, before.latest_end_ms) + _BREATH_MS
        if free_ms <= latest_unhurried_ms:
            start_ms = max(start_ms, free_ms)
        else:
            # Both can't have their natural pace: divide the time so that they are equally fast.
            shared_ms = limit_ms - before.start_ms - _BREATH_MS
            portion = before.duration_ms / (before.duration_ms + line.duration_ms)
            start_ms = min(free_ms, before.start_ms + round(shared_ms * portion) + _BREATH_MS)
    return max(line.earliest_start_ms, min(start_ms, line.latest_start_ms))
