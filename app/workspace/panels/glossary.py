"""The glossary, the names that stay untranslated, and notes for translators."""

from dataclasses import astuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from app.widgets import Label, column, icon_button, row
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.panels.tabs import MARGINS
from app.workspace.table.model import Index
from app.workspace.toolbar import passive
from core.commands.projects.settings import EditProject, GlossaryItem
from core.languages import language_word
from core.messages import tr
from core.model.limits import MAX_NOTES_LENGTH, MAX_PHRASE_LENGTH, MAX_TERMS

_MOST_ROWS_SHOWN = 10


class GlossaryPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.glossary = GlossaryTable(document)
        self.terms = TextField(document, tr("Names to leave untranslated"), _excess_of_terms, multiline=True)
        self.terms.setPlaceholderText(tr("One on each line. They also help recognition."))
        self.terms.show_rows(3)
        self.notes = TextField(document, tr("Notes"), lambda text: len(text) - MAX_NOTES_LENGTH, multiline=True)
        self.notes.setPlaceholderText(tr("Tone, audience, who is who. Assistants and language models read these."))
        self.notes.show_rows(5)
        self.add = passive(icon_button("plus", tr("Add a phrase"), self.glossary.add))
        self.remove = passive(icon_button("trash", tr("Remove the phrase"), self.glossary.remove))
        self.title = Label(kind="strong")
        heading = row(self.title, None, self.add, self.remove, spacing=2)
        fields = (part for one in (self.terms, self.notes) for part in (6, Label(one.accessibleName(), "strong"), one))
        self._shared = Label(tr("The names and the notes are the same for every language."), "muted", wrap=True)
        self.setLayout(column(heading, self.glossary, *fields, self._shared, None, spacing=5, margins=(MARGINS[0], 6)))
        document.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        document = self._document
        name = language_word(document.language)
        self.title.setText(tr("Glossary for {language}", language=name) if name else tr("Glossary"))
        self._shared.setVisible(len(document.project.languages) > 1)
        self.notes.bind(document.settings.notes, lambda text: document.settings_edit(notes=text))
        self.terms.bind("\n".join(document.settings.terms), self._terms_edit)
        self.glossary.catch_up()

    def _terms_edit(self, text: str) -> EditProject:
        return self._document.settings_edit(terms=[line for line in text.splitlines() if line.strip()])


def _excess_of_terms(text: str) -> int:
    lengths = [len(line.strip()) for line in text.splitlines() if line.strip()]
    return max(len(lengths) - MAX_TERMS, max(lengths, default=0) - MAX_PHRASE_LENGTH)


class GlossaryTable(QTableWidget):
    """The last row is always empty, for a new phrase. An empty source or translation is copied from another cell."""

    def __init__(self, document: Document) -> None:
        super().__init__(0, 3)
        self.setAccessibleName(tr("Glossary"))
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self._document = document
        self._saving = 0
        self._cells = _PhraseDelegate(document, self)
        self.setItemDelegate(self._cells)
        self.setHorizontalHeaderLabels([tr("Source"), tr("Translation"), tr("Say as")])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self._cells.commitData.connect(self._save)
        self._cells.closeEditor.connect(self._editor_closed)
        document.saving.connect(self._commit)
        document.language_changed.connect(self._show_another_language)

    def add(self) -> None:
        self.setCurrentCell(self.rowCount() - 1, 0)
        self.edit(self.currentIndex())

    def remove(self) -> None:
        if 0 <= self.currentRow() < self.rowCount() - 1:
            self.removeRow(self.currentRow())
            self._save()

    def catch_up(self) -> None:
        if not (self._saving or self._cells.editor):
            self._fill()

    def _show_another_language(self) -> None:
        """The table is saved whole, so no row of the language before may stay in it, even for a moment."""
        if editor := self._cells.editor:
            self._cells.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.NoHint)
        self._fill()

    def _fill(self) -> None:
        rows = [*map(astuple, self._document.project.dub.glossary), ("", "", "")]
        if rows != self._rows():
            self.setRowCount(len(rows))
            for number, texts in enumerate(rows):
                for place, text in enumerate(texts):
                    self.setItem(number, place, QTableWidgetItem(text))
        self._fit()

    def _rows(self) -> list[tuple[str, ...]]:
        return [
            tuple(item.text().strip() if (item := self.item(number, place)) else "" for place in range(3))
            for number in range(self.rowCount())
        ]

    def _commit(self) -> None:
        if self._cells.editor:
            self._cells.commitData.emit(self._cells.editor)

    def _editor_closed(self, editor: QWidget) -> None:
        if editor is self._cells.editor:  # After Tab, the next cell's editor is already open.
            self._cells.editor = None
            self._document.release(self._cells)
            self.catch_up()

    def _fit(self) -> None:
        shown = min(self.rowCount(), _MOST_ROWS_SHOWN) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(shown + self.horizontalHeader().sizeHint().height() + 2)

    def _save(self) -> None:
        def saved(_: object) -> None:
            self._saving -= 1
            self.catch_up()

        items = [
            GlossaryItem(source=source or target or say_as, target=target or source or say_as, say_as=say_as)
            for source, target, say_as in filter(any, self._rows())
        ]
        if any(self._rows()[-1]):
            self.insertRow(self.rowCount())
            self._fit()
        self._saving += 1
        typed = self._cells.editor.text() if self._cells.editor else ""
        self._document.save(lambda: self._document.settings_edit(glossary=items), saved, typed)


class _PhraseDelegate(QStyledItemDelegate):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.editor: QLineEdit | None = None
        self._document = document

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        self._document.hold(self)
        self.editor = QLineEdit(parent, maxLength=MAX_PHRASE_LENGTH)
        return self.editor
