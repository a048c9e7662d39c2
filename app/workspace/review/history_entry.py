"""Shows what one history entry changed, so that a person can check an assistant's or a job's work."""

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from app.dialogs.base import FittedDialog
from app.widgets import Label
from app.workspace.document import Document
from app.workspace.review.difference_table import DifferenceRow, DifferenceTable
from app.workspace.review.values import field_title, value_text
from core.commands.base import Reply
from core.commands.projects.history import ReadDifferences
from core.languages import language_name
from core.messages import tr
from core.model.differences import Difference
from core.model.history import HistoryEntry


def show_entry(document: Document, parent: QWidget, entry: HistoryEntry) -> None:
    def show(reply: Reply[list[Difference]]) -> None:
        EntryDialog(document, parent, entry, reply.data).open()

    document.send(ReadDifferences(project_id=document.project.id, entry_id=entry.id), show)


class EntryDialog(FittedDialog):
    def __init__(self, document: Document, parent: QWidget, entry: HistoryEntry, found: list[Difference]) -> None:
        super().__init__(parent, entry.label)
        self._document, self._found = document, found
        self.table = DifferenceTable(len(found), self._row, (tr("Before"), tr("After")))
        self.table.doubleClicked.connect(self._go_to_line)
        hint = tr("Changes: {count}. Double-click one to go to its line.", count=len(found))
        parts = (Label(hint, "muted"), self.table) if found else (Label(tr("It changed no text or setting."), "muted"),)
        self.lay_out(*parts, primary=None, dismiss=tr("Close"), width=900 if found else 460)

    def _row(self, position: int) -> DifferenceRow:
        one = self._found[position]
        language = language_name(one.language) if one.language != self._document.language else ""
        what = " · ".join(filter(None, (field_title(one.field), one.subject, language)))
        number = self._document.project.segments.number(one.id or 0)
        return DifferenceRow(number, what, value_text(one.field, one.before), value_text(one.field, one.after))

    def _go_to_line(self, index: QModelIndex) -> None:
        if (line_id := self._found[index.row()].id) in self._document.project.transcript and line_id:
            self._document.select([line_id], reveal=True)
            self.accept()
