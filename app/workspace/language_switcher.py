"""The project's languages, in its header: which one is on screen, how far each has come, and adding or removing one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from app.actions import Action, context_menu
from app.dialogs.languages import ask_language
from app.widgets import ElidedLabel, plain_tip, row
from app.workspace.document import Document
from app.workspace.language_progress import LanguageProgress
from core.commands.preview import DubProgress
from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.receipts import Receipt
from core.languages import language_name, language_word
from core.messages import mark, tr
from core.model.review import Problem

_LACKS: dict[Problem, str] = {
    "outdated": mark("{count} outdated"),
    "translationFailed": mark("{count} failed"),
    "untranslated": mark("{count} to translate"),
    "unvoiced": mark("{count} to voice"),
    "takeMissing": mark("{count} to record again"),
}


class LanguageSwitcher(QWidget):
    """With one language it is a single button. With several, their progress shows beside it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._wanted = ""
        """The language that a switch is on its way to. A second press of the shortcut goes on from there."""
        self.progress = LanguageProgress(document)
        self.button = QPushButton(autoDefault=True)
        self.button.setProperty("kind", "menu")
        self._listed: list[str] | None = None
        self.button.setToolTip(plain_tip(tr("Switch, add or remove a language")))
        self.button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.current, self.others = ElidedLabel(kind="muted"), ElidedLabel(kind="warning")
        # This label shrinks first, since it can list many languages.
        self.others.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(layout := row(self.button, self.current, self.others, None, spacing=14))
        layout.setStretchFactor(self.others, 100)
        self.progress.changed.connect(self._show)
        document.changed.connect(self._show)
        self._show()

    def menu_actions(self) -> list[Action]:
        def step(action_id: str, title: str, direction: int, key: str) -> Action:
            return Action(action_id, title, partial(self._step, direction), "view", key, "", 4, self._has_several)

        def removal() -> str:
            language = language_word(self._document.language)
            return tr("Remove {language}", language=language) if language else tr("Remove the language")

        return [
            Action("add_language", tr("Add language…"), self._add, "file", (), "plus", 2),
            Action("remove_language", removal, self._remove, "file", (), "trash", 2, self._has_several),
            step("next_language", tr("Next language"), 1, "F7"),
            step("previous_language", tr("Previous language"), -1, "Shift+F7"),
        ]

    def switch(self, language: str) -> None:
        """Show a language, and add it first if it is new."""

        def answered(_: Receipt | None) -> None:
            if self._wanted == language:
                self._wanted = ""

        document, self._wanted = self._document, language
        command = EditProject(project_id=document.project.id, settings=SettingsPatch(target_language=language))
        document.saving.emit()
        document.save(lambda: command, answered)

    def _has_several(self) -> bool:
        return len(self._document.project.languages) > 1

    def _languages(self) -> list[str]:
        return sorted(self._document.project.languages, key=language_name)

    def _step(self, direction: int) -> None:
        languages = self._languages()
        position = languages.index(self._wanted if self._wanted in languages else self._document.language)
        self.switch(languages[(position + direction) % len(languages)])

    def _add(self) -> None:
        project = self._document.project
        note = tr("It shares this project's transcript and speakers, and gets its own translations, voices and timing.")
        ask_language(
            self._document.session,
            self.window(),
            tr("Add a language"),
            tr("Add"),
            self.switch,
            note,
            taken=project.languages,
            spoken=project.settings.source_language,
        )

    def _remove(self) -> None:
        document, language = self._document, self._document.language

        def tell(receipt: Receipt | None) -> None:
            if receipt:
                document.session.notify(
                    tr("Removed {language}. Undo brings it back.", language=language_word(language))
                )

        document.saving.emit()
        document.save(lambda: EditProject(project_id=document.project.id, remove_language=language), tell)

    def _list_languages(self) -> None:
        def choice(language: str) -> Action:
            return Action(
                f"language_{language}",
                partial(self._item_text, language),
                partial(self.switch, language),
                "view",
                checked=lambda: language == self._document.language,
            )

        add, remove, *_ = self.menu_actions()
        menu = context_menu(self, [*map(choice, self._languages()), add, *([remove] if self._has_several() else [])])
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        if earlier := self.button.menu():
            earlier.close()
            earlier.deleteLater()
        self.button.setMenu(menu)
        self._listed = self._document.project.languages

    def _item_text(self, language: str) -> str:
        """A menu shows what follows a tab in a column of its own."""
        return f"{language_name(language)}\t{progress_text(self.progress.of(language))}"

    def _show(self) -> None:
        document, several = self._document, self._has_several()
        names = language_name(document.settings.source_language), language_name(document.language)
        self.button.setText(" → ".join(filter(None, names)).replace("&", "&&") or tr("Transcript"))
        progress = self.progress.of(document.language)
        # While lines are still to come, the page says how much is ready, and a count of lines would overstate it.
        is_counted = several and progress and not document.project.unfinished_spans
        self.current.say(progress_text(progress) if is_counted else "")
        outdated = [
            f"{language_word(language)} ({count})"
            for language in self._languages()
            if language != document.language and (other := self.progress.of(language))
            if (count := other.lacking.get("outdated"))
        ]
        self.others.say(tr("Outdated in {languages}", languages=", ".join(outdated)) if outdated else "")
        if self._listed != document.project.languages:
            self._list_languages()
        elif (menu := self.button.menu()).isVisible():
            for language, item in zip(self._languages(), menu.actions(), strict=False):
                item.setText(self._item_text(language))


def progress_text(progress: DubProgress | None) -> str:
    """A language's progress in words, such as "12 of 14 ready · 2 outdated"."""
    if progress is None:
        return tr("Counting…")
    if not progress.lines:
        return tr("No lines yet")
    lacks = (tr(text, count=count) for problem, text in _LACKS.items() if (count := progress.lacking.get(problem)))
    return " · ".join([tr("{ready} of {count} ready", ready=progress.ready, count=progress.lines), *lacks])
