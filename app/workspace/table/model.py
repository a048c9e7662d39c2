"""The table's rows: the lines that pass the filter, and the pending lines of a running transcription."""

from enum import IntEnum

from PySide6.QtCore import QAbstractTableModel, Qt

from app.item_models import ROOT, Index
from app.timecode import format_time
from app.workspace.badges import speed_badge, state_badge
from app.workspace.document import Document
from app.workspace.table.line_filter import LineFilter
from core.languages import language_name
from core.messages import tr
from core.model.segment import Segment
from core.model.transcript import TimedLine


class Column(IntEnum):
    NUMBER = 0
    TIMES = 1
    SPEAKER = 2
    SOURCE = 3
    TRANSLATION = 4
    VOICE = 5


class LinesModel(QAbstractTableModel):
    """A position is a row of the table. With a filter or with pending lines, it differs from a line's number."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.search = LineFilter()
        self.ids: list[int] = []
        """The lines that pass the filter, in order."""
        self.pending: tuple[TimedLine, ...] = ()
        self.typed: dict[tuple[int, int], str] = {}
        """Texts that are on their way to the library, by line and column."""
        self._rows: list[int | TimedLine] = []
        self._positions: dict[int, int] = {}
        self._document = document
        document.language_changed.connect(self.typed.clear)

    def refresh(self) -> None:
        """Apply the filter again. Selected lines always stay, so that correcting a line doesn't hide it."""
        document, search, kept = self._document, self.search, self._document.selection
        ids = search.found_ids(document.project, document.states, kept) if search.narrows else document.ids
        if ids != self.ids or document.pending_lines is not self.pending:
            self.beginResetModel()
            self.ids, self.pending = ids, document.pending_lines
            # The lines of a new transcript will replace the old ones, so they follow them. Those of an unfinished one
            # will join them, so they stand where they are spoken.
            self._rows = [*ids, *self.pending]
            if self.pending and document.project.unfinished_spans:
                self._rows.sort(key=self._start_ms)
            self._positions = {row: position for position, row in enumerate(self._rows) if isinstance(row, int)}
            self.endResetModel()

    def position(self, segment_id: int) -> int | None:
        return self._positions.get(segment_id)

    def position_at(self, time_ms: int) -> int:
        """The first row that starts at or after this time, or else the number of rows."""
        later = (position for position, row in enumerate(self._rows) if self._start_ms(row) >= time_ms)
        return next(later, len(self._rows))

    def ids_between(self, first: int, stop: int) -> list[int]:
        return [row for row in self._rows[first:stop] if isinstance(row, int)]

    def segment(self, position: int) -> Segment | None:
        """The segment in a row, or None if the row is a pending line."""
        row = self._rows[position] if 0 <= position < len(self._rows) else None
        return self._document.shown.segments.get(row) if isinstance(row, int) else None

    def pending_line(self, position: int) -> TimedLine | None:
        row = self._rows[position] if 0 <= position < len(self._rows) else None
        return None if isinstance(row, int) else row

    def text(self, position: int, column: int) -> str:
        document, row = self._document, self.segment(position)
        if (line := row or self.pending_line(position)) is None:
            return ""
        if row and (row.id, column) in self.typed:
            return self.typed[row.id, column]
        match column:
            case Column.TIMES:
                return f"{format_time(line.start_ms)}\n{format_time(line.end_ms)}"
            case Column.SOURCE:
                return line.source_text
            case Column.TRANSLATION if row:
                return document.pending_translations.get(row.id, row.target_text)
            case Column.NUMBER if row:
                return str(document.project.segments.number(row.id))
            case Column.SPEAKER if row:
                return document.shown.speakers[row.speaker_id].name
            case Column.VOICE if row:
                speed = speed_badge(document, row)
                return state_badge(document, row).text + (f"\n{speed.text}" if speed else "")
        return tr("Pending") if column == Column.VOICE else ""

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(Column)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        shown = role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
        return self.text(index.row(), index.column()) if shown and index.isValid() else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        settings = self._document.settings
        source = " · ".join(filter(None, (tr("Source"), language_name(settings.source_language))))
        target = " · ".join(filter(None, (tr("Translation"), language_name(settings.target_language))))
        return ("#", tr("Window"), tr("Speaker"), source, target, tr("Voice and speed"))[section]

    def _start_ms(self, row: int | TimedLine) -> int:
        project = self._document.project
        timed = project.dubs[project.language].rows.get(row) if isinstance(row, int) else row
        return timed.start_ms if timed else 0
