"""Edits to segments. A batch is all or nothing, and whatever it leaves has positive windows that never overlap.

A batch is written in one language. What it does to the transcript, every other dub follows in the same change.
Windows are checked when the batch ends, so one operation may take the room that a later one frees. A refusal names
the operation and its rule, and never repeats the caller's text.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from core.errors import DubroomError, invalid
from core.messages import tr
from core.model.captions.moved_breaks import same_words
from core.model.change import Change, change_to
from core.model.limits import MAX_TEXT_LENGTH, MIN_NEW_WINDOW_MS, MIN_SHRUNK_WINDOW_MS, MIN_SPEED, MIN_TRIMMED_WINDOW_MS
from core.model.merge_and_split import halves, merged, nearest_break, respoken
from core.model.own_takes import TakeCutter, with_divided_take, with_joined_takes, with_take
from core.model.project import Project
from core.model.review import translation_problem
from core.model.segment import Author, DubRow, DubRows, Line, Segment, SegmentId, SpeakerId
from core.model.windows import with_room

_TEXTS = ("source_text", "target_text", "spoken_text")
_WINDOW = ("start_ms", "end_ms")
_EVERYTHING = (*_TEXTS, *_WINDOW, "speaker_id", "take", "keep_original", "speed", "gain_db", "own_take")


class SegmentDraft:
    def __init__(self, project: Project, author: Author = "person", cutter: TakeCutter | None = None) -> None:
        """Without a `cutter`, as in a preview, a line that is split or merged keeps one take as it is."""
        self.operation = 0
        """The index of the operation being applied."""
        self._project = project
        self._author = author
        self._cutter = cutter
        self._segments: dict[SegmentId, Segment | None] = {}
        self._other_rows: dict[str, dict[SegmentId, DubRow | None]] = {
            language: {} for language in project.dubs if language != project.language
        }
        self._writers: dict[tuple[SegmentId, str], int] = {}
        self._confirmed: set[SegmentId] = set()
        self._recorded: set[SegmentId] = set()
        self._last_id = 0

    def set_text(self, segment_id: int, source: str | None, target: str | None, spoken: str | None) -> None:
        segment = self._segment(segment_id)
        texts = {name: text for name, text in zip(_TEXTS, (source, target, spoken), strict=True) if text is not None}
        if not texts:
            raise self.refusal("targetText", "required", tr("Give sourceText, targetText or spokenText."))
        values: dict[str, Any] = dict(texts)
        if source is not None:
            values |= {"doubtful": False, "doubts": ()}
        if target not in (None, segment.target_text) and (segment.id, "spoken_text") not in self._writers:
            values.setdefault("spoken_text", "")  # Otherwise the voice would go on saying the old words.
        edited = segment._replace(**values)
        if (edited.target_text, edited.spoken_text) != (segment.target_text, segment.spoken_text):
            edited = edited._replace(author=self._author if edited.has_words else "")
        if target is not None or (spoken is not None and not edited.target_text.strip()):
            self._confirmed.add(segment.id)
        self._write(edited, *texts)

    def replace_words(self, segment_id: int, source: str | None, target: str | None) -> None:
        """Set texts that nobody has read, as find and replace does. A translation that was outdated stays so."""
        segment = self._segment(segment_id)
        self.set_text(segment_id, source, target, None)
        if translation_problem(segment) == "outdated":
            self._confirmed.discard(segment.id)

    def confirm(self, segment_id: int) -> None:
        """The translation is right for the source text as the batch leaves it."""
        self._write(segment := self._segment(segment_id, "ids"))
        self._confirmed.add(segment.id)

    def set_caption_breaks(self, segment_id: int, source: str | None, target: str | None) -> None:
        """An empty text makes the breaks automatic again."""
        segment = self._segment(segment_id)
        if source is None and target is None:
            raise self.refusal("targetBreaks", "required", tr("Give targetBreaks or sourceBreaks."))
        message = tr("The breaks must hold the line's words unchanged. Change the text with set_text.")
        if source and not same_words(source, segment.source_text):
            raise self.refusal("sourceBreaks", "sameWords", message)
        if target and not same_words(target, segment.target_text):
            raise self.refusal("targetBreaks", "sameWords", message)
        given: dict[str, Any] = {"source_breaks": source, "target_breaks": target}
        given = {name: text for name, text in given.items() if text is not None}
        self._write(segment._replace(**given), *given)

    def set_comment(self, segment_id: int, comment: str) -> None:
        self._write(self._segment(segment_id)._replace(comment=comment.strip()), "comment")

    def assign_speaker(self, segment_id: int, name: str) -> None:
        self._write(self._segment(segment_id)._replace(speaker_id=self._speaker(name)), "speaker_id")

    def new_take(self, segment_id: int) -> None:
        segment = self._segment(segment_id)
        if segment.own_take:
            message = tr("Line {id} has an own take. Remove that to have its voice read it.", id=self._name(segment))
            raise self.refusal("id", "ownTake", message)
        self._write(segment._replace(take=segment.take + 1), "take")

    def set_own_take(self, segment_id: int, address: str) -> None:
        """The take says the words that the batch leaves. An empty address gives the line its voice back."""
        segment = self._segment(segment_id)
        if address:
            self._recorded.add(segment.id)
        if address or segment.own_take:
            segment = segment._replace(slowest=1.0, keep_original=segment.keep_original and not address)
        self._write(with_take(segment, address), "own_take")

    def confirm_own_take(self, segment_id: int) -> None:
        """The take is right for the words that the batch leaves."""
        if not (segment := self._segment(segment_id)).own_take:
            raise self.refusal("id", "missingTake", tr("Line {id} has no own take.", id=self._name(segment)))
        self._write(segment)
        self._recorded.add(segment.id)

    def keep_original(self, segment_id: int, keep: bool) -> None:
        self._write(self._segment(segment_id)._replace(keep_original=keep), "keep_original")

    def set_delivery(self, segment_id: int, speed: float | None, gain_db: float | None) -> None:
        """A speed of 0 gives the line back its automatic one."""
        given = {name: value for name, value in (("speed", speed), ("gain_db", gain_db)) if value is not None}
        if not given:
            raise self.refusal("speed", "required", tr("Give speed or volumeDb."))
        if speed and speed < MIN_SPEED:
            message = tr("A line's speed is at least {minimum}, or 0 for automatic.", minimum=MIN_SPEED)
            raise self.refusal("speed", "minimum", message)
        segment = self._segment(segment_id)
        speed = segment.speed if speed is None else speed or None
        self._write(segment._replace(speed=speed, gain_db=given.get("gain_db", segment.gain_db)), *given)

    def retime(self, segment_id: int, start_ms: int, end_ms: int, spoken: bool) -> None:
        segment = self._segment(segment_id)
        minimum_ms = MIN_TRIMMED_WINDOW_MS if self._author == "person" else MIN_SHRUNK_WINDOW_MS
        self._check_window(start_ms, end_ms, "endMs")
        if end_ms - start_ms < min(minimum_ms, segment.window_ms):
            message = tr("A window can't shrink below {minimum} ms. Make it longer.", minimum=minimum_ms)
            raise self.refusal("endMs", "minimumDuration", message, minimum=minimum_ms)
        if spoken and (start_ms, end_ms) != (segment.spoken_start_ms, segment.spoken_end_ms):
            for rows, (other,) in self._elsewhere(segment):
                rows[segment.id] = other.row._replace(start_ms=start_ms, end_ms=end_ms, overlap_ms=0)
            segment = respoken(segment, start_ms, end_ms)._replace(overlap_ms=0)
        # A line that talks over the next goes on doing so, unless its window is made to end sooner.
        overlap_ms = max(0, segment.end_ms + segment.overlap_ms - end_ms) if end_ms >= segment.end_ms else 0
        self._write(segment._replace(start_ms=start_ms, end_ms=end_ms, overlap_ms=overlap_ms), *_WINDOW)

    def move(self, segment_id: int, delta_ms: int | None, start_ms: int | None, ripple: bool, spoken: bool) -> None:
        first = self._segment(segment_id)
        if delta_ms is None and start_ms is not None:
            delta_ms = start_ms - first.start_ms
        elif delta_ms is None or start_ms is not None:
            raise self.refusal("deltaMs", "exactlyOne", tr("Give either deltaMs or startMs."))
        moved = [first]
        if ripple:
            rows = self._rows()
            moved = [self._segment(row.id) for row in rows.ordered[rows.position(first) :]]
        for segment in moved:
            start, end = segment.start_ms + delta_ms, segment.end_ms + delta_ms
            self._check_window(start, end, "deltaMs" if start_ms is None else "startMs")
            if spoken:
                self._shift_elsewhere(segment, delta_ms)
                last_ms = max(segment.spoken_end_ms, segment.spoken_start_ms + 1)
                shift_ms = min(delta_ms, max(0, self._project.settings.source.duration_ms - last_ms))
                spoken_start = max(0, segment.spoken_start_ms + shift_ms)
                spoken_end = max(spoken_start + 1, segment.spoken_end_ms + shift_ms)
                segment = respoken(segment, spoken_start, spoken_end, shift_ms)
            self._write(segment._replace(start_ms=start, end_ms=end), *_WINDOW)

    def add(self, start_ms: int, end_ms: int, speaker: str | None, source: str, target: str) -> None:
        self._check_window(start_ms, end_ms, "endMs")
        if end_ms - start_ms < MIN_NEW_WINDOW_MS:
            message = tr("A new line needs at least {minimum} ms. Make it longer.", minimum=MIN_NEW_WINDOW_MS)
            raise self.refusal("endMs", "minimumDuration", message, minimum=MIN_NEW_WINDOW_MS)
        speaker_id = next(iter(self._project.speakers)) if speaker is None else self._speaker(speaker)
        line = Line(self._new_id(), start_ms, end_ms, speaker_id, source)
        blank = DubRow(line.id, start_ms, end_ms)
        for rows in self._other_rows.values():
            rows[line.id] = blank
        row = blank._replace(target_text=target, author=self._author if target.strip() else "")
        self._confirmed.add(line.id)
        self._write(Segment.of(line, row), *_WINDOW)

    def delete(self, segment_id: int) -> None:
        segment = self._segment(segment_id)
        self._write(segment, *_EVERYTHING)
        self._segments[segment.id] = None
        for rows in self._other_rows.values():
            rows[segment.id] = None

    def merge(self, segment_ids: list[int]) -> None:
        own_rows = self._rows()
        parts = sorted((self._segment(segment_id, "ids") for segment_id in segment_ids), key=own_rows.position)
        if any(later != earlier + 1 for earlier, later in pairwise(map(own_rows.position, parts))):
            raise self.refusal("ids", "adjacent", tr("Only different lines that follow each other can be merged."))
        if any(parts[0].start_ms < start_ms < parts[-1].start_ms for start_ms, _ in self._project.unfinished_spans):
            message = tr("The lines between these are not transcribed yet. Merge them once that part is ready.")
            raise self.refusal("ids", "adjacent", message)
        whole = self._merged([self._vouched(part) for part in parts])
        for rows, others in self._elsewhere(*parts):
            rows[whole.id] = self._merged(others).row
        self._confirmed.discard(whole.id)
        self._recorded.discard(whole.id)
        self._write(whole, *_TEXTS, *_WINDOW)
        for part in parts[1:]:
            self.delete(part.id)

    def split(self, segment_id: int, at_ms: int, source_index: int | None, target_index: int | None) -> None:
        segment = self._vouched(self._segment(segment_id))
        minimum, maximum = segment.start_ms + MIN_NEW_WINDOW_MS, segment.end_ms - MIN_NEW_WINDOW_MS
        if not minimum <= at_ms <= maximum:
            message = tr("Split at least {margin} ms inside the line's window.", margin=MIN_NEW_WINDOW_MS)
            raise self.refusal("atMs", "range", message, minimum=minimum, maximum=maximum)
        portion = (at_ms - segment.start_ms) / segment.window_ms
        spoken_at_ms = _inside(at_ms, portion, segment.spoken_start_ms, segment.spoken_end_ms)
        source_index = self._index(segment.source_text, source_index, portion, "sourceIndex")
        target_index = self._index(segment.target_text, target_index, portion, "targetIndex")
        tail_id = self._new_id()
        share = source_index / len(segment.source_text) if segment.source_text else portion
        for rows, (other,) in self._elsewhere(segment):
            other = other if other.window_ms > 1 else other._replace(start_ms=segment.start_ms, end_ms=segment.end_ms)
            other_at_ms = max(_inside(at_ms, portion, other.start_ms, other.end_ms), other.start_ms + 1)
            indexes = source_index, nearest_break(other.target_text, share)
            parts = halves(other, tail_id, other_at_ms, spoken_at_ms, indexes)
            rows |= {half.id: half.row for half in with_divided_take(other, *parts, self._cutter)}
        parts = halves(segment, tail_id, at_ms, spoken_at_ms, (source_index, target_index))
        head, tail = with_divided_take(segment, *parts, self._cutter)
        self._recorded.discard(segment.id)
        self._write(head, *_TEXTS, *_WINDOW)
        self._write(tail, *_WINDOW)

    def finish(self) -> Change:
        self._check_overlaps()
        project = self._project
        segments = {key: segment and self._vouched(segment) for key, segment in self._segments.items()}
        rows = {language: with_room(project.dubs[language].rows, own) for language, own in self._other_rows.items()}
        return change_to(
            project,
            lines={key: segment.line if segment else None for key, segment in segments.items()},
            rows={project.language: {key: one.row if one else None for key, one in segments.items()}, **rows},
        )

    def refusal(self, field: str, rule: str, message: str, **limits: int) -> DubroomError:
        return invalid(field, message, rule=rule, operationIndex=self.operation, **limits)

    def _vouched(self, segment: Segment) -> Segment:
        """A translation or a take that this batch gives or confirms is one of the text that the batch leaves."""
        if segment.id in self._recorded:
            segment = with_take(segment, segment.own_take)
        if segment.id not in self._confirmed or (segment.author == "engine" and not segment.has_words):
            return segment
        return segment._replace(translated_from=segment.source_text if segment.has_words else "")

    def _rows(self) -> DubRows:
        edited = {key: segment.row if segment else None for key, segment in self._segments.items()}
        return self._project.dubs[self._project.language].rows.changed(edited)

    def _elsewhere(self, *segments: Segment) -> Iterator[tuple[dict[SegmentId, DubRow | None], list[Segment]]]:
        """For each other language, its edited rows, and these segments as they stand in that language."""
        for language, edited in self._other_rows.items():
            saved = self._project.dubs[language].rows
            rows = ((segment.line, edited.get(segment.id) or saved.get(segment.id)) for segment in segments)
            yield edited, [Segment.of(line, row) for line, row in rows if row]

    def _shift_elsewhere(self, segment: Segment, delta_ms: int) -> None:
        duration_ms = self._project.settings.source.duration_ms
        for rows, (other,) in self._elsewhere(segment):
            start_ms = max(0, min(other.start_ms + delta_ms, duration_ms - other.window_ms))
            rows[segment.id] = other.row._replace(start_ms=start_ms, end_ms=start_ms + other.window_ms)

    def _check_overlaps(self) -> None:
        timed = [one for one in self._segments.values() if one and (one.id, "start_ms") in self._writers]
        rows = self._rows() if timed else DubRows()
        for segment in timed:
            position = rows.position(segment)
            for other in rows.ordered[max(0, position - 1) : position + 2]:
                if other.id != segment.id and other.start_ms < segment.end_ms and segment.start_ms < other.end_ms:
                    self.operation = max(self._writers.get((key, "start_ms"), 0) for key in (segment.id, other.id))
                    message = tr(
                        "Lines {first} and {second} would overlap. Use a gap, or make room first.",
                        first=self._name(segment),
                        second=self._name(other),
                    )
                    raise self.refusal("startMs", "overlap", message)

    def _merged(self, parts: list[Segment]) -> Segment:
        segment = merged(parts)
        if max(len(getattr(segment, name)) for name in _TEXTS) > MAX_TEXT_LENGTH:
            message = tr("A line holds at most {maximum} characters. Merge fewer lines.", maximum=MAX_TEXT_LENGTH)
            raise self.refusal("ids", "maximumLength", message, maximum=MAX_TEXT_LENGTH)
        if whole := with_joined_takes(segment, parts, self._cutter):
            return whole
        message = tr(
            "These lines' own takes can't be joined, because one is missing or they are too long together. Replace or "
            "remove it first, in whichever language has it."
        )
        raise self.refusal("ids", "ownTake", message)

    def _segment(self, segment_id: int, field: str = "id") -> Segment:
        key = SegmentId(segment_id)
        segment = self._segments.get(key, self._project.segments.get(key))
        if segment is None and key in self._segments:
            raise self._conflict(key)
        if segment is None:
            message = tr("There is no line {id}. Read the lines again.", id=segment_id)
            raise self.refusal(field, "missingRow", tr("That line is gone.") if self._author == "person" else message)
        return segment

    def _name(self, row: DubRow | Segment) -> int:
        """A refusal gives an assistant the line's id, and a person the number that the table shows."""
        if self._author != "person":
            return row.id
        segments = self._project.segments
        return segments.number(row.id) or self._rows().position(row) + 1

    def _speaker(self, name: str) -> SpeakerId:
        if speaker := self._project.speaker_named(name):
            return speaker.id
        raise self.refusal("speakerName", "missingSpeaker", tr("No speaker has that name. Add the speaker first."))

    def _new_id(self) -> SegmentId:
        self._last_id = (self._last_id or max(self._project.transcript, default=0)) + 1
        return SegmentId(self._last_id)

    def _write(self, segment: Segment, *fields: str) -> None:
        for name in fields:
            if self._writers.setdefault((segment.id, name), self.operation) != self.operation:
                raise self._conflict(segment.id)
        self._segments[segment.id] = segment

    def _conflict(self, segment_id: SegmentId) -> DubroomError:
        message = tr("An earlier operation already changes this part of line {id}. Use two batches.", id=segment_id)
        return self.refusal("id", "conflictingWrite", message)

    def _check_window(self, start_ms: int, end_ms: int, field: str) -> None:
        duration_ms = self._project.settings.source.duration_ms
        if end_ms <= start_ms:
            raise self.refusal(field, "order", tr("A line must end after it starts."), minimum=start_ms + 1)
        if start_ms < 0 or end_ms > duration_ms:
            message = tr("A line must lie within the video, from 0 to {maximum} ms.", maximum=duration_ms)
            raise self.refusal(field, "range", message, minimum=0, maximum=duration_ms)

    def _index(self, text: str, index: int | None, portion: float, field: str) -> int:
        if index is not None and index > len(text):
            message = tr("{field} is past the text's end, which is at {maximum}.", field=field, maximum=len(text))
            raise self.refusal(field, "range", message, minimum=0, maximum=len(text))
        return nearest_break(text, portion) if index is None else index


def _inside(at_ms: int, portion: float, start_ms: int, end_ms: int) -> int:
    """`at_ms` if it lies inside the span, and otherwise the time at that portion of the span, before its end."""
    if start_ms < at_ms < end_ms:
        return at_ms
    return max(start_ms, min(start_ms + round((end_ms - start_ms) * portion), end_ms - 1))
