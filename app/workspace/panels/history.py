"""Who changed what, and rolling back or forward to any of it."""

from PySide6.QtCore import QAbstractTableModel, QDate, QDateTime, QLocale, Qt
from PySide6.QtGui import QFont, QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeView, QWidget

from app.icons import icon
from app.item_models import ROOT, Index
from app.theme import theme
from app.widgets import column, named, plain_tip, row
from app.workspace.document import Document
from app.workspace.panels.tabs import MARGINS
from app.workspace.review.history_entry import show_entry
from app.workspace.toolbar import passive_button
from core.commands.projects.history import ProjectHistory
from core.messages import tr
from core.model.history import Actor, HistoryEntry

_ICON_AND_PADDING = 46
_Role = Qt.ItemDataRole
_ICONS = {"person": ("person", "muted"), "assistant": ("assistant", "success"), "job": ("dub", "muted")}


class HistoryPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.entries = _EntriesModel(self)
        self.list = named(QTreeView(rootIsDecorated=False, uniformRowHeights=True), tr("History"), "rows")
        self.list.setModel(self.entries)
        self.list.setHeaderHidden(True)
        self.list.setMinimumHeight(60)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.roll = passive_button("", self._roll)
        self.changes = passive_button(tr("Show the changes"), self._show_changes)
        self.setLayout(column(self.list, row(self.changes, None, self.roll), margins=MARGINS))
        self.list.activated.connect(self._show_changes)
        self.list.selectionModel().currentChanged.connect(self._show_button)
        document.history_changed.connect(self._show)
        self._show_button()

    def showEvent(self, event: QShowEvent) -> None:
        self._document.list_history(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._document.list_history(False)

    def _chosen_id(self) -> int | None:
        index = self.list.currentIndex()
        return self.entries.ids[index.row()] if index.isValid() else None

    def _show(self) -> None:
        if self.isVisible() and self._document.history.entries != self.entries.rows:
            chosen, scrolled = self._chosen_id(), self.list.verticalScrollBar().value()
            self.entries.show(self._document.history.entries)
            self._fit_columns()
            if chosen in self.entries.ids:
                self.list.setCurrentIndex(self.entries.index(self.entries.ids.index(chosen), 0))
            self.list.verticalScrollBar().setValue(scrolled)
            self._show_button()

    def _fit_columns(self) -> None:
        """Who and when take only the room that they need, which leaves the rest for what was done."""
        width, entries = self.fontMetrics().horizontalAdvance, self.entries.rows
        names = {_actor_name(actor) for actor in {entry.actor for entry in entries}}
        self.list.setColumnWidth(0, min(max(map(width, names), default=0), width("n" * 12)) + _ICON_AND_PADDING)
        self.list.setColumnWidth(2, max((width(_when(entry)) for entry in entries[:1] + entries[-1:]), default=0) + 16)

    def _show_button(self) -> None:
        chosen, latest = self._chosen_id(), self.entries.latest_id
        self.changes.setEnabled(bool(chosen))
        self.roll.setEnabled(chosen not in (None, latest))
        self.roll.setText(tr("Redo up to here") if (chosen or 0) > latest else tr("Roll back to here"))

    def _show_changes(self) -> None:
        if self._chosen_id():
            show_entry(self._document, self, self.entries.rows[self.list.currentIndex().row()])

    def _roll(self) -> None:
        if (chosen := self._chosen_id()) is not None:
            self._document.send(ProjectHistory(project_id=self._document.project.id, action="rollTo", entry_id=chosen))


class _EntriesModel(QAbstractTableModel):
    """The entries, newest first, and then a row for the state before any of them."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[HistoryEntry] = []
        self.ids = [0]
        self.latest_id = 0

    def show(self, entries: list[HistoryEntry]) -> None:
        self.beginResetModel()
        self.rows, self.ids = entries, [*(entry.id for entry in entries), 0]
        self.latest_id = next((entry.id for entry in entries if entry.applied), 0)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 3

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        entry = self.rows[index.row()] if index.row() < len(self.rows) else None
        if role == _Role.DisplayRole:
            return _texts(entry)[index.column()]
        if role == _Role.ToolTipRole:
            return plain_tip(_texts(entry)[index.column()])
        if role == _Role.DecorationRole and entry and index.column() == 0:
            return icon(*_ICONS[entry.actor.kind])
        if role == _Role.ForegroundRole and (index.column() == 2 or not entry or not entry.applied):
            return theme.colour("muted")
        if role == _Role.FontRole and index.column() == 1:
            font = QFont()
            font.setBold(self.ids[index.row()] == self.latest_id)
            font.setStrikeOut(bool(entry and not entry.applied))
            return font
        return None


def _texts(entry: HistoryEntry | None) -> tuple[str, str, str]:
    return (_actor_name(entry.actor), entry.label, _when(entry)) if entry else ("", tr("The beginning"), "")


def _actor_name(actor: Actor) -> str:
    return {"person": tr("You"), "assistant": actor.name or tr("Assistant"), "job": "Dubroom"}[actor.kind]


def _when(entry: HistoryEntry) -> str:
    """The time of an entry from today, and the date of an older one."""
    when = QDateTime.fromSecsSinceEpoch(int(entry.created_at))
    part = when.time() if when.date() == QDate.currentDate() else when.date()
    return QLocale().toString(part, QLocale.FormatType.ShortFormat)
