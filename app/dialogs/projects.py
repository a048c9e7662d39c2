"""The small dialogs that rename, copy, save and delete a project."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from app.dialogs.base import FittedDialog, MessageBox
from app.dialogs.save_file import save_file
from app.session import Session
from app.widgets import button, named
from core.commands.projects.files import SaveProjectFile
from core.commands.projects.library import DeleteProject, DuplicateProject
from core.commands.projects.settings import EditProject, SettingsPatch
from core.messages import tr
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
