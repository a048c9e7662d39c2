"""The small dialogs that rename, copy, save and delete a project."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from app.dialogs.base import FittedDialog, MessageBox
from app.dialogs.errors import offer_to_replace
from app.files import choose
from app.pickers import LanguagePicker
from app.session import Session
from app.widgets import Label, button, named
from core.commands.base import Command
from core.commands.projects.files import SaveProjectFile
from core.commands.projects.library import DeleteProject, DuplicateProject
from core.commands.projects.settings import EditProject, SettingsPatch
from core.errors import DubroomError
from core.files import file_name
from core.messages import current_language, tr
from core.store.project_file import SUFFIX


def project_filter() -> str:
    return f"{tr('Dubroom projects')} (*{SUFFIX})"


def ask_name(session: Session, parent: QWidget, project_id: str, name: str) -> None:
    def rename() -> None:
        command = EditProject(project_id=project_id, settings=SettingsPatch(name=field.text()))
        session.send(command, lambda _: dialog.accept(), owner=dialog)

    dialog = FittedDialog(parent, tr("Rename the project"))
    field = named(QLineEdit(name, maxLength=255), tr("Name"))
    confirm = button(tr("Rename"), rename, "primary")
    field.textChanged.connect(lambda text: confirm.setEnabled(bool(text.strip())))
    dialog.lay_out(field, primary=confirm)
    field.selectAll()
    field.setFocus()
    dialog.open()


def ask_language(
    session: Session,
    parent: QWidget,
    title: str,
    answer: str,
    on_chosen: Callable[[str], object],
    note: str = "",
    *,
    taken: Collection[str] = (),
    spoken: str = "",
) -> None:
    """The languages in `taken` are left out, and the `spoken` one is offered but never suggested."""
    dialog = FittedDialog(parent, title)
    picker, explanation = LanguagePicker(tr("Dub into")), Label(wrap=True)
    for tag in taken:
        picker.removeItem(picker.findData(tag))
    suggestions = (session.settings.target_language, current_language(), "es", "fr", "de")
    picker.set_value(next((tag for tag in suggestions if tag and tag not in (*taken, spoken)), ""))
    dialog.lay_out(explanation, picker, primary=button(answer, dialog.accept, "primary"))
    explanation.say(note, "muted")
    dialog.accepted.connect(lambda: on_chosen(picker.value))
    picker.setFocus()
    dialog.open()


def duplicate_project(session: Session, parent: QWidget, project_id: str, on_copied: Callable[[str], object]) -> None:
    session.send(DuplicateProject(project_id=project_id), lambda reply: on_copied(reply.data.project_id), owner=parent)


def confirm_deletion(session: Session, parent: QWidget, project_id: str, name: str) -> None:
    text = tr(
        "The lines, voices and history of “{name}” will be gone for good. Its video and its exports stay.",
        name=name,
    )
    command = DeleteProject(project_id=project_id)
    MessageBox(
        parent, tr("Delete the project?"), text, tr("Delete"), lambda: session.send(command), destructive=True
    ).open()


def save_project_file(session: Session, parent: QWidget, project_id: str, name: str) -> None:
    def command(path: str, overwrite: bool) -> SaveProjectFile:
        return SaveProjectFile(project_id=project_id, path=path, overwrite=overwrite)

    save_file(session, parent, tr("Save a project file"), name, SUFFIX, project_filter(), command)


def save_file(
    session: Session,
    parent: QWidget,
    title: str,
    name: str,
    suffix: str,
    only: str,
    command: Callable[[str, bool], Command[Any]],
) -> None:
    """Ask where to save, and send `command(path, overwrite)`. A file is replaced only after a question."""

    def save(path: str, overwrite: bool = False) -> None:
        path = path if path.lower().endswith(suffix) else path + suffix

        def refused(error: DubroomError) -> None:
            if not offer_to_replace(parent, error, lambda: save(path, overwrite=True)):
                session.report(error)

        session.send(
            command(path, overwrite),
            lambda _: session.notify(tr("Saved {name}.", name=Path(path).name)),
            refused,
            owner=parent,
        )

    choose(parent, title, "save", save, only=only, start=Path(file_name(name) + suffix))
