"""A transcript's lines, a dub's rows, and segments, which are one of each seen together.

These are named tuples rather than dataclasses, because a project may hold hundreds of thousands and tuples are made
several times as fast. The library stores them as JSON arrays, so a new field goes last and needs a default.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Literal, NamedTuple, NewType

SegmentId = NewType("SegmentId", int)
SpeakerId = NewType("SpeakerId", int)
Author = Literal["", "engine", "person", "assistant"]
"""Who wrote a translation. It is empty while there is none."""


class Pause(NamedTuple):
    """A place inside a line where its speaker is silent, or where one cue of a subtitle file gave way to the next."""

    start_ms: int
    end_ms: int
    share: float
    """The part of the line's text that comes before it, from 0 to 1."""
    ends_cue: bool = False


class ImportedCue(NamedTuple):
    """A cue of a subtitle file that gave a line some of its source text or of its translation."""

    checksum: int
    """It covers that whole text and the line's spoken times, as they were imported."""
    start_ms: int
    end_ms: int
    text_end: int
    """Where the cue's words end in that text."""


class Line(NamedTuple):
    """What was said, when and by whom. Nothing here belongs to a target language."""

    id: SegmentId
    spoken_start_ms: int
    spoken_end_ms: int
    speaker_id: SpeakerId
    source_text: str = ""
    doubtful: bool = False
    """The recogniser was unsure, and nobody has corrected the text since."""
    language: str = ""
    """This is set only where the line is not in the project's source language."""
    pauses: tuple[Pause, ...] = ()
    """The pauses are in order, and lie within the spoken span."""
    doubts: tuple[tuple[int, int], ...] = ()
    """The start and end in `source_text` of each word that the recogniser was unsure of."""
    imported: tuple[ImportedCue, ...] = ()
    """The cues that it came from. While its text and times are unchanged, they are written back as they were."""
    source_breaks: str = ""
    """The source text as somebody broke it for captions. See `DubRow.target_breaks`."""


class DubRow(NamedTuple):
    """One language's part of a line. `start_ms` and `end_ms` are the window that its recording may use."""

    id: SegmentId
    start_ms: int
    end_ms: int
    target_text: str = ""
    spoken_text: str = ""
    """The voice says this instead of `target_text`, unless it is empty. Subtitles never show it."""
    take: int = 0
    keep_original: bool = False
    """The original sound is heard here, and no dub."""
    translated_from: str = ""
    """The source text as it was when the translation was written or confirmed, or when the translator failed."""
    author: Author = ""
    """An engine as the author of a row with no words means that the translator failed."""
    slowest: float = 1.0
    """A recording that would end early is slowed, but not below this speed. Fitting sets it."""
    speed: float | None = None
    """The speed that somebody set for this line, in place of an automatic one."""
    gain_db: float = 0.0
    overlap_ms: int = 0
    """How long the recording may go on past its window, while the next line speaks."""
    own_take: str = ""
    """The address of a recording that a person made or imported. It is heard in place of the voice."""
    take_text: str = ""
    """The line's words as they were when that take was made or confirmed."""
    target_breaks: str = ""
    """The text as somebody broke it for captions: a line break ends a row, and a blank row a caption. Empty is
    automatic, and so is a text whose words are no longer the line's."""
    approved: bool = False
    """A person has signed the line off in this language. See `core/model/approval.py`."""
    comment: str = ""
    """A reviewer's remark, which is never spoken or shown in subtitles."""


_LINE_FIELDS = len(Line._fields)


class Segment(NamedTuple):
    """The fields of a `Line`, then those of its `DubRow` in one language."""

    id: SegmentId
    spoken_start_ms: int
    spoken_end_ms: int
    speaker_id: SpeakerId
    source_text: str
    doubtful: bool
    language: str
    pauses: tuple[Pause, ...]
    doubts: tuple[tuple[int, int], ...]
    imported: tuple[ImportedCue, ...]
    source_breaks: str
    start_ms: int
    end_ms: int
    target_text: str
    spoken_text: str
    take: int
    keep_original: bool
    translated_from: str
    author: Author
    slowest: float
    speed: float | None
    gain_db: float
    overlap_ms: int
    own_take: str
    take_text: str
    target_breaks: str
    approved: bool
    comment: str

    @staticmethod
    def of(line: Line, row: DubRow) -> "Segment":
        return tuple.__new__(Segment, line + row[1:])  # This takes half the time of `_make`.

    @property
    def line(self) -> Line:
        return Line._make(self[:_LINE_FIELDS])

    @property
    def row(self) -> DubRow:
        return DubRow._make((self.id, *self[_LINE_FIELDS:]))

    @property
    def window_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def available_ms(self) -> int:
        """How long its recording may take: its window, and any time for which it talks over the next line."""
        return self.end_ms + self.overlap_ms - self.start_ms

    @property
    def untimed(self) -> bool:
        """Whether it still has just the time in which the original was spoken."""
        return (self.start_ms, self.end_ms + self.overlap_ms) == (self.spoken_start_ms, self.spoken_end_ms)

    @property
    def has_words(self) -> bool:
        """Whether anyone has given it a translation, or words to speak in place of one."""
        return bool(self.target_text.strip() or self.spoken_text.strip())


