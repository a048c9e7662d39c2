"""Corrections that come back from a reviewer, compared three ways: as exported, as returned, and as the line is now.

Only what the reviewer changed is taken, so a stale file never undoes later work. Where both sides changed a line, the
correction is set aside. A comment is always taken, whatever becomes of the rest of its row.
"""

import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from core.messages import mark, tr
from core.model.approval import can_be_approved, with_approval
from core.model.change import Change, combined, with_rows
from core.model.edits import SegmentDraft
from core.model.limits import MAX_TEXT_LENGTH
from core.model.merge_and_split import with_comments
from core.model.plain_text import is_garbled, tidied
from core.model.project import Project
from core.model.segment import Author, Segment

Obstacle = Literal[
    "",
    "editedMeanwhile",
    "approvedMeanwhile",
    "emptied",
    "converted",
    "garbled",
    "misplaced",
    "noSpeaker",
    "tooLong",
    "removed",
]

_OBSTACLES: dict[Obstacle, str] = {
    "editedMeanwhile": mark("The line was edited here after the export."),
    "approvedMeanwhile": mark("The line was approved here after the export."),
    "emptied": mark("A cell was emptied."),
    "converted": mark("The spreadsheet turned a text into a date or an error."),
    "garbled": mark("The file was opened in the wrong encoding, which changed some letters."),
    "misplaced": mark("This is another line's text. Its column may have been sorted or shifted alone."),
    "noSpeaker": mark("The project has no such speaker. Add the speaker, and import the file again."),
    "tooLong": mark("The text is too long for one line."),
    "removed": mark("The line is no longer in the project."),
}
_OVERRULABLE = ("", "editedMeanwhile", "approvedMeanwhile", "emptied", "converted", "garbled", "misplaced")
_SAME_PLACE_MS = 2000
_FEWEST_MISPLACED = 3
"""Fewer moved texts than this are no accident: a reviewer may well swap two lines' texts on purpose."""


class Texts(NamedTuple):
    """What a reviewer may correct."""

    source: str
    target: str
    speaker: str


class Stamp(NamedTuple):
    """A line as it was exported: when it was spoken, its approval, and a checksum of each of its texts."""

    id: int
    at_ms: int
    approved: bool
    source: int
    target: int
    speaker: int
    spoken: int
    comment: int


@dataclass(frozen=True, slots=True)
class ReturnedLine:
    """One line of a reviewer's file. A field is None if the file doesn't have it."""

    stamp: Stamp
    source: str | None = None
    target: str | None = None
    speaker: str | None = None
    comment: str | None = None
    approved: bool | None = None
    remarks: tuple[str, ...] = ()
    """Comments from outside the comment's own cell, which can only add to it."""
    converted: frozenset[str] = frozenset()
    """The names of the texts that the spreadsheet has spoilt."""


@dataclass(frozen=True, slots=True)
class Correction:
    id: int
    before: Texts
    after: Texts
    approval: bool | None = None
    """Whether the line is now approved, or None if the reviewer left that as it was."""
    comments: tuple[str, ...] = ()
    replaced_comment: str | None = None
    """The comment that the reviewer rewrote or cleared, if it is still the line's."""
    obstacle: Obstacle = ""
    """Why the texts and the approval are set aside."""
    at_ms: int = 0
    was_approved: bool = False
    """Whether the line was approved when it was compared."""

    @property
    def can_be_taken(self) -> bool:
        """Whether there is more to it than a comment, and a person may take that, if need be despite the obstacle."""
        return (self.before != self.after or self.approval is not None) and self.obstacle in _OVERRULABLE

    @property
    def has_comments(self) -> bool:
        return bool(self.comments or self.replaced_comment)

    @property
    def changes_anything(self) -> bool:
        return self.before != self.after or self.approval is not None or self.has_comments

    def only_comments(self) -> "Correction":
        return replace(self, after=self.before, approval=None)


def obstacle_text(obstacle: Obstacle) -> str:
    return obstacle and tr(_OBSTACLES[obstacle])


def texts_of(project: Project, segment: Segment) -> Texts:
    return Texts(segment.source_text, segment.target_text, project.speakers[segment.speaker_id].name)


def checksum(text: str) -> int:
    return zlib.crc32(tidied(text).encode(errors="replace"))


def stamp_of(project: Project, segment: Segment) -> Stamp:
    texts = (*texts_of(project, segment), segment.spoken_text, segment.comment)
    return Stamp(segment.id, segment.spoken_start_ms, segment.approved, *map(checksum, texts))


def compared(project: Project, returned: Sequence[ReturnedLine]) -> list[Correction]:
    """The corrections that would change the project, in the order in which their lines were spoken."""
    misplaced = _misplaced(returned, "source") | _misplaced(returned, "target")
    found = (_compared(project, line, line.stamp.id in misplaced) for line in returned)
    return sorted(filter(None, found), key=lambda one: (one.at_ms, one.id))


