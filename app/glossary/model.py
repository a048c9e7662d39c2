"""One language's glossary as a table. Its last row is always empty, for a new phrase."""

from dataclasses import astuple

from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal

from app.formatting import one_line
from app.item_models import ROOT, Index
from app.widgets import plain_tip
from core.messages import tr
from core.model.glossary import Glossary, GlossaryEntry
from core.model.limits import MAX_PHRASES

_Role = Qt.ItemDataRole


class GlossaryModel(QAbstractTableModel):
    edited = Signal()
    refused = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.glossary: Glossary = ()
        self._shown: list[int] = []
        """The positions of the entries that the search found, and of those added since."""

    def show(self, glossary: Glossary, search: str) -> None:
        self.beginResetModel()
        self.glossary = glossary
        self._shown = [at for at, entry in enumerate(glossary) if not search or entry.holds(search)]
        self.endResetModel()

    def without(self, rows: set[int]) -> Glossary:
        gone = {self._shown[row] for row in rows if row < len(self._shown)}
        return tuple(entry for at, entry in enumerate(self.glossary) if at not in gone)

    def texts(self, row: int) -> tuple[str, ...]:
        return astuple(self.glossary[self._shown[row]]) if row < len(self._shown) else ("", "", "")

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._shown) + 1

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 3

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> str | None:
        is_asked = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return (tr("Source"), tr("Translation"), tr("Say as"))[section] if is_asked else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> str | None:
        if role not in (_Role.DisplayRole, _Role.EditRole, _Role.ToolTipRole):
            return None
        text = self.texts(index.row())[index.column()]
        return plain_tip(text) if role == _Role.ToolTipRole else text

    def setData(self, index: Index, value: object, role: int = _Role.EditRole) -> bool:
        """An empty source or translation is copied from another cell."""
        row, texts = index.row(), list(self.texts(index.row()))
        texts[index.column()] = one_line(str(value))
        source, target, say_as = texts
        if not any(texts) or tuple(texts) == self.texts(row):
            return False
        entry = GlossaryEntry(source or target or say_as, target or source or say_as, say_as)
        is_new = row == len(self._shown)
        at, phrase = len(self.glossary) if is_new else self._shown[row], entry.source.lower()
        if any(other.source.lower() == phrase for place, other in enumerate(self.glossary) if place != at):
            self.refused.emit(tr("“{phrase}” is already in the glossary. Change that entry.", phrase=entry.source))
            return False
        if at >= MAX_PHRASES:
            self.refused.emit(tr("A glossary holds at most {maximum} entries.", maximum=MAX_PHRASES))
            return False
        self.glossary = (*self.glossary[:at], entry, *self.glossary[at + 1 :])
        if is_new:
            self.beginInsertRows(ROOT, row + 1, row + 1)
            self._shown.append(at)
            self.endInsertRows()
        self.dataChanged.emit(self.index(row, 0), self.index(row, 2))
        self.edited.emit()
        return True
