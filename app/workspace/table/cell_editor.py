"""In-place editing for the table of lines.

The table has one editor, which is bound to a line's id rather than to a row. Rows can therefore be added and removed
while a person types, without moving the caret.
"""

import re
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTableView

from app.timecode import parse_time
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.table.cells import PAD_X, PAD_Y
from app.workspace.table.model import Column, LinesModel
from app.workspace.timeline.dragging import EditModes
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Retime, SetText
from core.errors import invalid
from core.messages import tr

EDITABLE = (Column.TIMES, Column.SOURCE, Column.TRANSLATION)


class CellEditor(TextField):
    """A text field that covers one cell of the table, and saves what is typed as an edit of that line."""

    tabbed = Signal(int)
    """Tab (1) or Shift+Tab (-1) was pressed, to edit the next or the previous line."""
    content_changed = Signal()
    """The editor opened or closed, or its text changed, so its row may need another height."""

    def __init__(self, document: Document, lines: LinesModel, modes: EditModes, table: QTableView) -> None:
        super().__init__(document, tr("Text of the line"), parent=table.viewport())
        self.cell: tuple[int, Column] | None = None
        """The line's id and the column that are being edited, or None while the editor is closed."""
        self._lines, self._modes, self._table = lines, modes, table
        self.hide()
        self.setStyleSheet(f"QPlainTextEdit {{ border-radius: 3px; padding: {PAD_Y - 5}px {PAD_X - 5}px; }}")
        self.finished.connect(table.setFocus)
        self.left.connect(self.end)
        self.textChanged.connect(self.content_changed)
        self.saved.connect(self._forget_typing)

    @property
    def translation_length(self) -> tuple[int, int] | None:
        """The line's id and the number of characters typed, while a translation is being edited."""
        return (self.cell[0], len(self.text)) if self.cell and self.cell[1] == Column.TRANSLATION else None

    def begin(self, segment_id: int, column: Column) -> None:
        self.cell = (segment_id, column)
        self.rebind()
        self.content_changed.emit()
        self.show()
        self.setFocus()

    def end(self) -> None:
        """Save what was typed and hide the editor."""
        if self.cell:
            self.cell = None
            self.unbind()
            if self.window().focusWidget() is self:  # Unlike hasFocus, this holds in an inactive window too.
                self._table.setFocus()
            self.hide()
            self.content_changed.emit()

    def rebind(self) -> None:
        """Bind to the cell's current text, or close if its line has left the table."""
        if self.cell and (position := self._lines.position(self.cell[0])) is not None:
            segment_id, column = self.cell
            self.bind(self._lines.text(position, column), partial(self._edit, segment_id, column), [segment_id])
        else:
            self.end()

    def cover_cell(self) -> None:
        if self.cell and (position := self._lines.position(self.cell[0])) is not None:
            self.setGeometry(self._table.visualRect(self._lines.index(position, self.cell[1])))

    def shown_text(self, position: int, column: Column) -> str:
        """The text that a cell shows: what is being typed in it, or else the model's."""
        if self.cell and self.cell[1] == column and self._lines.position(self.cell[0]) == position:
            return self.text
        return self._lines.text(position, column)

    def event(self, event: QEvent) -> bool:
        pressed = event.key() if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress else None
        if pressed in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            self.tabbed.emit(1 if pressed == Qt.Key.Key_Tab else -1)
            return True
        return super().event(event)

    def _forget_typing(self) -> None:
        self._lines.typed.clear()
        self.rebind()

    def _edit(self, segment_id: int, column: Column, text: str) -> EditSegments:
        self._lines.typed[segment_id, column] = text
        if column == Column.SOURCE:
            return self._document.line_edit([SetText(id=segment_id, source_text=text)])
        if column == Column.TRANSLATION:
            return self._document.line_edit([SetText(id=segment_id, target_text=text)])
        match [parse_time(part) for part in re.split(r"[\s>–-]+", text.strip())]:
            case [int(start_ms), int(end_ms)]:
                retime = Retime(id=segment_id, start_ms=start_ms, end_ms=end_ms, spoken=self._modes.spoken)
                return self._document.line_edit([retime])
        raise invalid("window", tr("Give a start and an end, such as 1:02.500 and 1:05."))