def with_corrections(project: Project, corrections: Iterable[Correction], author: Author) -> tuple[Change, list[int]]:
    """The change that takes them whatever their obstacles, and the lines that were edited since they were compared."""
    draft, stale, approvals = SegmentDraft(project, author), [], {}
    comments: dict[int, str] = {}
    for one in corrections:
        segment = None if one.obstacle == "removed" else project.segments.get(one.id)
        if host := segment or _nearest(project, one.at_ms):
            kept = "" if segment and host.comment == one.replaced_comment else host.comment
            note = "" if segment else tr("On a line that is gone:") + " "
            comments[host.id] = with_comments(comments.get(host.id, kept), *(note + text for text in one.comments))
        if not one.can_be_taken:
            continue
        if not segment or texts_of(project, segment) != one.before or (segment.approved and not one.was_approved):
            stale.append(one.id)
            continue
        source, target, speaker = (new if new != old else None for old, new in zip(one.before, one.after, strict=True))
        if (source, target) != (None, None):
            draft.set_text(one.id, source, target, None)
        if speaker:
            draft.assign_speaker(one.id, speaker)
        if one.approval is not None:
            approvals[one.id] = one.approval
    for key, comment in comments.items():
        draft.set_comment(key, comment)
    change = draft.finish()
    after = change.apply(project).in_language(project.language)
    judged = filter(None, map(after.segments.get, approvals))
    signed = (with_approval(one, approvals[one.id] and can_be_approved(one)) for one in judged)
    return combined(project, [change, with_rows(after, signed)]), stale


def _misplaced(returned: Sequence[ReturnedLine], name: str) -> set[int]:
    """The lines whose new text is one that another line has lost, as after sorting or shifting one column."""
    sums = ((one.stamp, checksum(text)) for one in returned if (text := getattr(one, name)) is not None)
    edited = [(stamp, new) for stamp, new in sums if new != getattr(stamp, name)]
    lost = {getattr(stamp, name) for stamp, _ in edited} - {checksum("")}
    ids = {stamp.id for stamp, new in edited if new in lost}
    return ids if len(ids) >= _FEWEST_MISPLACED else set()


def _compared(project: Project, line: ReturnedLine, is_misplaced: bool) -> Correction | None:
    stamp, segment = line.stamp, _same_line(project, line.stamp)
    now = texts_of(project, segment) if segment else Texts("", "", "")
    edited = {
        name: text
        for name in Texts._fields
        if (text := getattr(line, name)) is not None and checksum(text) != getattr(stamp, name)
    }
    if "speaker" in edited:
        edited["speaker"] = _known_name(project, edited["speaker"]) or edited["speaker"]
    wanted = {name: text for name, text in edited.items() if tidied(text) != tidied(getattr(now, name))}
    approval = None if line.approved in (None, stamp.approved, segment and segment.approved) else line.approved
    comments, replaced = _comments(line, segment)
    if not (wanted or approval is not None or comments or replaced):
        return None
    after = now._replace(**wanted)
    obstacle: Obstacle = "" if segment else "removed"
    if segment and (wanted or approval is not None):
        obstacle = next(_obstacles(project, segment, line, after, set(edited), wanted), "")
    if is_misplaced and wanted and not obstacle:
        obstacle = "misplaced"
    was_approved = bool(segment and segment.approved)
    return Correction(stamp.id, now, after, approval, comments, replaced, obstacle, stamp.at_ms, was_approved)


def _obstacles(
    project: Project, segment: Segment, line: ReturnedLine, after: Texts, edited: set[str], wanted: dict[str, str]
) -> Iterator[Obstacle]:
    """The obstacles to a correction. Those that nobody can overrule come first."""
    if max(len(after.source), len(after.target)) > MAX_TEXT_LENGTH:
        yield "tooLong"
    if not project.speaker_named(after.speaker):
        yield "noSpeaker"
    then, now = line.stamp, stamp_of(project, segment)
    # A text that both sides changed in the same way is no conflict, and a renamed speaker is no edit of the line.
    watched = {"source", "target"} - edited | set(wanted) | ({"spoken"} if now.target == then.target else set())
    if any(getattr(then, name) != getattr(now, name) for name in watched):
        yield "editedMeanwhile"
    if wanted and now.approved and not then.approved:
        yield "approvedMeanwhile"
    if line.converted.intersection(wanted):
        yield "converted"
    if any(map(is_garbled, texts_of(project, segment), after)):
        yield "garbled"
    if not all(wanted.values()):
        yield "emptied"


def _comments(line: ReturnedLine, segment: Segment | None) -> tuple[tuple[str, ...], str | None]:
    """The comments that the line lacks, and its present one if they are to replace it."""
    present = segment.comment if segment else ""
    is_rewritten = line.comment is not None and checksum(line.comment) != line.stamp.comment
    comments = tuple(filter(None, (line.comment if is_rewritten else "", *line.remarks)))
    if is_rewritten and present and checksum(present) == line.stamp.comment:
        return comments, present
    return tuple(one for one in comments if with_comments(present, one) != present), None


def _same_line(project: Project, stamp: Stamp) -> Segment | None:
    """A new line may have been given the id of one that is gone."""
    segment = project.segments.get(stamp.id)
    if segment and abs(segment.spoken_start_ms - stamp.at_ms) > _SAME_PLACE_MS:
        return segment if checksum(segment.source_text) == stamp.source else None
    return segment


def _known_name(project: Project, name: str) -> str:
    alike = (one for one in project.speakers.values() if tidied(one.name).casefold() == name.casefold())
    return speaker.name if (speaker := project.speaker_named(name) or next(alike, None)) else ""


def _nearest(project: Project, at_ms: int) -> Segment | None:
    """The last line that starts by this time, or else the first."""
    position = bisect_right(project.dubs[project.language].rows.ordered, at_ms, key=lambda row: row.start_ms)
    return project.segments.at(max(0, position - 1)) if project.transcript else None
