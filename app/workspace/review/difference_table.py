"""A table of texts before and after, with the words that differ marked. It lays out rows only as they are reached."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from PySide6.QtCore import QAbstractTableModel, QObject, QSize, Qt, Signal
from PySide6.QtGui import QAbstractTextDocumentLayout, QKeyEvent, QPainter, QPalette, QTextDocument
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from app.item_models import ROOT, Index
from app.text_direction import text_option
from app.theme import theme
from app.widgets import named
from core.messages import tr
from core.scripts import SPACED_LETTER

_ROWS_AT_ONCE = 60
_MOST_CHARACTERS = 5000
_MOST_COMPARED_WORDS = 600
_PIECE = re.compile(rf"{SPACED_LETTER}+|\s+|\S")
_LINE, _WHAT, _BEFORE, _AFTER = range(4)
_Role = Qt.ItemDataRole


@dataclass(frozen=True, slots=True)
class DifferenceRow:
    """One row of the table."""

    line_number: int
    """The line's number in the table. It is 0 for a setting, and for a line that is gone."""
    what: str
    before: str
    after: str
    note: str = ""
    choice: int | None = None
    """Rows with the same choice are ticked together. A row with None has no check box."""


class DifferenceModel(QAbstractTableModel):
    ticked = Signal()

    def __init__(
        self, parent: QObject, count: int, row_at: Callable[[int], DifferenceRow], titles: tuple[str, str]
    ) -> None:
        super().__init__(parent)
        self.chosen: set[int] = set()
        self.rows: list[DifferenceRow] = []
        self._count, self._row_at, self._titles = count, row_at, (tr("Line"), "", *titles)

    def canFetchMore(self, parent: Index) -> bool:
        return not parent.isValid() and len(self.rows) < self._count

    def fetchMore(self, parent: Index) -> None:
        if more := range(len(self.rows), min(self._count, len(self.rows) + _ROWS_AT_ONCE)):
            self.beginInsertRows(ROOT, more[0], more[-1])
            self.rows += map(self._row_at, more)
            self.endInsertRows()

    def choose(self, chosen: set[int]) -> None:
        self.chosen = chosen
        self.dataChanged.emit(self.index(0, _LINE), self.index(len(self.rows) - 1, _LINE))
        self.ticked.emit()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> str | None:
        return self._titles[section] if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        has_tick = index.isValid() and index.column() == _LINE and self.rows[index.row()].choice is not None
        return super().flags(index) | (Qt.ItemFlag.ItemIsUserCheckable if has_tick else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        one, column = self.rows[index.row()], index.column()
        if role == _Role.AccessibleTextRole or (role == _Role.DisplayRole and column < _BEFORE):
            return (str(one.line_number or ""), one.what, one.before, f"{one.after} {one.note}".strip())[column]
        if role == _Role.CheckStateRole and column == _LINE and one.choice is not None:
            return Qt.CheckState.Checked if one.choice in self.chosen else Qt.CheckState.Unchecked
        if role == _Role.ForegroundRole:
            return theme.colour("muted")
        return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter if role == _Role.TextAlignmentRole else None

    def setData(self, index: Index, value: object, role: int = _Role.EditRole) -> bool:
        if role != _Role.CheckStateRole or (choice := self.rows[index.row()].choice) is None:
            return False
        self.choose(self.chosen ^ {choice})
        return True


class DifferenceTable(QTableView):
    def __init__(self, count: int, row_at: Callable[[int], DifferenceRow], titles: tuple[str, str]) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAlternatingRowColors(True)
        named(self, tr("Differences"))
        self.differences = DifferenceModel(self, count, row_at, titles)
        self.setModel(self.differences)
        self.setItemDelegate(_Texts(self))
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        header, width = self.horizontalHeader(), self.fontMetrics().horizontalAdvance
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.resizeSection(_LINE, width("00000") + 36)
        header.resizeSection(_WHAT, width("n" * 17))
        for column in (_BEFORE, _AFTER):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        header.sectionResized.connect(lambda column: self.resizeRowsToContents() if column == _AFTER else None)
        self.differences.rowsInserted.connect(self._fit_rows)
        self.differences.fetchMore(ROOT)
        self.setFixedHeight(min(400, max(150, 34 + 52 * count)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space ticks the selected rows, or unticks them if all are ticked."""
        if event.key() != Qt.Key.Key_Space:
            super().keyPressEvent(event)
            return
        rows, chosen = self.differences.rows, self.differences.chosen
        choices = {one for at in self.selectionModel().selectedRows() if (one := rows[at.row()].choice) is not None}
        self.differences.choose(chosen - choices if choices <= chosen else chosen | choices)

    def _fit_rows(self, _: Index, first: int, last: int) -> None:
        for row in range(first, last + 1):
            self.resizeRowToContents(row)


class _Texts(QStyledItemDelegate):
    def __init__(self, table: DifferenceTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if not option.state & QStyle.StateFlag.State_Selected:
            option.state &= ~QStyle.StateFlag.State_HasFocus  # The first cell would open looking like a button.
        super().paint(painter, option, index)
        if index.column() >= _BEFORE:
            document, context = self._document(index), QAbstractTextDocumentLayout.PaintContext()
            context.palette.setColor(QPalette.ColorRole.Text, theme.colour("text"))
            painter.save()
            painter.setClipRect(option.rect)
            painter.translate(option.rect.left(), option.rect.center().y() + 1 - document.size().height() / 2)
            document.documentLayout().draw(painter, context)
            painter.restore()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return super().sizeHint(option, index) if index.column() < _BEFORE else self._document(index).size().toSize()

    def _document(self, index: Index) -> QTextDocument:
        one, is_after = self._table.differences.rows[index.row()], index.column() == _AFTER
        tone = "success" if is_after else "danger"
        look = f"color: {theme.colour(tone).name()}; background: {theme.colour(f'{tone}_soft').name()}"
        look += "; font-weight: bold" if is_after else "; text-decoration: line-through"
        pieces = _pieces(one.before[:_MOST_CHARACTERS], one.after[:_MOST_CHARACTERS])[is_after]
        text = "".join(f'<span style="{look * differs}">{html.escape(words)}</span>' for words, differs in pieces)
        if is_after and one.note:
            text += (
                f'{text and "<br>"}<span style="color: {theme.colour("warning").name()}">{html.escape(one.note)}</span>'
            )
        document = QTextDocument(documentMargin=6, defaultFont=self._table.font())
        document.setDefaultTextOption(text_option(one.after if is_after else one.before))
        document.setHtml(f'<div style="white-space: pre-wrap">{text}</div>')
        document.setTextWidth(self._table.columnWidth(index.column()))
        return document


@lru_cache(maxsize=512)
def _pieces(before: str, after: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Each text as runs of words, and whether the other text lacks each run."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    matcher = SequenceMatcher(str.isspace, old, new, autojunk=len(new) > _MOST_COMPARED_WORDS)
    runs = matcher.get_opcodes()
    return (
        [("".join(old[first:last]), kind != "equal") for kind, first, last, _, _ in runs],
        [("".join(new[first:last]), kind != "equal") for kind, _, _, first, last in runs],
    )
