"""The series dialog. It changes nothing until Save, which first shows what the change does to the episodes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from app.dialogs.base import Dialog, MessageBox, answer_buttons
from app.dialogs.defaults import DefaultsForm
from app.dialogs.languages import LanguagesDialog
from app.glossary.editor import GlossaryEditor
from app.jobs.many_projects import dub_projects
from app.pickers import Picker
from app.series.cast import CastEditor
from app.series.effects import EffectsDialog
from app.series.files import confirm_series_deletion, save_series_file
from app.session import Session
from app.widgets import Banner, ElidedLabel, Form, Label, LayoutItem, button, column, frame, named, row
from core.commands.base import Reply
from core.commands.defaults import DefaultsChoice
from core.commands.projects.settings import GlossaryItem
from core.commands.series.editing import ChangedSeries, ChangeSeries
from core.commands.series.patch import GlossaryChange
from core.commands.series.reading import OpenedSeries, OpenSeries
from core.errors import DubroomError
from core.languages import language_name
from core.messages import tr
from core.model.glossary import Glossary
from core.model.limits import MAX_LANGUAGES, MAX_NOTES_LENGTH, MAX_PHRASE_LENGTH, MAX_TERMS
from core.model.series import Series

_GLOSSARY_ROWS = 10


def edit_series(session: Session, parent: QWidget, series_id: str) -> None:
    session.send(
        OpenSeries(series_id=series_id), lambda reply: SeriesDialog(session, parent, reply.data).open(), owner=parent
    )


class SeriesDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, opened: OpenedSeries) -> None:
        super().__init__(parent, tr("Series"))
        self._session, self._parent = session, parent
        self._series = series = opened.series
        self._languages = list(series.languages)
        self.name = QLineEdit(series.name, placeholderText=series.name, maxLength=255)
        self._languages_text = ElidedLabel()
        languages = row(self._languages_text, button(tr("Change…"), self._choose_languages))
        languages.setStretch(0, 1)
        self.cast = CastEditor(session, series, opened.appearances)
        self.glossary = GlossaryEditor(session, _GLOSSARY_ROWS)
        self.glossary.glossaries = dict(series.glossaries)
        self.glossary_language = Picker(tr("Glossary for"))
        self.glossary_language.chosen.connect(self._show_glossary)
        self.terms = _text_box(tr("Names to leave untranslated"), "\n".join(series.terms))
        self.terms.setPlaceholderText(tr("One on each line. They also help recognition."))
        self.notes = _text_box(tr("Notes"), series.notes)
        self.notes.setPlaceholderText(tr("Tone, audience, who is who. Assistants and language models read these."))
        self.defaults = DefaultsForm(session, series.defaults, session.settings.defaults)
        self._glossary_note = ElidedLabel(kind="muted")
        above = row(self._glossary_note, Label(tr("Glossary for"), "muted"), self.glossary_language)
        above.setStretch(0, 1)
        boxes = [column(Label(one.accessibleName(), "strong"), one) for one in (self.notes, self.terms)]
        self.tabs = named(QTabWidget(), tr("Series"))
        self._add_tab(tr("Cast"), self.cast)
        self._add_tab(tr("Glossary"), above, self.glossary, None)
        self._add_tab(tr("Notes"), row(*boxes, spacing=16))
        self._add_tab(tr("Settings"), self.defaults, None)
        self.problem = Banner()
        self._save_button = button(tr("Save"), partial(self._save, lambda _: self.accept()), "primary")
        buttons = row(
            button(tr("Save a series file…"), partial(self._save, self._save_file), "quiet", "file"),
            button(
                tr("Delete…"), partial(confirm_series_deletion, session, self, series, self.accept), "quiet", "trash"
            ),
            None,
            answer_buttons(self._save_button, dismiss=button(tr("Cancel"), self.reject)),
        )
        form = Form((tr("Name"), self.name), (tr("Languages"), languages))
        self.setLayout(column(form, self.tabs, self.problem, buttons, spacing=12, margins=(22, 18)))
        self.resize(820, 640)
        self._show_languages()

    def reject(self) -> None:
        if self._problem() or self._changes():
            text = tr("The series and its episodes stay as they were.")
            discard = partial(Dialog.reject, self)
            title = tr("Discard your changes?")
            MessageBox(self, title, text, tr("Discard"), discard, dismiss=tr("Keep editing"), destructive=True).open()
        else:
            super().reject()

    def _add_tab(self, title: str, *parts: LayoutItem) -> None:
        layout = column(*parts, spacing=10)
        layout.setContentsMargins(0, 12, 0, 0)
        self.tabs.addTab(frame("", layout), title)

    def _choose_languages(self) -> None:
        def chosen(tags: list[str]) -> None:
            self._languages = sorted(tags, key=[*self._languages, *tags].index)
            self._show_languages()

        LanguagesDialog(self, "", self._languages, chosen).open()

    def _show_languages(self) -> None:
        tags = self._languages
        self._languages_text.say(", ".join(map(language_name, tags)) or tr("None yet"), "" if tags else "muted")
        self.cast.set_languages(tags)
        self.glossary_language.set_options((tag, language_name(tag)) for tag in tags)
        self._glossary_note.setText(tr("Every episode uses these wordings.") if tags else tr("Add a language first."))
        self.glossary.setEnabled(bool(tags))
        self._show_glossary()

    def _show_glossary(self) -> None:
        self.glossary.commit()
        if language := self.glossary_language.value:
            source = self.defaults.defaults.over(self._session.settings.defaults).source_language or ""
            glossaries = dict.fromkeys(self._languages, ()) | self.glossary.glossaries
            self.glossary.show_glossaries(glossaries, language, source, self._series.name)

    def _terms(self) -> list[str]:
        return [line.strip() for line in self.terms.toPlainText().splitlines() if line.strip()]

    def _problem(self) -> str:
        """Why the fields can't be saved as they are, if they can't."""
        if len(self.notes.toPlainText()) > MAX_NOTES_LENGTH:
            return tr("The notes can have at most {maximum} characters. Shorten them.", maximum=MAX_NOTES_LENGTH)
        if len(terms := self._terms()) > MAX_TERMS or any(len(term) > MAX_PHRASE_LENGTH for term in terms):
            return tr(
                "At most {maximum} names can be left untranslated, each of up to {length} characters.",
                maximum=MAX_TERMS,
                length=MAX_PHRASE_LENGTH,
            )
        if len(self._languages) > MAX_LANGUAGES:
            return tr("A series has at most {maximum} languages. Remove some.", maximum=MAX_LANGUAGES)
        return ""

    def _changes(self) -> dict[str, Any]:
        """Only the fields that the person changed, so that Save keeps what a job or an assistant changed meanwhile."""
        self.glossary.commit()
        series, name, notes = self._series, self.name.text().strip(), self.notes.toPlainText()
        glossaries = [
            _glossary_change(language, old, new)
            for language, new in self.glossary.glossaries.items()
            if new != (old := series.glossaries.get(language, ()))
        ]
        fields = {
            "name": (name, name not in ("", series.name)),
            "languages": (self._languages, tuple(self._languages) != series.languages),
            "notes": (notes, notes != series.notes),
            "terms": (self._terms(), tuple(self._terms()) != series.terms),
            "defaults": (DefaultsChoice.of(self.defaults.defaults), self.defaults.defaults != series.defaults),
            "glossaries": (glossaries, bool(glossaries)),
            "cast": (cast := self.cast.changes(), bool(cast)),
        }
        return {field: value for field, (value, is_changed) in fields.items() if is_changed}

    def _save(self, then: Callable[[Series], object]) -> None:
        self.problem.say(problem := self._problem(), "danger")
        if problem:
            return
        if not (changes := self._changes()):
            then(self._series)
            return

        def send(preview: bool, on_done: Callable[[Reply[ChangedSeries]], object]) -> None:
            self.setEnabled(False)
            command = ChangeSeries(series_id=self._series.id, preview=preview, **changes)
            self._session.send(command, on_done, self._refused, owner=self)

        def previewed(reply: Reply[ChangedSeries]) -> None:
            self.setEnabled(True)
            if reply.data.episodes:
                EffectsDialog(self, reply.data.episodes, apply).open()
            else:
                apply(False)

        def apply(dubs: bool) -> None:
            send(False, partial(applied, dubs))

        def applied(dubs: bool, reply: Reply[ChangedSeries]) -> None:
            self.accept()
            then(reply.data.series)
            if dubs:
                dub_projects(self._session, self._parent, {one.project_id: one.name for one in reply.data.episodes})

        send(True, previewed)

    def _refused(self, error: DubroomError) -> None:
        self.setEnabled(True)
        self.problem.say(error.message, "danger")

    def _save_file(self, series: Series) -> None:
        save_series_file(self._session, self if self.isVisible() else self._parent, series)


def _text_box(name: str, text: str) -> QPlainTextEdit:
    return named(QPlainTextEdit(text, tabChangesFocus=True), name)


def _glossary_change(language: str, old: Glossary, new: Glossary) -> GlossaryChange:
    unchanged, kept = set(old), {entry.source.lower() for entry in new}
    return GlossaryChange(
        language=language,
        entries=[
            GlossaryItem(source=one.source, target=one.target, say_as=one.say_as) for one in new if one not in unchanged
        ],
        remove=[entry.source for entry in old if entry.source.lower() not in kept],
    )
