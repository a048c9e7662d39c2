"""The glossary editor. It shows one language, imports and exports all of them, and leaves saving to its owner."""

import csv
import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from app.actions import Action, show_menu_under
from app.dialogs.errors import offer_to_replace
from app.files import choose, is_usable
from app.formatting import warnings_text
from app.glossary.model import GlossaryModel
from app.item_models import Index
from app.session import Session
from app.widgets import Label, column, icon_button, named, row, search_field
from core.commands.base import Reply
from core.commands.glossaries import ReadGlossaries, WriteGlossaries
from core.errors import DubroomError
from core.files import file_name
from core.languages import language_name
from core.media.sheets.files import SHEET_FORMATS
from core.media.sheets.glossaries import GlossaryFile
from core.messages import tr
from core.model.glossary import Glossary
from core.model.limits import MAX_PHRASE_LENGTH

_Key = QKeySequence.StandardKey


def sheet_patterns() -> str:
    return " ".join(f"*.{name}" for name in SHEET_FORMATS)


class GlossaryEditor(QWidget):
    edited = Signal(object)
    """It carries the glossaries that changed, by language."""
    typing_changed = Signal()

    def __init__(self, session: Session, most_rows: int = 10) -> None:
        super().__init__()
        self.glossaries: dict[str, Glossary] = {}
        self._session, self._most_rows = session, most_rows
        self._language = self._source_language = self._name = ""
        self.phrases = GlossaryModel(self)
        self.table = named(_GlossaryTable(self), tr("Glossary"))
        self._cells = _PhraseDelegate(self)
        self.search = search_field(tr("Find a phrase"), self._fill)
        self.add = icon_button("plus", tr("Add a phrase"), self._add)
        self.remove = icon_button("trash", tr("Remove the phrase"), self.remove_selected)
        self.more = icon_button("more", tr("Import, paste or export"), self._show_menu)
        for control in (self.add, self.remove, self.more):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.message = Label(wrap=True)
        self.message.hide()
        self.table.setModel(self.phrases)
        self.table.setItemDelegate(self._cells)
        bar = row(self.search, 4, self.add, self.remove, self.more, spacing=2)
        self.setLayout(column(bar, self.message, self.table, spacing=5))
        self._cells.opened.connect(self.typing_changed)
        self._cells.closeEditor.connect(self._editor_closed)
        self.phrases.edited.connect(self._typed)
        self.phrases.refused.connect(lambda text: self.message.say(text, "danger"))
        self._fill()

    @property
    def is_typing(self) -> bool:
        return self._cells.editor is not None

    def show_glossaries(
        self, glossaries: Mapping[str, Glossary], language: str, source_language: str = "", name: str = ""
    ) -> None:
        """`name` suggests the name of an exported file."""
        if is_other := language != self._language:
            self._stop_typing()
            self.message.say("")
        self.glossaries = {language: (), **glossaries}
        self._language, self._source_language, self._name = language, source_language, name
        if is_other or self.glossaries[language] != self.phrases.glossary:
            self._fill()

    def commit(self) -> None:
        """Put whatever is being typed into the glossary."""
        if self._cells.editor:
            self._cells.commitData.emit(self._cells.editor)

    def remove_selected(self) -> None:
        rows = self._selected_rows()
        self._stop_typing()
        if (left := self.phrases.without(set(rows))) != self.phrases.glossary:
            self._take({self._language: left})
            self.table.setCurrentIndex(self.phrases.index(min(rows[0], self.phrases.rowCount() - 1), 0))

    def copy(self) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(self.phrases.texts, self._selected_rows()))
        QApplication.clipboard().setText(text.getvalue())

    def paste(self) -> None:
        self._read(pasted=QApplication.clipboard().text())

    def import_file(self) -> None:
        def picked(path: str) -> None:
            if is_usable(self._session, path):
                self._read(path=path)

        choose(self, tr("Import a glossary"), "file", picked, only=f"{tr('Sheets')} ({sheet_patterns()} *.txt)")

    def export_file(self) -> None:
        name = file_name(tr("{name} glossary", name=self._name).strip())
        only = f"{tr('Sheets')} ({sheet_patterns()})"
        choose(self, tr("Export the glossary"), "save", self._write, only=only, start=Path(f"{name}.xlsx"))

    def _selected_rows(self) -> list[int]:
        spans = self.table.selectionModel().selection()
        return sorted({at for span in spans.toList() for at in range(span.top(), span.bottom() + 1)})

    def _add(self) -> None:
        self._stop_typing()
        self.table.setCurrentIndex(self.phrases.index(self.phrases.rowCount() - 1, 0))
        self.table.edit(self.table.currentIndex())

    def _show_menu(self) -> None:
        actions = (
            Action("import_glossary", tr("Import a file…"), self.import_file, "edit", icon="download"),
            Action("paste_glossary", tr("Paste rows"), self.paste, "edit", icon="copy"),
            Action("export_glossary", tr("Export…"), self.export_file, "edit", icon="export", section=1),
        )
        show_menu_under(self.more, actions)

    def _read(self, path: str = "", pasted: str = "") -> None:
        self._stop_typing()
        languages = [self._language, *(tag for tag in self.glossaries if tag != self._language)]
        command = ReadGlossaries(path=path, pasted=pasted, source_language=self._source_language, languages=languages)
        self._session.send(command, self._merge, self._complain, owner=self)

    def _merge(self, reply: Reply[GlossaryFile]) -> None:
        self._stop_typing()
        try:
            merged = {tag: reply.data.merged_into(old, tag) for tag, old in self.glossaries.items()}
        except DubroomError as error:
            self._complain(error)
            return
        changed = {tag: new for tag, new in merged.items() if new != self.glossaries[tag]}
        told = [_summary(tag, self.glossaries[tag], new) for tag, new in changed.items()] or [tr("Nothing is new.")]
        if changed:
            self._take(changed)
        text = "\n".join(filter(None, (" ".join(told), warnings_text(reply.warnings))))
        self.message.say(text, "warning" if reply.warnings else "muted")

    def _write(self, path: str, overwrite: bool = False) -> None:
        def refused(error: DubroomError) -> None:
            if not offer_to_replace(self, error, partial(self._write, path, True)):
                self._complain(error)

        self.commit()
        path = path if Path(path).suffix else f"{path}.xlsx"
        source = self._source_language
        command = WriteGlossaries(path=path, overwrite=overwrite, source_language=source, glossaries=self.glossaries)
        saved = tr("Saved as {name}.", name=Path(path).name)
        self._session.send(command, lambda _: self.message.say(saved, "muted"), refused, owner=self)

    def _complain(self, error: DubroomError) -> None:
        self.message.say(error.message, "danger")

    def _typed(self) -> None:
        self._take({self._language: self.phrases.glossary})
        self._fit()

    def _take(self, changed: dict[str, Glossary]) -> None:
        self.glossaries = self.glossaries | changed
        self.message.say("")
        if self.glossaries[self._language] is not self.phrases.glossary:
            self._fill()
        self.edited.emit(changed)

    def _fill(self) -> None:
        current, scrolled = self.table.currentIndex(), self.table.verticalScrollBar().value()
        self._stop_typing()
        self.phrases.show(self.glossaries.get(self._language, ()), self.search.text().strip())
        self.table.setCurrentIndex(self.phrases.index(current.row(), current.column()))
        self.table.verticalScrollBar().setValue(scrolled)
        self._fit()

    def _fit(self) -> None:
        table, count = self.table, len(self.phrases.glossary)
        shown = min(count + 1, self._most_rows) * table.verticalHeader().defaultSectionSize()
        table.setFixedHeight(shown + table.horizontalHeader().sizeHint().height() + 2)
        self.search.setPlaceholderText(tr("Find among {count}", count=count) if count > 1 else tr("Find a phrase"))

    def _stop_typing(self) -> None:
        self.commit()
        if editor := self._cells.editor:
            self._cells.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.NoHint)

    def _editor_closed(self, editor: QWidget) -> None:
        if editor is self._cells.editor:  # After Tab, the next cell's editor is already open.
            self._cells.editor = None
            self.typing_changed.emit()


