"""Moving, trimming and drawing lines, as edits. Each stops at whatever is in its way, so it is never refused.

An unfinished part of the transcript is in the way too, because a line that lay in it would displace those to come.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from core.commands.segments.operations import Add, AssignSpeaker, Move, Operation, Retime
from core.model.change import Change
from core.model.edits import SegmentDraft
from core.model.limits import MIN_NEW_WINDOW_MS, MIN_TRIMMED_WINDOW_MS
from core.model.project import Project
from core.model.segment import Segment, SpeakerId
from core.model.spans import Span, span_from, without

Edge = Literal["start", "end"]


@dataclass(slots=True)
class EditModes:
    """The timeline's switches, which change what dragging and trimming do."""

    snap: bool = True
    ripple: bool = False
    spoken: bool = False
    """Subtitles and ducking move with the window."""


def change_of(project: Project, operations: Iterable[Operation]) -> Change:
    draft = SegmentDraft(project)
    for draft.operation, operation in enumerate(operations):
        operation.apply(draft)
    return draft.finish()


def moved(
    project: Project, rows: Sequence[Segment], delta_ms: int, modes: EditModes, speaker_id: SpeakerId | None = None
) -> list[Operation]:
    """The edit that moves `rows`, which are in order of time. With ripple, every later line goes along."""
    segments, ids = project.segments, {row.id for row in rows}
    movers = [rows[0], segments.at(-1)] if modes.ripple else rows
    earliest = max(_gap_start(project, row, ids) - row.start_ms for row in (movers[:1] if modes.ripple else movers))
    latest = min(_gap_end(project, row, ids) - row.end_ms for row in (movers[1:] if modes.ripple else movers))
    delta_ms = max(earliest, min(delta_ms, latest))
    operations: list[Operation] = [
        Move(id=row.id, delta_ms=delta_ms, ripple=modes.ripple, spoken=modes.spoken)
        for row in (rows[:1] if modes.ripple else rows)
        if delta_ms and delta_ms <= latest
    ]
    if speaker_id is not None:
        name = project.speakers[speaker_id].name
        operations += [AssignSpeaker(id=row.id, speaker_name=name) for row in rows if row.speaker_id != speaker_id]
    return operations


def trimmed(
    project: Project, row: Segment, edge: Edge, time_ms: int, modes: EditModes, push: bool = False
) -> list[Operation]:
    """The edit that moves one edge. With `push` the neighbour gives way, and with ripple later lines follow an end."""
    segments, duration_ms = project.segments, project.settings.source.duration_ms
    start_ms, end_ms = row.start_ms, min(row.end_ms, duration_ms)
    shortest_ms = _shortest(row)
    others: list[Operation] = []
    if edge == "start":
        before = segments.before(row)
        earliest = before.start_ms + _shortest(before) if before and push else _gap_start(project, row)
        start_ms = max(earliest, _reach(project, row)[0], min(time_ms, end_ms - shortest_ms))
        if before and start_ms < before.end_ms:
            others = [Retime(id=before.id, start_ms=before.start_ms, end_ms=start_ms, spoken=modes.spoken)]
    elif (after := segments.after(row)) and modes.ripple:
        end_ms = max(start_ms + shortest_ms, min(time_ms, end_ms + duration_ms - segments.at(-1).end_ms))
        others = [Move(id=after.id, delta_ms=end_ms - row.end_ms, ripple=True, spoken=modes.spoken)]
    else:
        latest = after.end_ms - _shortest(after) if after and push else _gap_end(project, row)
        end_ms = max(start_ms + shortest_ms, min(time_ms, latest, _reach(project, row)[1]))
        if after and end_ms > after.start_ms:
            others = [Retime(id=after.id, start_ms=end_ms, end_ms=after.end_ms, spoken=modes.spoken)]
    if (start_ms, end_ms) == (row.start_ms, row.end_ms):
        return []
    return [Retime(id=row.id, start_ms=start_ms, end_ms=end_ms, spoken=modes.spoken), *others]


def drawn(project: Project, from_ms: int, to_ms: int, speaker_id: SpeakerId) -> list[Operation]:
    """The edit that adds a line in the gap that holds `from_ms`. It is empty if there is no gap, or too little."""
    segments, duration_ms = project.segments, project.settings.source.duration_ms
    part = span_from(without([(0, duration_ms)], project.unfinished_spans), from_ms)
    if not part or from_ms < part[0] or segments.between(from_ms, from_ms + 1):
        return []
    start_ms, end_ms = max(part[0], min(from_ms, to_ms)), min(max(from_ms, to_ms), part[1])
    for other in segments.between(start_ms, end_ms):
        if other.start_ms > from_ms:
            end_ms = min(end_ms, other.start_ms)
        else:
            start_ms = other.end_ms
    if end_ms - start_ms < MIN_NEW_WINDOW_MS:
        return []
    return [Add(start_ms=start_ms, end_ms=end_ms, speaker_name=project.speakers[speaker_id].name)]


def snapped(edges_ms: Iterable[int], targets_ms: Sequence[int], reach_ms: float) -> tuple[int, int | None]:
    """How far to shift the edges so that one meets a target within reach, and that target."""
    shifts = ((target - edge, target) for edge in edges_ms for target in targets_ms if abs(target - edge) <= reach_ms)
    return min(shifts, key=lambda shift: abs(shift[0]), default=(0, None))


def _shortest(row: Segment) -> int:
    return min(MIN_TRIMMED_WINDOW_MS, row.window_ms)


def _gap_start(project: Project, row: Segment, moving: Collection[int] = ()) -> int:
    """How early the row may start. The lines in `moving` go along with it, so they are not in its way."""
    earliest_ms, before = _reach(project, row)[0], project.segments.before(row)
    return max(before.end_ms, earliest_ms) if before and before.id not in moving else earliest_ms


def _gap_end(project: Project, row: Segment, moving: Collection[int] = ()) -> int:
    latest_ms, after = _reach(project, row)[1], project.segments.after(row)
    return min(after.start_ms, latest_ms) if after and after.id not in moving else latest_ms


def _reach(project: Project, row: Segment) -> Span:
    """The finished part of the source that the row lies in. It covers the row, which fitting may have stretched."""
    spans, middle_ms = project.unfinished_spans, (row.start_ms + row.end_ms) // 2
    earliest_ms = max((min(end_ms, row.start_ms) for start_ms, end_ms in spans if start_ms < middle_ms), default=0)
    later = (max(start_ms, row.end_ms) for start_ms, end_ms in spans if end_ms > middle_ms)
    return earliest_ms, min((project.settings.source.duration_ms, *later))
