"""What one history entry changed, so that a person can check an assistant's or a job's work."""

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from app.dialogs.base import Sheet
from app.timecode import format_time
from app.widgets import Label
from app.workspace.document import Document
from app.workspace.review.table import Contrast, ContrastTable
from core.commands.base import Reply
from core.commands.projects.history import ReadDifferences
from core.languages import language_name
from core.messages import mark, tr
from core.model.differences import Difference
from core.model.history import HistoryEntry

FIELD_TITLES = {
    "sourceText": mark("Source"),
    "targetText": mark("Translation"),
    "spokenText": mark("Spoken text"),
    "translatedFrom": mark("Translated from"),
    "speakerName": mark("Speaker"),
    "window": mark("Window"),
    "spoken": mark("Spoken at"),
    "keepOriginal": mark("Original sound"),
    "take": mark("Take"),
    "ownTake": mark("Own take"),
    "speed": mark("Speed"),
    "volumeDb": mark("Volume"),
    "sourceBreaks": mark("Caption breaks"),
    "targetBreaks": mark("Caption breaks"),
    "comment": mark("Comment"),
    "approved": mark("Approved"),
    "glossary": mark("Glossary"),
    "terms": mark("Names to leave untranslated"),
    "notes": mark("Notes"),
    "name": mark("Name"),
    "voice": mark("Voice"),
    "translator": mark("Translator"),
    "model": mark("Recogniser"),
    "language": mark("Language"),
    "targetLanguage": mark("Language"),
}


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return tr("Yes") if value else tr("No")
    if isinstance(value, tuple):
        return " – ".join(map(format_time, value))
    return "" if value is None else str(value)


def show_entry(document: Document, parent: QWidget, entry: HistoryEntry) -> None:
    def show(reply: Reply[list[Difference]]) -> None:
        EntryDialog(document, parent, entry, reply.data).open()

    document.send(ReadDifferences(project_id=document.project.id, entry_id=entry.id), show)


class EntryDialog(Sheet):
    def __init__(self, document: Document, parent: QWidget, entry: HistoryEntry, found: list[Difference]) -> None:
        super().__init__(parent, entry.label)
        self._document, self._found = document, found
        self.table = ContrastTable(len(found), self._contrast, (tr("Before"), tr("After")))
        self.table.doubleClicked.connect(self._go_to_line)
        hint = tr("Changes: {count}. Double-click one to go to its line.", count=len(found))
        parts = (Label(hint, "muted"), self.table) if found else (Label(tr("It changed no text or setting."), "muted"),)
        self.lay_out(*parts, primary=None, dismiss=tr("Close"), width=900 if found else 460)

    def _contrast(self, position: int) -> Contrast:
        one = self._found[position]
        title = tr(FIELD_TITLES[one.field]) if one.field in FIELD_TITLES else one.field
        language = language_name(one.language) if one.language != self._document.language else ""
        what = " · ".join(filter(None, (title, one.subject, language)))
        return Contrast(one.id, what, value_text(one.before), value_text(one.after))

    def _go_to_line(self, index: QModelIndex) -> None:
        if (line_id := self._found[index.row()].id) in self._document.project.transcript and line_id:
            self._document.select([line_id], reveal=True)
            self.accept()
