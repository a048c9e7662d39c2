"""Turns timed lines, from a recogniser or a subtitle file, into a project's segments and speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from core.messages import tr
from core.model.change import Change, change_to
from core.model.project import Project, Speaker
from core.model.segment import Segment, SegmentId, Segments, SpeakerId
from core.model.speech import speakable

_OWN_START_MS = 500
"""A line that starts sooner than this after the one it overlaps is spoken with it, so they share the time."""


@dataclass(frozen=True, slots=True)
class TimedLine:
    start_ms: int
    end_ms: int
    source_text: str
    target_text: str = ""
    speaker: int = 0
    doubtful: bool = False
    language: str = ""


def speaker_name(number: int) -> str:
    return tr("Speaker {number}", number=number)


def with_transcript(
    project: Project,
    lines: Sequence[TimedLine],
    language: str,
    names: Sequence[str] = (),
    pitches_hz: Sequence[float | None] = (),
    keep: Sequence[Segment] = (),
) -> Change:
    """Replace every segment but those in `keep`, which win over any new line that they meet.

    Speakers are matched in order, so that the names and voices that a person chose survive a new transcript.
    """
    speakers = _speakers(project, sorted({line.speaker for line in lines} or {0}), names, pitches_hz)
    kept = Segments(keep)
    free_ids = (SegmentId(number) for number in count(1) if not kept.get(number))
    rows: dict[SegmentId, Segment | None] = {old.id: kept.get(old.id) for old in project.segments}
    for line, (start_ms, end_ms) in zip(lines, _windows(lines, project.settings.source.duration_ms), strict=True):
        if not kept.between(start_ms, end_ms):
            segment_id = next(free_ids)
            rows[segment_id] = Segment(
                segment_id,
                start_ms,
                end_ms,
                line.start_ms,
                max(line.end_ms, line.start_ms + 1),
                speakers[line.speaker].id,
                line.source_text,
                line.target_text,
                doubtful=line.doubtful,
                language="" if line.language == language else line.language,
            )
    still_speaking = {segment.speaker_id for segment in keep}
    table = {key: speaker if key in still_speaking else None for key, speaker in project.speakers.items()}
    table |= {speaker.id: speaker for speaker in speakers.values()}
    return change_to(project, replace(project.settings, source_language=language), table, rows)


def _speakers(
    project: Project, numbers: list[int], names: Sequence[str], pitches_hz: Sequence[float | None]
) -> dict[int, Speaker]:
    """The project's speaker for each of the transcript's numbers."""
    free_names = (name for number in count(1) if not project.speaker_named(name := speaker_name(number)))
    added = (Speaker(SpeakerId(key), next(free_names)) for key in count(max(project.speakers) + 1))
    named, pitched = dict(enumerate(names)), dict(enumerate(pitches_hz))
    return {
        number: replace(one, name=named.get(number, one.name), pitch_hz=pitched.get(number, one.pitch_hz))
        for number, one in zip(numbers, chain(project.speakers.values(), added), strict=False)
    }


def _windows(lines: Sequence[TimedLine], duration_ms: int) -> list[tuple[int, int]]:
    """Subtitles may overlap, and windows may not. Speech takes the time from cues such as "(music)"."""
    spoken = [bool(speakable(line.source_text or line.target_text)) for line in lines]
    windows: list[tuple[int, int]] = []
    for index, line in enumerate(lines):
        start_ms, end_ms = line.start_ms, min(line.end_ms, duration_ms)
        if windows and start_ms < windows[-1][1]:
            before_start_ms, before_end_ms = windows[-1]
            if spoken[index - 1] and not spoken[index]:
                next_start_ms = lines[index + 1].start_ms if index + 1 < len(lines) else duration_ms
                start_ms = min(before_end_ms, next_start_ms - 1)
            elif spoken[index - 1] and start_ms - before_start_ms < _OWN_START_MS:
                start_ms = (before_start_ms + max(before_end_ms, end_ms)) // 2
            start_ms = max(start_ms, before_start_ms + 1)
            end_ms = max(end_ms, before_end_ms)
            windows[-1] = before_start_ms, min(before_end_ms, start_ms)
        windows.append((start_ms, max(end_ms, start_ms + 1)))
    return windows
