"""An open project: the workspace, with the header above it and its jobs below."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QAbstractButton, QWidget

from app.actions import Action
from app.dialogs.projects import ask_name, duplicate_project, save_project_file
from app.export.one_project import ExportDialog
from app.files import relink
from app.formatting import ready_times
from app.jobs.bar import JobBar
from app.jobs.dialog import JobsButton
from app.jobs.start import dub_project
from app.session import Session
from app.widgets import Banner, ElidedLabel, Label, button, column, frame, row
from app.workspace.language_switcher import LanguageSwitcher
from app.workspace.toolbar import passive
from app.workspace.view import Workspace
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.commands.sources import CheckSource
from core.errors import DubroomError
from core.events import Event, GrantsChanged
from core.messages import tr
from core.model.change import Change
from core.model.job import Job
from core.model.project import Project

_NAME_WIDTH = 220


class ProjectPage(QWidget):
    library_wanted = Signal()
    project_wanted = Signal(str)
    jobs_wanted = Signal()

    def __init__(self, session: Session, project: Project, parent: QWidget, has_news: bool) -> None:
        """`has_news` means that the project's last job ended while it wasn't open, so that job's result is shown."""
        super().__init__(parent)
        self._session = session
        self.workspace = Workspace(session, project, self)
        self.name = ElidedLabel(kind="heading")
        self.languages = LanguageSwitcher(self.workspace.document)
        self.dub_button = button(tr("Dub"), self._dub, icon_name="dub")
        self.dub_button.setToolTip(tr("Translate and voice whatever this language still lacks"))
        self.dub_all_button = button(tr("Dub all"), partial(self._dub, every_language=True))
        self.dub_all_button.setToolTip(tr("Translate and voice whatever any language still lacks"))
        self.export_button = button(tr("Export"), self._export, "primary", "export")
        self.unfinished = Label()
        header = row(
            button(tr("Library"), self.library_wanted.emit, "quiet", "back"),
            6,
            self.name,
            4,
            self.languages,
            self.unfinished,
            JobsButton(session, self.jobs_wanted.emit),
            self.dub_button,
            self.dub_all_button,
            self.export_button,
            margins=(10, 6),
        )
        self.missing = Banner(button(tr("Relink…"), lambda: relink(session, self, project.id)))
        self._missing_frame = frame("header", column(self.missing, margins=(10, 6)))
        header.setStretchFactor(self.languages, 1)
        self.jobs = JobBar(session, project.id, has_news)
        top = frame("header", header)
        layout = column(top, self._missing_frame, self.workspace, self.jobs, spacing=0)
        layout.setStretchFactor(self.workspace, 1)
        self.setLayout(layout)
        self._missing_frame.hide()
        for one in top.findChildren(QAbstractButton):
            passive(one)
        self.jobs.lines_wanted.connect(self.select_lines)
        self.jobs.changed.connect(self._show_dub_buttons)
        self.jobs.changed.connect(self._show_unfinished)
        self.workspace.document.changed.connect(self._follow_change)
        session.event_received.connect(self._follow)
        self._show_project()
        self._show_unfinished()
        self._check_source()

    @property
    def project(self) -> Project:
        return self.workspace.document.project

    @property
    def is_in_use(self) -> bool:
        return self.workspace.is_in_use

    def menu_actions(self) -> list[Action]:
        session, project_id = self._session, self.project.id

        def rename() -> None:
            ask_name(session, self, project_id, self.project.settings.name)

        def copy() -> None:
            self.workspace.commit()
            duplicate_project(session, self, project_id, self.project_wanted.emit)

        def save() -> None:
            save_project_file(session, self, project_id, self.project.settings.name)

        dub_all = partial(self._dub, every_language=True)
        return [
            Action("dub", tr("Dub"), self._dub, "file", "Ctrl+D", "dub", 1, self.dub_button.isEnabled),
            Action("dub_all", tr("Dub all languages"), dub_all, "file", "Ctrl+Shift+D", "", 1, self._can_dub_all),
            Action("export", tr("Export…"), self._export, "file", "Ctrl+E", "export", 1),
            *self.languages.menu_actions(),
            Action("rename_project", tr("Rename the project…"), rename, "file", (), "rename", 2),
            Action("duplicate", tr("Duplicate the project"), copy, "file", (), "copy", 2),
            Action("save_project", tr("Save a project file…"), save, "file", "Ctrl+Shift+S", "file", 2),
            Action("library", tr("Back to the library"), self.library_wanted.emit, "file", "Ctrl+W", "back", 3),
            *self.workspace.menu_actions(),
        ]

    def select_lines(self, ids: Sequence[int]) -> None:
        self.workspace.select_lines(ids)

    def show_line(self, segment_id: int) -> None:
        self.workspace.show_line(segment_id)

    def shut(self) -> None:
        self._session.event_received.disconnect(self._follow)
        self.jobs.shut()
        self.workspace.shut()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._check_source()  # The person may have moved the video, or put it back.

    def _dub(self, every_language: bool = False) -> None:
        self.workspace.document.when_saved(lambda project: dub_project(self._session, self, project, every_language))

    def _can_dub_all(self) -> bool:
        return len(self.project.languages) > 1 and self.dub_all_button.isEnabled()

    def _export(self) -> None:
        def ask(project: Project) -> None:
            self.workspace.document.send(RecentJobs(project_id=project.id), partial(self._open_export, project))

        self.workspace.document.when_saved(ask)

    def _open_export(self, project: Project, reply: Reply[list[Job]]) -> None:
        exported = (Path(job.result["path"]).parent for job in reply.data if job.result and "path" in job.result)
        selection, crop_frame = self.workspace.document.selection, self.workspace.picture.crop_frame
        dialog = ExportDialog(self._session, self, project, next(exported, None), selection, crop_frame.crop)
        dialog.crop_chosen.connect(crop_frame.set_crop)
        dialog.lines_wanted.connect(self.select_lines)
        dialog.open()

    def _follow(self, event: Event) -> None:
        if isinstance(event, GrantsChanged):
            self._check_source()

    def _follow_change(self, change: Change) -> None:
        self._show_unfinished()
        if change.settings or change.dubs:
            self._show_project()
        if change.settings and change.settings[0].source != change.settings[1].source:
            self._check_source()

    def _show_project(self) -> None:
        self.name.setText(self.project.settings.name)
        # A long name leaves room for the progress of several languages.
        self.name.setMaximumWidth(_NAME_WIDTH if len(self.project.languages) > 1 else self.maximumWidth())
        self.setWindowTitle(self.project.settings.name)
        self._show_dub_buttons()

    def _show_dub_buttons(self) -> None:
        """A button is off only while a running job is already doing its work. Any other dub can wait its turn."""
        project = self.project
        orders = [job.order for job in self.jobs.running if job.order and job.order.processes]
        busy = {language for order in orders for language in (project.dubs if order.transcribe else order.languages)}
        self.dub_button.setEnabled(project.language not in busy)
        self.dub_all_button.setEnabled(not busy.issuperset(project.dubs))
        self.dub_all_button.setVisible(len(project.languages) > 1)

    def _show_unfinished(self) -> None:
        """Say how much of the video has its lines and, if no job is adding the rest, that Dub will."""
        times = ready_times(self.project.settings)
        if not self.project.unfinished_spans:
            self.unfinished.hide()
        elif self.workspace.document.is_being_transcribed:
            self.unfinished.say(tr("{ready} of {whole} is ready", **times), "muted")
        else:
            self.unfinished.say(tr("Only {ready} of {whole} is ready. Dub finishes it.", **times), "warning")

    def _check_source(self) -> None:
        def checked(answer: object) -> None:
            self.missing.say(answer.message if isinstance(answer, DubroomError) else "")
            self._missing_frame.setVisible(isinstance(answer, DubroomError))

        self._session.send(CheckSource(project_id=self.project.id), checked, checked, owner=self)
