"""The table of lines.

Its selection mirrors the document's, and selection and scroll position survive rows being added and removed.
In-place editing is in `cell_editor.py`.
"""

from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from app.item_models import Index
from app.theme import theme
from app.timecode import format_time
from app.workspace.badges import PROBLEM_TONES
from app.workspace.document import Document
from app.workspace.preview.player import Player
from app.workspace.table.cell_editor import EDITABLE, CellEditor
from app.workspace.table.cells import PAD_X, PAD_Y, Cells
from app.workspace.table.line_filter import LineFilter
from app.workspace.table.model import Column, LinesModel
from app.workspace.timeline.dragging import EditModes
from app.workspace.toolbar import hide_idle_handle
from core.events import JobChanged
from core.messages import tr
from core.model import review
from core.model.change import Change

_Flag = QItemSelectionModel.SelectionFlag
_MEASURED_AROUND = 30


class _Place(NamedTuple):
    """What the table showed just before its rows changed."""

    top: int
    pending_ms: int | None
    """When the top row starts, if that is a pending line."""
    pending_above: dict[int, int]
    """For each line near the top, how many pending lines were in view above it."""
    shows_editor: bool


class LinesTable(QTableView):
    menu_requested = Signal(QPoint)
    speaker_menu_requested = Signal(QPoint)

    def __init__(self, document: Document, player: Player, modes: EditModes) -> None:
        super().__init__()
        self.setAccessibleName(tr("Lines"))
        self.setStyleSheet("QTableView { border: none; }")
        self.lines = LinesModel(document)
        self.editor = CellEditor(document, self.lines, modes, self)
        self._document, self._player = document, player
        self._cells = Cells(document, self.lines)
        self._column = Column.TRANSLATION if document.settings.target_language else Column.SOURCE
        self._place = _Place(0, None, {}, False)
        self._syncing = self._measuring = False
        self._seeks_playhead = False
        """Whether the playhead has jumped since the table last showed its line, or the person scrolled."""
        self.lines.refresh()
        self.setModel(self.lines)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # The scroll bar is always shown, because its appearing would narrow the columns and re-wrap the text.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        hide_idle_handle(self.verticalScrollBar())
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self._least_height())
        self._set_up_columns()
        self.editor.tabbed.connect(self._edit_next)
        self.editor.content_changed.connect(self._follow_typing)
        self.editor.saved.connect(self._restyle)
        self.lines.modelAboutToBeReset.connect(self._remember_place)
        self.lines.modelReset.connect(self._restore_place)
        self.selectionModel().selectionChanged.connect(self._publish_selection)
        self.selectionModel().currentChanged.connect(self._follow_current)
        document.changed.connect(self._follow_change)
        document.lines_restyled.connect(self._restyle)
        document.selection_changed.connect(self._show_selection)
        document.reveal_requested.connect(self._reveal)
        document.session.event_received.connect(self._follow_jobs)
        player.moved.connect(self._follow_playhead)
        player.jumped.connect(lambda: self._seek_playhead(True))
        self.verticalScrollBar().actionTriggered.connect(lambda: self._seek_playhead(False))

    def search(self, search: LineFilter) -> None:
        self.editor.end()
        document = self._document
        document.select(row.id for row in document.selected() if search.finds(row, row, document.states.get(row.id)))
        self.lines.search = search
        self.lines.refresh()
        self._reveal(document.current_id)
        self.viewport().update()

    def step(self, direction: int) -> None:
        """Go to the next or the previous line of those shown."""
        document, ids = self._document, self.lines.ids
        if self.lines.position(document.current_id) is None:
            rows = filter(None, map(document.project.segments.get, ids))
            index = sum(row.start_ms < self._player.position_ms for row in rows) - (direction > 0)
        else:
            index = ids.index(document.current_id)
        if ids and (row := document.project.segments.get(ids[max(0, min(index + direction, len(ids) - 1))])):
            self._document.select([row.id], reveal=True)
            self._player.seek(row.start_ms)

    def open_editor(self, column: Column | None = None) -> None:
        row = self._document.current
        self.editor.end()
        if row is None:
            return
        self._column = column or (self._column if self._column in EDITABLE else Column.TRANSLATION)
        self._document.select([row.id], reveal=True)
        self._show_current()
        self.editor.begin(row.id, self._column)

    def under_speaker(self) -> QPoint:
        """Scroll to the current line, and return the point at which its menu of speakers opens."""
        self._reveal(self._document.current_id)
        cell = self.visualRect(self.lines.index(self.lines.position(self._document.current_id) or 0, Column.SPEAKER))
        return self.viewport().mapToGlobal(cell.bottomLeft())

    def scrollTo(self, index: Index, hint: QAbstractItemView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        if index.isValid() and not self._syncing:
            if not self.viewport().rect().contains(self.visualRect(index)):
                for position in range(max(0, index.row() - _MEASURED_AROUND), index.row() + 1):
                    self._fit_row(position)
                self.updateGeometries()
            super().scrollTo(index, hint)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._measure()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._measure()

    def focusInEvent(self, event: QFocusEvent) -> None:
        # On focus, Qt makes the first cell current. That must not change the document's selection.
        self._syncing, syncing = True, self._syncing
        super().focusInEvent(event)
        self._syncing = syncing

    def keyboardSearch(self, search: str) -> None:
        """Turn off Qt's type-to-search, because letter keys are shortcuts in this table."""

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint whole rows at once. A delegate would call into Python, and wait for the GIL, for every cell."""
        columns = [(self.columnViewportPosition(column), self.columnWidth(column)) for column in Column]
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            position = self.rowAt(event.rect().top())
            while (
                0 <= position < self.lines.rowCount()
                and (y := self.rowViewportPosition(position)) <= event.rect().bottom()
            ):
                height = self.rowHeight(position)
                self._cells.draw_row(painter, position, [QRect(x, y, width, height) for x, width in columns])
                position += 1
            if self.hasFocus() and self._document.selection:
                painter.setPen(QPen(theme.colour("accent"), 1))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(
                    self.visualRect(self.currentIndex()).toRectF().adjusted(0.5, 0.5, -0.5, -1.5), 3, 3
                )
            if not self.lines.rowCount():
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._empty_message())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        row = self.lines.segment(self.rowAt(int(event.position().y())))
        if row and event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self._document.reveal_requested.emit(row.id)
            self._player.seek(row.start_ms)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and self.lines.segment(index.row()):
            self._activate(Column(index.column()))
            if self.editor.cell:
                point = self.editor.viewport().mapFrom(self.viewport(), event.position().toPoint())
                self.editor.setTextCursor(self.editor.cursorForPosition(point))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._document.selection and event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Return):
            self.step(-1 if event.key() == Qt.Key.Key_Up else 1)
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate(self._column)
            return
        before = self._document.current_id
        super().keyPressEvent(event)
        if (row := self._document.current) and row.id != before and len(self._document.selection) == 1:
            self._document.reveal_requested.emit(row.id)
            self._player.seek(row.start_ms)

    def _edit_next(self, direction: int) -> None:
        self.editor.end()
        self.step(direction)
        self.open_editor()

    def _empty_message(self) -> str:
        document = self._document
        if len(document.project.segments):
            return tr("No line matches.")
        if any(job.project_id == document.project.id for job in document.session.active_jobs.values()):
            return tr("Lines appear here as they are heard.")
        return tr("No lines yet. Choose Dub, or drag in a lane of the timeline to add one.")

    def _follow_jobs(self, event: object) -> None:
        if isinstance(event, JobChanged) and not self.lines.rowCount():
            self.viewport().update()

    def _activate(self, column: Column) -> None:
        if column in EDITABLE:
            self.open_editor(column)
        elif column == Column.SPEAKER:
            self.speaker_menu_requested.emit(self.under_speaker())
        else:
            self._player.play_lines()

    def _set_up_columns(self) -> None:
        header, width = self.horizontalHeader(), self.fontMetrics().horizontalAdvance
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(30)
        longest = format_time(max(600_000, self._document.settings.source.duration_ms))
        voice = max(*(width(review.title(one)) + 6 for one in PROBLEM_TONES), width(tr("Voice and speed")))
        header.resizeSection(Column.TIMES, width(longest) + 2 * PAD_X)
        self._fit_numbers()
        self._fit_names()
        header.resizeSection(Column.VOICE, voice + 2 * PAD_X + 2)
        for column in (Column.SOURCE, Column.TRANSLATION):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        # The connection is queued, because the header reports the old widths while it is stretching its columns.
        header.sectionResized.connect(self._measure, Qt.ConnectionType.QueuedConnection)

    def _fit_numbers(self) -> None:
        digits = max(3, len(str(len(self._document.project.transcript))))
        self.setColumnWidth(Column.NUMBER, self.fontMetrics().horizontalAdvance("0" * digits) + 2 * PAD_X)

    def _fit_names(self) -> None:
        width = self.fontMetrics().horizontalAdvance
        widest = max(
            width(name) for name in (tr("Speaker"), *(one.name for one in self._document.project.speakers.values()))
        )
        self.setColumnWidth(Column.SPEAKER, min(widest, width("0" * 15)) + 15 + 2 * PAD_X)

    def _least_height(self) -> int:
        return 2 * self.fontMetrics().height() + 2 * PAD_Y + 1

    def _fit_row(self, position: int) -> int:
        texts = {column: self.editor.shown_text(position, column) for column in (Column.SOURCE, Column.TRANSLATION)}
        heights = (self._cells.text_height(text, self.columnWidth(key), self.font()) for key, text in texts.items())
        height = max(self._least_height(), *heights)
        if height != self.rowHeight(position):
            self.setRowHeight(position, height)
        return height

    def _measure(self) -> None:
        """Only the rows in view get their true height, so opening and scrolling cost the same in any project."""
        if self._measuring:
            return
        self._measuring = True
        position = top = max(0, self.rowAt(0))
        room = self.viewport().height()
        while room > 0 and position < self.lines.rowCount():
            room -= self._fit_row(position)
            position += 1
        self._document.survey.in_view = self.lines.ids_between(top, position)
        self._measuring = False
        self.editor.cover_cell()

    def _follow_typing(self) -> None:
        self._cells.typing = self.editor.translation_length
        self._measure()
        self.viewport().update()

    def _follow_change(self, change: Change) -> None:
        self._restyle(structural=True)
        self.editor.rebind()
        self._fit_numbers()
        if change.speakers:
            self._fit_names()
        if change.settings:
            self.lines.headerDataChanged.emit(Qt.Orientation.Horizontal, Column.SOURCE, Column.TRANSLATION)

    def _restyle(self, structural: bool = False) -> None:
        if structural or self.lines.search.problem or self.lines.pending is not self._document.pending_lines:
            self.lines.refresh()
        self._measure()
        self.viewport().update()

    def _remember_place(self) -> None:
        self._syncing = True
        lines, top = self.lines, max(0, self.rowAt(0))
        ids, pending = lines.ids_between(top, top + _MEASURED_AROUND), lines.pending_line(top)
        above = {key: (lines.position(key) or 0) - top - index for index, key in enumerate(ids)}
        shows_editor = bool(self.editor.cell) and self.viewport().rect().intersects(self.editor.geometry())
        self._place = _Place(top, pending.start_ms if pending else None, above, shows_editor)

    def _restore_place(self) -> None:
        self._syncing = False
        self.updateGeometries()
        self.verticalScrollBar().setValue(self._restored_top())
        if self._place.shows_editor and self.editor.cell:
            self._reveal(self.editor.cell[0])
        self._show_selection()
        self._measure()

    def _restored_top(self) -> int:
        """The same lines stay in view. At the very top, new lines come into view unless the person is at work there."""
        place, document = self._place, self._document
        if not (place.top or place.shows_editor or (document.project.unfinished_spans and document.selection)):
            return 0
        for key, above in place.pending_above.items():
            if (position := self.lines.position(key)) is not None:
                return position - above
        is_mixed = place.pending_ms is not None and document.project.unfinished_spans
        return self.lines.position_at(place.pending_ms or 0) if is_mixed else place.top

    def _publish_selection(self) -> None:
        if not self._syncing:
            spans = self.selectionModel().selection().toList()
            chosen = [key for span in spans for key in self.lines.ids_between(span.top(), span.bottom() + 1)]
            current = self.lines.segment(self.currentIndex().row())
            self._syncing = True
            self._document.select(chosen, current.id if current else None)
            self._syncing = False

    def _follow_current(self, index: Index) -> None:
        if index.isValid() and not self._syncing:
            self._column = Column(index.column())
            if self.selectionModel().isSelected(index):
                self._publish_selection()

    def _show_selection(self) -> None:
        self.viewport().update()
        if self._syncing:
            return
        if self.lines.search.narrows and None in map(self.lines.position, self._document.selection):
            self.lines.refresh()
        positions = sorted(at for key in self._document.selection if (at := self.lines.position(key)) is not None)
        selection = QItemSelection()
        for _, pairs in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
            run = [position for _, position in pairs]
            selection.select(self.lines.index(run[0], 0), self.lines.index(run[-1], len(Column) - 1))
        self._syncing = True
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self._syncing = False
        self._show_current()

    def _show_current(self) -> None:
        if (position := self.lines.position(self._document.current_id)) is not None:
            self._syncing = True
            self.selectionModel().setCurrentIndex(self.lines.index(position, self._column), _Flag.NoUpdate)
            self._syncing = False

    def _reveal(self, segment_id: int) -> None:
        if (position := self.lines.position(segment_id)) is not None:
            self.scrollTo(self.lines.index(position, self._column))

    def _seek_playhead(self, wanted: bool) -> None:
        self._seeks_playhead = wanted

    def _follow_playhead(self, time_ms: int) -> None:
        """Highlight the line that is playing, and scroll to it unless the person has scrolled away."""
        under = self._document.project.segments.between(time_ms, time_ms + 1)
        key = under[0].id if under else 0
        if is_another := key != self._cells.playing_id:
            self._cells.playing_id = key
            self.viewport().update()
        position = self.lines.position(key)
        if position is None or not self._player.rate or self.editor.cell:
            return
        neighbour = self.lines.index(position - (1 if self._player.rate > 0 else -1), 0)
        if self._seeks_playhead or (is_another and self.viewport().rect().intersects(self.visualRect(neighbour))):
            self._seeks_playhead = False
            self._reveal(key)
