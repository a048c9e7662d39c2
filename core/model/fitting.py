"""Gives hurried lines more room by stretching their windows into nearby pauses, and slows lines that would end early.

Windows never come to overlap. A line's start stays within `MAX_SHIFT_MS` of where it was, unless the line before it
would otherwise be rushed, which may push it back by up to `MAX_PUSH_MS`.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from core.model.change import Change, with_rows
from core.model.delivery import UNNOTICED, Recording, best_speed, deliver
from core.model.limits import MIN_SHRUNK_WINDOW_MS
from core.model.project import Project
from core.model.segment import Segment, SegmentId
from core.model.timing import NATURAL_ACCELERATION, heard_speed

MAX_SHIFT_MS = 280
MAX_PUSH_MS = 800
MAX_STEP = 0.15
"""A line is not slowed to more than this below the speed of the same speaker's line next to it."""
_BREATH_MS = 60
_IN_STEP_MS = 300
"""A dub that goes on for this long after the original still seems to end with it."""
_NEARLY_IN_STEP_MS = 450
_NEARBY_MS = 2000
"""How long a dub may go on after the original has stopped, at a pace that nobody notices."""
_EASY_ACCELERATION = 1.2
"""A line takes the rest of the pause after it, however long, rather than be faster than this."""
_SAME_BREATH_MS = 3000
"""After a longer silence, a change of pace is not heard as one."""
_REMARK_MS = 1200
"""A word or two this short is not heard as a pace, so it keeps no neighbour from being slowed."""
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
    may_be_pushed: bool = False

    def lasting_ms(self, acceleration: float) -> int:
        return math.ceil(self.duration_ms / acceleration)


def room_ms(project: Project, segment: Segment) -> int:
    """The time that a line can count on once it is stretched."""
    limit_ms = min(_latest_end_ms(project, segment), segment.spoken_end_ms + _NEARBY_MS)
    return max(segment.available_ms, limit_ms - segment.start_ms)


def fit(project: Project, ids: Collection[int], recording_of: Callable[[Segment], Recording | None]) -> Change:
    """Bring these lines into step with their speakers, as a Dub does. All others are boundaries.

    A line that nobody has timed yet may also give up some of its window, until it and its neighbour are equally fast.
    """
    segments, durations_ms = list(project.segments), {}
    for index, segment in enumerate(segments):
        if segment.id in ids and not segment.approved and (recording := recording_of(segment)):
            # A speed that somebody chose for the speaker is not worked against.
            is_automatic = project.dub.part(segment.speaker_id).speed == 1
            segments[index] = segment._replace(slowest=best_speed(segment, recording) if is_automatic else 1.0)
            durations_ms[segment.id] = deliver(segments[index], recording).duration_ms
    segments = _stretched(project, segments, durations_ms, is_dub=True)
    _steady(segments, durations_ms, recording_of)
    return with_rows(project, (segment for segment in segments if segment.id in durations_ms))


def even_out(project: Project, durations_ms: Mapping[SegmentId, int]) -> Change:
    """Slow down the lines that have a duration here. Their windows only grow, and all others are boundaries."""
    segments = _stretched(project, list(project.segments), durations_ms, is_dub=False)
    return with_rows(project, (segment for segment in segments if segment.id in durations_ms))


def lengthened(project: Project, durations_ms: Mapping[SegmentId, int]) -> Change:
    """End these lines' windows as much later as they need, as far as the next line allows."""
    rows = []
    for segment in filter(None, map(project.segments.get, durations_ms)):
        end_ms = min(segment.start_ms + durations_ms[segment.id] - segment.overlap_ms, _latest_end_ms(project, segment))
        rows.append(segment._replace(end_ms=max(segment.end_ms, end_ms)))
    return with_rows(project, rows)


def _stretched(
    project: Project, segments: list[Segment], durations_ms: Mapping[SegmentId, int], is_dub: bool
) -> list[Segment]:
    end_ms = project.settings.source.duration_ms
    lines = [_bounds(segment, durations_ms.get(segment.id, 0), end_ms, is_dub) for segment in segments]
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
    _push(lines)
    return [_placed(lines, index, is_dub) if line.duration_ms else line.segment for index, line in enumerate(lines)]


def _latest_end_ms(project: Project, segment: Segment) -> int:
    following = project.segments.after(segment)
    return following.start_ms - _BREATH_MS if following else project.settings.source.duration_ms