_order: Callable[[DubRow | Segment], tuple[int, int]] = attrgetter("start_ms", "id")


class DubRows:
    """An immutable sequence of one dub's rows, by start time and then id.

    A changed copy shares its rows with this one, so beyond two flat copies of pointers it costs only the rows changed.
    """

    __slots__ = ("_by_id", "ordered")

    def __init__(self, rows: Iterable[DubRow] = ()) -> None:
        self.ordered = sorted(rows, key=_order)
        self._by_id = {row.id: row for row in self.ordered}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DubRows) and self.ordered == other.ordered

    def __repr__(self) -> str:
        return f"DubRows({self.ordered!r})"

    def get(self, segment_id: int) -> DubRow | None:
        return self._by_id.get(SegmentId(segment_id))

    def position(self, row: DubRow | Segment) -> int:
        return bisect_left(self.ordered, _order(row), key=_order)

    def between(self, start_ms: int, end_ms: int) -> list[DubRow]:
        first = bisect_left(self.ordered, start_ms + 1, key=lambda row: row.end_ms)
        return self.ordered[first : bisect_left(self.ordered, end_ms, key=lambda row: row.start_ms)]

    def changed(self, rows: Mapping[SegmentId, DubRow | None]) -> "DubRows":
        """A copy with these rows added or replaced, or removed where None."""
        if not rows:
            return self
        if len(rows) > len(self.ordered) // 8:
            return DubRows(filter(None, {**self._by_id, **rows}.values()))
        copy = DubRows()
        copy.ordered, copy._by_id = self.ordered.copy(), self._by_id.copy()
        for segment_id, row in rows.items():
            if old := copy._by_id.pop(segment_id, None):
                del copy.ordered[copy.position(old)]
            if row:
                copy._by_id[segment_id] = row
                insort(copy.ordered, row, key=_order)
        return copy


class DeferredRows(DubRows):
    """Rows that are made when they are first used, so that opening a project costs one language and not all.

    Two threads may both make them, which is harmless because they make the same.
    """

    __slots__ = ("_make",)

    def __init__(self, make: Callable[[], Iterable[DubRow]]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> object:
        """Python calls this for an attribute of `DubRows` only while that is still unset."""
        if name in DubRows.__slots__:
            super().__init__(self._make())
            self._make = self.ordered.copy  # This frees what the rows were made from.
        return object.__getattribute__(self, name)


class Segments:
    """The transcript seen with one dub, in the order of that dub's windows. It holds no copy of either."""

    __slots__ = ("_lines", "_rows")

    def __init__(self, lines: Mapping[SegmentId, Line], rows: DubRows) -> None:
        self._lines = lines
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows.ordered)

    def __iter__(self) -> Iterator[Segment]:
        return map(self._joined, self._rows.ordered)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Segments) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Segments({list(self)!r})"

    def get(self, segment_id: int) -> Segment | None:
        row = self._rows.get(segment_id)
        return self._joined(row) if row else None

    def at(self, position: int) -> Segment:
        return self._joined(self._rows.ordered[position])

    def rows(self, start: int, stop: int | None = None) -> list[Segment]:
        return list(map(self._joined, self._rows.ordered[start:stop]))

    def onwards(self, position: int) -> Iterator[Segment]:
        return map(self.at, range(position, len(self)))

    def position(self, segment: Segment) -> int:
        return self._rows.position(segment)

    def number(self, segment_id: int) -> int:
        """The number by which a person knows a line: its place in this language, counted from 1, or 0 if it is gone."""
        row = self._rows.get(segment_id)
        return self._rows.position(row) + 1 if row else 0

    def before(self, segment: Segment) -> Segment | None:
        position = self.position(segment)
        return self.at(position - 1) if position else None

    def after(self, segment: Segment) -> Segment | None:
        position = self.position(segment) + 1
        return self.at(position) if position < len(self) else None

    def between(self, start_ms: int, end_ms: int) -> list[Segment]:
        """The segments whose windows meet the span, which excludes `end_ms`."""
        return list(map(self._joined, self._rows.between(start_ms, end_ms)))

    def _joined(self, row: DubRow) -> Segment:
        return Segment.of(self._lines[row.id], row)
