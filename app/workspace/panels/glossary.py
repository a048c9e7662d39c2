"""The glossary, the names that stay untranslated, and notes for translators."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from app.glossary.editor import GlossaryEditor
from app.widgets import Label, column
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.panels.tabs import MARGINS
from core.commands.glossaries import SetGlossaries
from core.commands.projects.settings import EditProject
from core.languages import language_word
from core.messages import tr
from core.model.glossary import Glossary
from core.model.limits import MAX_NOTES_LENGTH, MAX_PHRASE_LENGTH, MAX_TERMS

_MOST_ROWS_SHOWN = 7


class GlossaryPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._saving = 0
        self.glossary = GlossaryEditor(document.session, _MOST_ROWS_SHOWN)
        self.terms = TextField(document, tr("Names to leave untranslated"), _excess_of_terms, multiline=True)
        self.terms.setPlaceholderText(tr("One on each line. They also help recognition."))
        self.terms.show_rows(3)
        self.notes = TextField(document, tr("Notes"), lambda text: len(text) - MAX_NOTES_LENGTH, multiline=True)
        self.notes.setPlaceholderText(tr("Tone, audience, who is who. Assistants and language models read these."))
        self.notes.show_rows(5)
        self.title = Label(kind="strong")
        fields = (part for one in (self.terms, self.notes) for part in (6, Label(one.accessibleName(), "strong"), one))
        self._shared = Label(tr("The names and the notes are the same for every language."), "muted", wrap=True)
        parts = self.title, self.glossary, *fields, self._shared, None
        self.setLayout(column(*parts, spacing=5, margins=(MARGINS[0], 6)))
        self.glossary.edited.connect(self._save)
        self.glossary.typing_changed.connect(self._follow_typing)
        document.saving.connect(self.glossary.commit)
        document.language_changed.connect(self._show_glossaries)
        document.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        document = self._document
        name = language_word(document.language)
        self.title.setText(tr("Glossary for {language}", language=name) if name else tr("Glossary"))
        self._shared.setVisible(len(document.project.languages) > 1)
        self.notes.bind(document.settings.notes, lambda text: document.settings_edit(notes=text))
        self.terms.bind("\n".join(document.settings.terms), self._terms_edit)
        self._catch_up()

    def _catch_up(self) -> None:
        if not (self._saving or self.glossary.is_typing):
            self._show_glossaries()

    def _show_glossaries(self) -> None:
        project = self._document.project
        glossaries = {language: dub.settings.glossary for language, dub in project.dubs.items()}
        settings = project.settings
        self.glossary.show_glossaries(glossaries, project.language, settings.source_language, settings.name)

    def _follow_typing(self) -> None:
        if self.glossary.is_typing:
            self._document.hold(self.glossary)
        else:
            self._document.release(self.glossary)
            QTimer.singleShot(0, self, self._catch_up)  # The editor may be in the middle of a change.

    def _save(self, glossaries: dict[str, Glossary]) -> None:
        def saved(_: object) -> None:
            self._saving -= 1
            self._catch_up()

        self._saving += 1
        self._document.save(lambda: SetGlossaries(project_id=self._document.project.id, glossaries=glossaries), saved)

    def _terms_edit(self, text: str) -> EditProject:
        return self._document.settings_edit(terms=[line for line in text.splitlines() if line.strip()])


def _excess_of_terms(text: str) -> int:
    """By how much the list has too many names, or its longest name too many characters."""
    lengths = [len(line.strip()) for line in text.splitlines() if line.strip()]
    return max(len(lengths) - MAX_TERMS, max(lengths, default=0) - MAX_PHRASE_LENGTH)
