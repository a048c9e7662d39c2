"""Approval: a person's sign-off on one line in one language.

No job changes an approved line, and any other change to the line withdraws its approval. The history applies
`keeping_voices` and `respecting_approvals` as it saves an entry, so no command or stage has to remember either rule.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from core.model.change import Change, change_to
from core.model.delivery import Recording
from core.model.glossary import respeller
from core.model.history import Actor
from core.model.project import Project
from core.model.review import text_to_speak, translation_problem
from core.model.segment import DubRow, DubRows, Line, Segment, SegmentId, SpeakerId

_substance = attrgetter("source_text", "speaker_id", "spoken_start_ms", "spoken_end_ms")
"""The parts of the transcript that every language's approval covers."""
_sound = attrgetter("voice", "speed", "pitch_shift")

RecordingOf = Callable[[Segment], Recording | None]


def can_be_approved(segment: Segment) -> bool:
    """A line that still lacks a translation can't be, since no job could ever give it one."""
    return translation_problem(segment) in (None, "outdated")


def with_approval(segment: Segment, approved: bool) -> Segment:
    """Approving an outdated translation also confirms it."""
    if approved and segment.has_words:
        segment = segment._replace(translated_from=segment.source_text)
    return segment._replace(approved=approved)


def approved_ids(project: Project) -> set[SegmentId]:
    """The lines that are approved in any language."""
    return {row.id for dub in project.dubs.values() for row in dub.rows.ordered if row.approved}


def approved_voices(project: Project, recording_of: RecordingOf) -> set[SpeakerId]:
    """The speakers in whose voice an approved line is recorded, in the language that `project` is seen in."""
    rows = (row for row in project.dubs[project.language].rows.ordered if row.approved and not row.own_take)
    approved = (Segment.of(project.transcript[row.id], row) for row in rows)
    return {one.speaker_id for one in approved if recording_of(one)}


def keeping_voices(project: Project, change: Change, recordings: Callable[[Project], RecordingOf]) -> Change:
    """A job's change, without what it would do to the voices in which approved lines are recorded."""
    dubs = dict(change.dubs)
    for language, (old, new) in change.dubs.items():
        if old and new and (recast := {key for key in new.parts if _sound(old.part(key)) != _sound(new.part(key))}):
            seen = project.in_language(language)
            kept = {key: old.part(key) for key in recast & approved_voices(seen, recordings(seen))}
            dubs[language] = old, replace(new, parts=new.parts | kept)
    return replace(change, dubs={language: (old, new) for language, (old, new) in dubs.items() if old != new})


def outside_approved(rows: DubRows, new: DubRow) -> DubRow | None:
    """A new row with the longest part of its window that no approved row has, or None if they have all of it."""
    taken = ((row.start_ms, row.end_ms) for row in rows.between(new.start_ms, new.end_ms) if row.approved)
    edges = [new.start_ms, *chain.from_iterable(taken), new.end_ms]
    start_ms, end_ms = max(zip(edges[::2], edges[1::2], strict=True), key=lambda span: span[1] - span[0])
    return new._replace(start_ms=start_ms, end_ms=end_ms) if start_ms < end_ms else None


def respecting_approvals(project: Project, change: Change, actor: Actor) -> Change:
    return sparing_approved(project, change) if actor.kind == "job" else _withdrawing(project, change)


def sparing_approved(project: Project, change: Change) -> Change:
    """The change without what it would do to approved lines. It must not move other lines into their windows."""
    locked = {row.id for _, row in _approved_rows(project, _reworked(change))}
    rows = {
        language: {
            key: (old, new) for key, (old, new) in pairs.items() if key not in locked and not (old and old.approved)
        }
        for language, pairs in change.rows.items()
    }
    lines = {key: pair for key, pair in change.lines.items() if key not in locked}
    speaking = {project.transcript[key].speaker_id for key in locked}
    speakers = {key: (old, new) for key, (old, new) in change.speakers.items() if new or key not in speaking}
    return replace(
        change, speakers=speakers, lines=lines, rows={language: pairs for language, pairs in rows.items() if pairs}
    )


def withdrawn_ids(project: Project, change: Change) -> list[SegmentId]:
    """The lines that lose an approval, in any language, if a person or an assistant makes the change."""
    pairs = (pair for rows in _withdrawing(project, change).rows.values() for pair in rows.values())
    return sorted({old.id for old, new in pairs if old and new and old.approved and not new.approved})


def _withdrawing(project: Project, change: Change) -> Change:
    edited = [
        (language, old)
        for language, pairs in change.rows.items()
        for old, new in pairs.values()
        if old and new and old.approved and new._replace(comment=old.comment) != old
    ]
    rows = dict(change.rows)
    withdrawn: dict[str, dict[SegmentId, DubRow | None]] = {}
    for language, old in (*edited, *_approved_rows(project, _reworked(change)), *_respelled(project, change)):
        if new := rows.get(language, {}).get(old.id, (old, old))[1]:
            withdrawn.setdefault(language, {})[old.id] = new._replace(approved=False)
    for language, pairs in change_to(project, rows=withdrawn).rows.items():
        rows[language] = rows.get(language, {}) | pairs
    return replace(change, rows=rows) if withdrawn else change


def _reworked(change: Change) -> list[Line]:
    """The lines that are deleted, or that change in a way that matters to every language."""
    return [old for old, new in change.lines.values() if old and not (new and _substance(old) == _substance(new))]


def _respelled(project: Project, change: Change) -> Iterable[tuple[str, DubRow]]:
    """The approved rows that a change to a glossary's pronunciations would have a voice read differently."""
    for language, (old, new) in change.dubs.items():
        if old and new and old.glossary != new.glossary:
            before, after = respeller(old.glossary), respeller(new.glossary)
            for row in (row for row in project.dubs[language].rows.ordered if row.approved):
                segment = Segment.of(project.transcript[row.id], row)
                if text_to_speak(segment, before) != text_to_speak(segment, after):
                    yield language, row


def _approved_rows(project: Project, lines: list[Line]) -> Iterable[tuple[str, DubRow]]:
    for language, dub in project.dubs.items():
        yield from ((language, row) for line in lines if (row := dub.rows.get(line.id)) and row.approved)