def _summary(language: str, old: Glossary, new: Glossary) -> str:
    added = len(new) - len(old)
    counts = tr("{added} added, {changed} changed.", added=added, changed=len(set(new) - set(old)) - added)
    return f"{language_name(language)}: {counts}" if language else counts


class _GlossaryTable(QTableView):
    """It takes the keys for copying, pasting and deleting before any menu does."""

    def __init__(self, editor: GlossaryEditor) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self._keys = {_Key.Copy: editor.copy, _Key.Paste: editor.paste, _Key.Delete: editor.remove_selected}
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()

    def event(self, event: QEvent) -> bool:
        kinds = (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if isinstance(event, QKeyEvent) and event.type() in kinds and self.state() != self.State.EditingState:
            # On X11 the standard Delete includes Ctrl+D, which is Dub's shortcut.
            for run in (run for key, run in self._keys.items() if event.matches(key) and event.key() != Qt.Key.Key_D):
                if event.type() == QEvent.Type.KeyPress:
                    run()
                event.accept()
                return True
        return super().event(event)


class _PhraseDelegate(QStyledItemDelegate):
    opened = Signal()

    def __init__(self, parent: GlossaryEditor) -> None:
        super().__init__(parent)
        self.editor: QLineEdit | None = None
        self._glossary = parent

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        self.editor = _PhraseField(parent, maxLength=MAX_PHRASE_LENGTH)
        self.editor.rows_pasted.connect(self._glossary.paste, Qt.ConnectionType.QueuedConnection)
        self.opened.emit()
        return self.editor


class _PhraseField(QLineEdit):
    rows_pasted = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(_Key.Paste) and "\t" in QApplication.clipboard().text().strip():
            self.rows_pasted.emit()
        else:
            super().keyPressEvent(event)
