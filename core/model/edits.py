"""Edits to segments. A batch is all or nothing, and whatever it leaves has positive windows that never overlap.

Windows are checked when the batch ends, so one operation may take the room that a later one frees. A refusal names
the operation and its rule, and never repeats the caller's text.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from core.errors import DubroomError, invalid
from core.messages import tr
from core.model.change import Change, change_to
from core.model.project import Project
from core.model.segment import Segment, SegmentId, SpeakerId
from core.writing import is_chinese_or_japanese, is_unspaced

MIN_SHRUNK_WINDOW_MS = 1000
MIN_NEW_WINDOW_MS = 100
MAX_TEXT_LENGTH = 5000

_TEXTS = ("source_text", "target_text", "spoken_text")
_WINDOW = ("start_ms", "end_ms")
_EVERYTHING = (*_TEXTS, *_WINDOW, "speaker_id", "take", "keep_original")


class Draft:
    def __init__(self, project: Project) -> None:
        self.operation = 0
        """The index of the operation being applied."""
        self._project = project
        self._rows: dict[SegmentId, Segment | None] = {}
        self._writers: dict[tuple[SegmentId, str], int] = {}
        self._last_id = 0

    def set_text(self, segment_id: int, source: str | None, target: str | None, spoken: str | None) -> None:
        segment = self._segment(segment_id)
        texts = {name: text for name, text in zip(_TEXTS, (source, target, spoken), strict=True) if text is not None}
        if not texts:
            raise self.refusal("targetText", "required", tr("Give sourceText, targetText or spokenText."))
        values: dict[str, Any] = dict(texts)
        if source is not None:
            values["doubtful"] = False
        if target not in (None, segment.target_text) and (segment.id, "spoken_text") not in self._writers:
            values.setdefault("spoken_text", "")  # or the voice would go on saying the old words
        self._write(replace(segment, **values), *texts)

    def assign_speaker(self, segment_id: int, name: str) -> None:
        self._write(replace(self._segment(segment_id), speaker_id=self._speaker(name)), "speaker_id")

    def new_take(self, segment_id: int) -> None:
        segment = self._segment(segment_id)
        self._write(replace(segment, take=segment.take + 1), "take")

    def keep_original(self, segment_id: int, keep: bool) -> None:
        self._write(replace(self._segment(segment_id), keep_original=keep), "keep_original")

    def retime(self, segment_id: int, start_ms: int, end_ms: int, spoken: bool) -> None:
        segment = self._segment(segment_id)
        minimum_ms = min(MIN_SHRUNK_WINDOW_MS, segment.window_ms)
        self._check_window(start_ms, end_ms, "endMs")
        if end_ms - start_ms < minimum_ms:
            message = tr("A window can't shrink below {minimum} ms. Make it longer.", minimum=MIN_SHRUNK_WINDOW_MS)
            raise self.refusal("endMs", "minimumDuration", message, minimum=MIN_SHRUNK_WINDOW_MS)
        if spoken:
            segment = replace(segment, spoken_start_ms=start_ms, spoken_end_ms=end_ms)
        self._write(replace(segment, start_ms=start_ms, end_ms=end_ms), *_WINDOW)

    def move(self, segment_id: int, delta_ms: int | None, start_ms: int | None, ripple: bool, spoken: bool) -> None:
        first = self._segment(segment_id)
        if delta_ms is None and start_ms is not None:
            delta_ms = start_ms - first.start_ms
        elif delta_ms is None or start_ms is not None:
            raise self.refusal("deltaMs", "exactlyOne", tr("Give either deltaMs or startMs."))
        moved = [first]
        if ripple:
            segments = self._project.segments.changed(self._rows)
            moved = segments.rows(segments.position(first))
        for segment in moved:
            start, end = segment.start_ms + delta_ms, segment.end_ms + delta_ms
            self._check_window(start, end, "deltaMs" if start_ms is None else "startMs")
            if spoken:
                spoken_start = max(0, segment.spoken_start_ms + delta_ms)
                spoken_end = max(spoken_start + 1, segment.spoken_end_ms + delta_ms)
                segment = replace(segment, spoken_start_ms=spoken_start, spoken_end_ms=spoken_end)
            self._write(replace(segment, start_ms=start, end_ms=end), *_WINDOW)

    def add(self, start_ms: int, end_ms: int, speaker: str | None, source: str, target: str) -> None:
        self._check_window(start_ms, end_ms, "endMs")
        if end_ms - start_ms < MIN_NEW_WINDOW_MS:
            message = tr("A new line needs at least {minimum} ms. Make it longer.", minimum=MIN_NEW_WINDOW_MS)
            raise self.refusal("endMs", "minimumDuration", message, minimum=MIN_NEW_WINDOW_MS)
        speaker_id = next(iter(self._project.speakers)) if speaker is None else self._speaker(speaker)
        self._write(Segment(self._new_id(), start_ms, end_ms, start_ms, end_ms, speaker_id, source, target), *_WINDOW)

    def delete(self, segment_id: int) -> None:
        segment = self._segment(segment_id)
        self._write(segment, *_EVERYTHING)
        self._rows[segment.id] = None

    def merge(self, segment_ids: list[int]) -> None:
        segments = self._project.segments.changed(self._rows)
        positions = sorted(segments.position(self._segment(segment_id, "ids")) for segment_id in segment_ids)
        if any(later != earlier + 1 for earlier, later in pairwise(positions)):
            raise self.refusal("ids", "adjacent", tr("Only different lines that follow each other can be merged."))
        parts = segments.rows(positions[0], positions[-1] + 1)
        respelled = any(part.spoken_text for part in parts)
        merged = replace(
            parts[0],
            end_ms=parts[-1].end_ms,
            spoken_start_ms=min(part.spoken_start_ms for part in parts),
            spoken_end_ms=max(part.spoken_end_ms for part in parts),
            source_text=_join([part.source_text for part in parts]),
            target_text=_join([part.target_text for part in parts]),
            spoken_text=_join([part.spoken_text or part.target_text for part in parts]) if respelled else "",
            keep_original=all(part.keep_original for part in parts),
            doubtful=any(part.doubtful for part in parts),
        )
        if max(len(getattr(merged, name)) for name in _TEXTS) > MAX_TEXT_LENGTH:
            message = tr("A line holds at most {maximum} characters. Merge fewer lines.", maximum=MAX_TEXT_LENGTH)
            raise self.refusal("ids", "maximumLength", message, maximum=MAX_TEXT_LENGTH)
        self._write(merged, *_TEXTS, *_WINDOW)
        for part in parts[1:]:
            self.delete(part.id)

    def split(self, segment_id: int, at_ms: int, source_index: int | None, target_index: int | None) -> None:
        segment = self._segment(segment_id)
        minimum, maximum = segment.start_ms + MIN_NEW_WINDOW_MS, segment.end_ms - MIN_NEW_WINDOW_MS
        if not minimum <= at_ms <= maximum:
            message = tr("Split at least {margin} ms inside the line's window.", margin=MIN_NEW_WINDOW_MS)
            raise self.refusal("atMs", "range", message, minimum=minimum, maximum=maximum)
        portion = (at_ms - segment.start_ms) / segment.window_ms
        spoken_ms = segment.spoken_end_ms - segment.spoken_start_ms
        spoken_at_ms = at_ms
        if not segment.spoken_start_ms < at_ms < segment.spoken_end_ms:
            spoken_at_ms = segment.spoken_start_ms + round(spoken_ms * portion)
        source = self._cut(segment.source_text, source_index, portion, "sourceIndex")
        target = self._cut(segment.target_text, target_index, portion, "targetIndex")
        segment = replace(segment, spoken_text="")
        head = replace(segment, end_ms=at_ms, spoken_end_ms=spoken_at_ms, source_text=source[0], target_text=target[0])
        tail = replace(segment, id=self._new_id(), start_ms=at_ms, spoken_start_ms=spoken_at_ms)
        self._write(head, *_TEXTS, *_WINDOW)
        self._write(replace(tail, source_text=source[1], target_text=target[1]), *_WINDOW)

    def finish(self) -> Change:
        segments = self._project.segments.changed(self._rows)
        for segment in self._rows.values():
            if segment and (segment.id, "start_ms") in self._writers:
                for other in (segments.before(segment), segments.after(segment)):
                    if other and other.start_ms < segment.end_ms and segment.start_ms < other.end_ms:
                        self.operation = max(self._writers.get((row.id, "start_ms"), 0) for row in (segment, other))
                        message = tr(
                            "Lines {first} and {second} would overlap. Use a gap, or make room first.",
                            first=segment.id,
                            second=other.id,
                        )
                        raise self.refusal("startMs", "overlap", message)
        return change_to(self._project, segments=self._rows)

    def refusal(self, field: str, rule: str, message: str, **limits: int) -> DubroomError:
        return invalid(field, message, rule=rule, operationIndex=self.operation, **limits)

    def _segment(self, segment_id: int, field: str = "id") -> Segment:
        key = SegmentId(segment_id)
        segment = self._rows.get(key, self._project.segments.get(key))
        if segment is None and key in self._rows:
            raise self._conflict(key)
        if segment is None:
            raise self.refusal(field, "missingRow", tr("There is no line {id}. Read the lines again.", id=segment_id))
        return segment

    def _speaker(self, name: str) -> SpeakerId:
        if speaker := self._project.speaker_named(name):
            return speaker.id
        raise self.refusal("speakerName", "missingSpeaker", tr("No speaker has that name. Add the speaker first."))

    def _new_id(self) -> SegmentId:
        self._last_id = self._last_id + 1 if self._last_id else self._project.segments.next_id()
        return SegmentId(self._last_id)

    def _write(self, segment: Segment, *fields: str) -> None:
        for name in fields:
            if self._writers.setdefault((segment.id, name), self.operation) != self.operation:
                raise self._conflict(segment.id)
        self._rows[segment.id] = segment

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

    def _cut(self, text: str, index: int | None, portion: float, field: str) -> tuple[str, str]:
        if index is None:
            breaks = [at for at in range(1, len(text)) if text[at].isspace() or _needs_no_space(text[at - 1])]
            breaks = [at for at in breaks if text[at].isspace() or text[at].isalnum()]
            # A break after punctuation wins over a slightly nearer one inside a phrase.
            index = min(
                breaks,
                key=lambda at: abs(at / len(text) - portion) - (0 if text[at - 1].isalnum() else 0.12),
                default=len(text),
            )
        elif index > len(text):
            message = tr("{field} is past the text's end, which is at {maximum}.", field=field, maximum=len(text))
            raise self.refusal(field, "range", message, minimum=0, maximum=len(text))
        return text[:index].rstrip(), text[index:].lstrip()


def _join(texts: list[str]) -> str:
    joined = ""
    for text in filter(None, map(str.strip, texts)):
        spaced = joined and not (_needs_no_space(joined[-1]) and _needs_no_space(text[0]))
        joined += f" {text}" if spaced else text
    return joined


def _needs_no_space(character: str) -> bool:
    return is_unspaced(character) or is_chinese_or_japanese(character)
