"""A first transcript arrives in portions: stretches of the source whose lines join the project together.

`with_portion` takes any state of an unfinished project to a sound one. So the history can give a portion to all of its
states, as if the lines had always been there, and undo and redo pass through nothing but people's own edits.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from core.model.change import Change, change_to, combined
from core.model.project import Project, ProjectSettings, Speaker
from core.model.segment import DubRow, DubRows, Line, SegmentId, SpeakerId
from core.model.spans import Span, merged, without
from core.model.transcript import TimedLine, has_room_for, line_of, placed
from core.model.windows import blank_rows


@dataclass(frozen=True, slots=True)
class Portion:
    span: Span
    lines: Sequence[TimedLine]
    language: str
    rows: Mapping[int, DubRow]
    """The lines' rows in that language, by their index in `lines`. Every other language gets blank ones."""


def numbered(project: Project, lines: Sequence[TimedLine], keys: Iterable[int]) -> dict[SegmentId, Line]:
    """The lines with these ids. Each goes to the speaker who now stands for the voice that was heard."""
    speakers = {number: one.id for one in project.speakers.values() for number in one.heard_as}
    ids, first_speaker = map(SegmentId, keys), min(project.speakers)
    return {
        key: line_of(one, key, speakers.get(one.speaker, first_speaker)) for one, key in zip(lines, ids, strict=False)
    }


def with_portion(project: Project, portion: Portion, first_id: int) -> Change:
    """Add the portion's lines, except where somebody has put a line of their own."""
    if not project.settings.unfinished:
        return Change()
    lines = numbered(project, portion.lines, count(first_id))
    spoken = blank_rows(lines.values(), project.settings.source.duration_ms)
    blank = {row.id: row for row in spoken if has_room_for(project, project.segments, row)}
    lines = {key: lines[key] for key in blank}
    rows = {}
    for language, dub in project.dubs.items():
        dubbed = portion.rows if language == portion.language else {}
        wanted = {key: _beside(dub.rows, dubbed.get(key - first_id, row), row) for key, row in blank.items()}
        rows[language] = placed(dub.rows, wanted)
    return _leaving(
        project, change_to(project, lines=lines, rows=rows), without(project.unfinished_spans, [portion.span])
    )


def with_source(project: Project, settings: ProjectSettings) -> Change:
    """Take settings that name another source. What is left to transcribe then ends where that source does."""
    old_ms, new_ms = project.settings.source.duration_ms, settings.source.duration_ms
    left = without(merged([*project.unfinished_spans, (old_ms, new_ms)]), [(new_ms, max(old_ms, new_ms))])
    return _leaving(project, change_to(project, settings), left)


def _leaving(project: Project, change: Change, left: Sequence[Span]) -> Change:
    """The change, after which only these spans are left of an unfinished transcript."""
    after = change.apply(project)
    if not (unfinished := after.settings.unfinished):
        return change
    if left:
        settings = replace(after.settings, unfinished=replace(unfinished, spans=tuple(left)))
        return combined(project, [change, change_to(after, settings)])
    speakers = _at_the_end(after, {line.speaker_id for line in after.transcript.values()})
    dubs = {
        tag: replace(dub.settings, parts={key: part for key, part in dub.settings.parts.items() if speakers.get(key)})
        for tag, dub in after.dubs.items()
    }
    settings = replace(after.settings, unfinished=None)
    return combined(project, [change, change_to(after, settings, speakers=speakers, dubs=dubs)])


def _beside(rows: DubRows, wanted: DubRow, spoken: DubRow) -> DubRow:
    """The row, stretched beyond the time in which it was spoken only as far as the rows already there allow."""
    start_ms, end_ms = wanted.start_ms, wanted.end_ms
    for other in rows.between(start_ms, end_ms):
        if other.start_ms < spoken.start_ms:
            start_ms = max(start_ms, min(other.end_ms, spoken.start_ms))
        else:
            end_ms = min(end_ms, max(other.start_ms, spoken.end_ms))
    if start_ms >= end_ms:
        start_ms, end_ms = spoken.start_ms, spoken.end_ms
    return wanted._replace(id=spoken.id, start_ms=start_ms, end_ms=end_ms)


def _at_the_end(project: Project, speaking: set[SpeakerId]) -> dict[SpeakerId, Speaker | None]:
    """The speakers of a finished transcript. A voice that was heard but got no line is nobody."""
    return {
        key: None if one.heard_as and speaking and key not in speaking else replace(one, heard_as=())
        for key, one in project.speakers.items()
    }