def _bounds(segment: Segment, duration_ms: int, source_end_ms: int, is_dub: bool) -> _Line:
    start_ms, end_ms, spoken_ms = segment.start_ms, segment.end_ms, segment.spoken_start_ms
    # A line that talks over the next one has no pause to stretch into.
    line = _Line(segment, 0 if segment.overlap_ms else duration_ms, start_ms, start_ms, start_ms, end_ms, end_ms)
    if line.duration_ms:
        line.earliest_start_ms = max(0, start_ms - MAX_SHIFT_MS, min(start_ms, spoken_ms - MAX_SHIFT_MS))
        reach_ms = max(segment.spoken_end_ms + _NEARBY_MS, start_ms + line.lasting_ms(_EASY_ACCELERATION))
        line.latest_end_ms = max(end_ms, min(reach_ms, source_end_ms))
        if is_dub and segment.untimed:
            spare_ms = min(MAX_SHIFT_MS, max(0, segment.window_ms - MIN_SHRUNK_WINDOW_MS) // 2)
            line.latest_start_ms += spare_ms
            line.earliest_end_ms -= spare_ms
            line.may_be_pushed = True
    return line


def _limit(lines: list[_Line], index: int) -> int:
    line = lines[index]
    if index + 1 == len(lines):
        return line.latest_end_ms
    return max(line.earliest_end_ms, min(line.latest_end_ms, lines[index + 1].start_ms - _BREATH_MS))


def _best_start(before: _Line | None, line: _Line, limit_ms: int) -> int:
    """A line keeps its speaker's start for as long as it and the line before it need no noticeable haste."""
    latest_unhurried_ms = limit_ms - line.lasting_ms(UNNOTICED)
    start_ms = min(line.segment.start_ms, latest_unhurried_ms)
    if before and before.duration_ms:
        free_ms = min(before.start_ms + before.lasting_ms(UNNOTICED), before.latest_end_ms) + _BREATH_MS
        if free_ms <= latest_unhurried_ms:
            start_ms = max(start_ms, free_ms)
        else:
            # Both can't have that pace: divide the time so that they are equally fast.
            shared_ms = limit_ms - before.start_ms - _BREATH_MS
            portion = before.duration_ms / (before.duration_ms + line.duration_ms)
            start_ms = min(free_ms, before.start_ms + round(shared_ms * portion) + _BREATH_MS)
    return max(line.earliest_start_ms, min(start_ms, line.latest_start_ms))


def _push(lines: list[_Line]) -> None:
    """A line that is still rushed pushes the later ones into free time, as far as none of them becomes rushed."""
    latest_ms = [line.start_ms for line in lines]
    for index in reversed(range(len(lines))):
        if (line := lines[index]).may_be_pushed:
            next_ms = latest_ms[index + 1] - _BREATH_MS if index + 1 < len(lines) else line.latest_end_ms
            start_ms = min(next_ms, line.latest_end_ms) - line.lasting_ms(NATURAL_ACCELERATION)
            latest_ms[index] = max(line.start_ms, min(start_ms, line.segment.spoken_start_ms + MAX_PUSH_MS))
    for index, (before, line) in enumerate(pairwise(lines), 1):
        if before.duration_ms:
            free_ms = before.start_ms + before.lasting_ms(NATURAL_ACCELERATION) + _BREATH_MS
            line.start_ms = max(line.start_ms, min(free_ms, latest_ms[index]))


def _placed(lines: list[_Line], index: int, is_dub: bool) -> Segment:
    """The further a line would reach into the pause after it, the faster it is spoken instead.

    A Dub aims to end with the speaker. Somebody who asks for a slower pace gets up to half of the pause for it.
    """
    line, limit_ms = lines[index], _limit(lines, index)
    next_start_ms = lines[index + 1].start_ms if index + 1 < len(lines) else None
    spoken_end_ms = line.segment.spoken_end_ms
    half_pause_ms = min(_NEARBY_MS, _NEARBY_MS if next_start_ms is None else (next_start_ms - spoken_end_ms) // 2)
    reaches_ms = {
        1.0: spoken_end_ms + min(half_pause_ms, _IN_STEP_MS if is_dub else _NEARBY_MS),
        UNNOTICED: spoken_end_ms + max(_NEARLY_IN_STEP_MS, 0 if is_dub else half_pause_ms),
        _EASY_ACCELERATION: limit_ms,
    }
    ends_ms = (min(line.start_ms + line.lasting_ms(speed), reach, limit_ms) for speed, reach in reaches_ms.items())
    end_ms = max(line.segment.end_ms, *ends_ms)
    return line.segment._replace(start_ms=line.start_ms, end_ms=min(end_ms, next_start_ms or end_ms))


def _steady(segments: list[Segment], ids: Collection[int], recording_of: Callable[[Segment], Recording | None]) -> None:
    """Slow a line less where it would stand out from its speaker's line before or after it."""

    def speed_of(segment: Segment) -> float:
        if segment.spoken_end_ms - segment.spoken_start_ms < _REMARK_MS or not (recording := recording_of(segment)):
            return 0
        return heard_speed(segment, deliver(segment, recording))

    neighbours = [
        (index, index + 1)
        for index, (first, second) in enumerate(pairwise(segments))
        if first.speaker_id == second.speaker_id and second.start_ms - first.end_ms < _SAME_BREATH_MS
    ]
    for other, own in (*neighbours, *((later, earlier) for earlier, later in reversed(neighbours))):
        if (segment := segments[own]).id in ids and segment.slowest < 1:
            slowest = min(1.0, max(segment.slowest, round(speed_of(segments[other]) - MAX_STEP, 3)))
            segments[own] = segment._replace(slowest=slowest)
