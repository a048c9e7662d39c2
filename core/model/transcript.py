"""Turns timed lines, from a recogniser or a subtitle file, into a project's transcript, speakers and blank dubs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from core.messages import tr
from core.model.approval import outside_approved
from core.model.change import Change, change_to
from core.model.lyrics import is_sung
from core.model.project import Project, Speaker, Unfinished
from core.model.same_speakers import same_by_time
from core.model.segment import DubRow, DubRows, Line, Pause, Segment, SegmentId, Segments, SpeakerId
from core.model.windows import blank_rows, with_room


@dataclass(frozen=True, slots=True)
class TimedLine:
    start_ms: int
    end_ms: int
    source_text: str
    target_text: str = ""
    """A translation from a subtitle file, in the project's current language."""
    speaker: int = 0
    doubtful: bool = False
    language: str = ""
    pauses: tuple[Pause, ...] = ()
    doubts: tuple[tuple[int, int], ...] = ()
    keep_original: bool = False
    """In the current language. A song keeps its original sound in every language, whatever this says."""


def speaker_name(number: int) -> str:
    return tr("Speaker {number}", number=number)


def is_default_name(name: str) -> bool:
    """Whether it is a name such as "Speaker 2", in the interface's language or in English."""
    digits = "".join(filter(str.isdecimal, name))
    return bool(digits) and name in (speaker_name(int(digits)), f"Speaker {digits}")


def with_transcript(
    project: Project,
    timed: Sequence[TimedLine],
    language: str,
    names: Sequence[str] = (),
    pitches_hz: Sequence[float | None] = (),
    keep: Collection[SegmentId] = (),
    same: Mapping[int, SpeakerId] | None = None,
    unfinished: Unfinished | None = None,
) -> Change:
    """Replace the lines. Those in `keep`, or with an own take or an approval, win over any new line in their place.

    `same` tells which of the project's speakers a number stands for, so that their name and voices survive. Left out,
    that is whoever spoke at the same times. An `unfinished` transcript gets a speaker for each of `pitches_hz`.
    """
    if same is None:
        same = same_by_time(project.transcript.values(), ((one.start_ms, one.end_ms, one.speaker) for one in timed))
    numbers = {*(one.speaker for one in timed), *(range(len(pitches_hz)) if unfinished else ())}
    speakers = _speakers(project, sorted(numbers or {0}), names, pitches_hz, same)
    keep = {
        *keep,
        *(row.id for dub in project.dubs.values() for row in dub.rows.ordered if row.own_take or row.approved),
    }
    kept = Segments(project.transcript, DubRows(segment.row for segment in project.segments if segment.id in keep))
    free_ids = (SegmentId(number) for number in count(1) if number not in keep)
    # Whether a line is spoken or sung decides its row, and only its translation may tell.
    drafts = (
        Line(SegmentId(index), one.start_ms, one.end_ms, speakers[one.speaker].id, one.source_text or one.target_text)
        for index, one in enumerate(timed)
    )
    gone = [key for key in project.transcript if key not in keep]
    lines: dict[SegmentId, Line | None] = dict.fromkeys(gone)
    blank: dict[SegmentId, DubRow | None] = dict.fromkeys(gone)
    translated: dict[SegmentId, DubRow | None] = {}
    for row in blank_rows(drafts, project.settings.source.duration_ms):
        if has_room_for(project, kept, row):
            one, key = timed[row.id], next(free_ids)
            one = replace(one, language="") if one.language == language else one
            lines[key] = line_of(one, key, speakers[one.speaker].id)
            blank[key] = row = DubRow(key, *row[1:])
            if one.target_text or one.keep_original:
                translated[key] = row._replace(
                    target_text=one.target_text,
                    keep_original=row.keep_original or one.keep_original or is_sung(one.target_text),
                    translated_from=one.source_text if one.target_text else "",
                    author="person" if one.target_text else "",
                )
    still_speaking = {segment.speaker_id for segment in kept}
    table = {key: replace(one, heard_as=()) if key in still_speaking else None for key, one in project.speakers.items()}
    table |= {one.id: replace(one, heard_as=(number,) if unfinished else ()) for number, one in speakers.items()}
    return change_to(
        project,
        replace(project.settings, source_language=language, unfinished=unfinished),
        speakers=table,
        lines=lines,
        dubs={
            tag: replace(dub.settings, parts={key: part for key, part in dub.settings.parts.items() if table.get(key)})
            for tag, dub in project.dubs.items()
        },
        rows={
            tag: placed(dub.rows, blank | translated if tag == project.language else blank)
            for tag, dub in project.dubs.items()
        },
    )


def line_of(timed: TimedLine, key: SegmentId, speaker_id: SpeakerId) -> Line:
    heard = timed.source_text, timed.doubtful, timed.language, timed.pauses, timed.doubts
    return Line(key, timed.start_ms, max(timed.end_ms, timed.start_ms + 1), speaker_id, *heard)


def has_room_for(project: Project, kept: Segments, row: DubRow) -> bool:
    """Whether a new line's time is free of the `kept` lines and, in every language, of approved ones."""
    is_taken = any(_takes_place_of(one, row) for one in kept.between(row.start_ms, row.end_ms))
    return not is_taken and all(outside_approved(dub.rows, row) for dub in project.dubs.values())


def placed(rows: DubRows, new: Mapping[SegmentId, DubRow | None]) -> dict[SegmentId, DubRow | None]:
    """The new rows, and the neighbours that give up time to them. An approved one gives up none."""
    return with_room(rows, {key: row and outside_approved(rows, row) for key, row in new.items()})


def _takes_place_of(kept: Segment, new: DubRow) -> bool:
    """A window that was only stretched into the edge of a new line gives that time up instead."""

    def shared_ms(start_ms: int, end_ms: int) -> int:
        return min(end_ms, new.end_ms) - max(start_ms, new.start_ms)

    spans = (kept.start_ms, kept.end_ms), (kept.spoken_start_ms, kept.spoken_end_ms)
    return any(3 * shared_ms(*span) >= min(span[1] - span[0], new.end_ms - new.start_ms) for span in spans)


def _speakers(
    project: Project,
    numbers: list[int],
    names: Sequence[str],
    pitches_hz: Sequence[float | None],
    same: Mapping[int, SpeakerId],
) -> dict[int, Speaker]:
    """The project's speaker for each of the transcript's numbers. A first transcript takes the speakers in order."""
    speaking = {line.speaker_id for line in project.transcript.values()}
    free_names = (name for number in count(1) if not project.speaker_named(name := speaker_name(number)))
    added = (Speaker(SpeakerId(key), next(free_names)) for key in count(max(project.speakers) + 1))
    spare = chain((one for one in project.speakers.values() if not speaking), added)
    named, pitched = dict(enumerate(names)), dict(enumerate(pitches_hz))
    found = {number: project.speakers[same[number]] if number in same else next(spare) for number in numbers}
    return {
        number: replace(one, name=named.get(number, one.name), pitch_hz=pitched.get(number, one.pitch_hz))
        for number, one in found.items()
    }
