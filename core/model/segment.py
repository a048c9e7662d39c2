"""Segments, and their order."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NewType

SegmentId = NewType("SegmentId", int)
SpeakerId = NewType("SpeakerId", int)


@dataclass(frozen=True, slots=True)
class Segment:
    """One line. `start_ms` and `end_ms` are the window that its dub may use; windows never overlap."""

    id: SegmentId
    start_ms: int
    end_ms: int
    spoken_start_ms: int
    """When the original was spoken, for ducking and subtitles."""
    spoken_end_ms: int
    speaker_id: SpeakerId
    source_text: str = ""
    target_text: str = ""
    spoken_text: str = ""
    """What the voice says instead of `target_text`, if anything. Subtitles never show it."""
    take: int = 0
    keep_original: bool = False
    """The original sound is heard here, and no dub."""
    doubtful: bool = False
    """The recogniser was unsure, and nobody has corrected the text since."""
    language: str = ""
    """Set only where the line is not in the project's source language."""

    @property
    def window_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def untimed(self) -> bool:
        """Its window is still as the transcript gave it."""
        return (self.start_ms, self.end_ms) == (self.spoken_start_ms, self.spoken_end_ms)


def _order(segment: Segment) -> tuple[int, int]:
    return segment.start_ms, segment.id


class Segments:
    """An immutable sequence of segments by start time, then id.

    A changed copy shares its rows with this one, so beyond two flat copies of pointers it costs only the rows changed.
    """

    __slots__ = ("_by_id", "_rows")

    def __init__(self, segments: Iterable[Segment] = ()) -> None:
        self._rows = sorted(segments, key=_order)
        self._by_id = {segment.id: segment for segment in self._rows}

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Segments) and self._rows == other._rows

    def __repr__(self) -> str:
        return f"Segments({self._rows!r})"

    def get(self, segment_id: int) -> Segment | None:
        return self._by_id.get(SegmentId(segment_id))

    def at(self, position: int) -> Segment:
        return self._rows[position]

    def rows(self, start: int, stop: int | None = None) -> list[Segment]:
        return self._rows[start:stop]

    def position(self, segment: Segment) -> int:
        return bisect_left(self._rows, _order(segment), key=_order)

    def before(self, segment: Segment) -> Segment | None:
        position = self.position(segment)
        return self._rows[position - 1] if position else None

    def after(self, segment: Segment) -> Segment | None:
        position = self.position(segment) + 1
        return self._rows[position] if position < len(self._rows) else None

    def between(self, start_ms: int, end_ms: int) -> list[Segment]:
        """Those whose windows meet the span, which excludes `end_ms`."""
        first = bisect_left(self._rows, start_ms + 1, key=lambda segment: segment.end_ms)
        return self._rows[first : bisect_left(self._rows, end_ms, key=lambda segment: segment.start_ms)]

    def next_id(self) -> SegmentId:
        return SegmentId(max(self._by_id, default=0) + 1)

    def changed(self, rows: Mapping[SegmentId, Segment | None]) -> "Segments":
        """A copy with these rows added or replaced, or removed where None."""
        if len(rows) > len(self._rows) // 8:
            return Segments(segment for segment in {**self._by_id, **rows}.values() if segment)
        copy = Segments()
        copy._rows, copy._by_id = self._rows.copy(), self._by_id.copy()
        for segment_id, segment in rows.items():
            if old := copy._by_id.pop(segment_id, None):
                del copy._rows[copy.position(old)]
            if segment:
                copy._by_id[segment_id] = segment
                insort(copy._rows, segment, key=_order)
        return copy
