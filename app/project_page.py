"""An open project: the workspace, with the header above it and its latest job below."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QWidget

from app.actions import Action
from app.dialogs.projects import ask_name, duplicate_project, save_project_file
from app.files import relink
from app.formatting import languages_text
from app.jobs.export import ExportDialog
from app.jobs.recent import JobsButton
from app.jobs.row import JobRow
from app.jobs.starting import dub_project
from app.session import Session
from app.widgets import Banner, ElidedLabel, Label, button, column, frame, row
from app.workspace.view import Workspace
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.commands.projects.library import OpenProject
from core.commands.sources import CheckSource
from core.errors import DubroomError
from core.events import Event, GrantsChanged, JobChanged, ProjectChanged
from core.messages import tr
from core.model.job import Job
from core.model.project import Project


class ProjectPage(QWidget):
    library_wanted = Signal()
    project_wanted = Signal(str)
    jobs_wanted = Signal()

    def __init__(self, session: Session, project: Project, parent: QWidget, has_news: bool) -> None:
        """`has_news` means that the project's last job ended while it wasn't open, so that job's result is shown."""
        super().__init__(parent)
        self._session = session
        self._has_news = has_news
        self.project = project
        self.name = ElidedLabel(kind="heading")
        self._languages = Label(kind="muted")
        self.dub_button = button(tr("Dub"), self._dub, icon_name="dub")
        self.dub_button.setToolTip(tr("Translate and voice whatever the project still lacks"))
        self.export_button = button(tr("Export"), self._export, "primary", "export")
        header = row(
            button(tr("Library"), self.library_wanted.emit, "quiet", "back"),
            6,
            self.name,
            4,
            self._languages,
            None,
            JobsButton(session, self.jobs_wanted.emit),
            self.dub_button,
            self.export_button,
            margins=(10, 6),
        )
        self.missing = Banner(button(tr("Relink…"), lambda: relink(session, self, project.id)))
        self._missing_frame = frame("header", column(self.missing, margins=(10, 6)))
        self.workspace = Workspace(session, project, self)
        self.job_bar = JobRow(session, "footer", closable=True)
        top = frame("header", header)
        layout = column(top, self._missing_frame, self.workspace, self.job_bar, spacing=0)
        layout.setStretchFactor(self.workspace, 1)
        self.setLayout(layout)
        self._missing_frame.hide()
        for part in (top, self.job_bar):
            for one in part.findChildren(QAbstractButton):
                one.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click takes no focus, so Space still plays.
        self.job_bar.lines_wanted.connect(self.select_lines)
        session.event_received.connect(self._follow)
        session.send(RecentJobs(project_id=project.id, limit=1), self._show_last_job)
        self._show_project()
        self._check_source()

    def menu_actions(self) -> list[Action]:
        session, project_id = self._session, self.project.id

        def rename() -> None:
            ask_name(session, self, project_id, self.project.settings.name)

        def copy() -> None:
            self.workspace.commit()
            duplicate_project(session, self, project_id, self.project_wanted.emit)

        def save() -> None:
            save_project_file(session, self, project_id, self.project.settings.name)

        return [
            Action("dub", tr("Dub"), self._dub, "file", "Ctrl+D", "dub", 1, self.dub_button.isEnabled),
            Action("export", tr("Export…"), self._export, "file", "Ctrl+E", "export", 1),
            Action("rename_project", tr("Rename the project…"), rename, "file", (), "rename", 2),
            Action("duplicate", tr("Duplicate the project"), copy, "file", (), "copy", 2),
            Action("save_project", tr("Save a project file…"), save, "file", "Ctrl+Shift+S", "file", 2),
            Action("library", tr("Back to the library"), self.library_wanted.emit, "file", "Ctrl+W", "back", 3),
            *self.workspace.menu_actions(),
        ]

    def select_lines(self, ids: Sequence[int]) -> None:
        self.workspace.select_lines(ids)

    def shut(self) -> None:
        self._session.event_received.disconnect(self._follow)
        self.workspace.shut()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._check_source()  # The person may have moved the video, or put it back.

    def _dub(self) -> None:
        self.workspace.commit()
        # Commands run in order, so the project in the reply includes the edit that was just committed.
        command = OpenProject(project_id=self.project.id)
        self._session.send(command, lambda reply: dub_project(self._session, self, reply.data), owner=self)

    def _export(self) -> None:
        self.workspace.commit()
        self._session.send(RecentJobs(project_id=self.project.id), self._open_export)

    def _open_export(self, reply: Reply[list[Job]]) -> None:
        exported = (Path(job.result["path"]).parent for job in reply.data if job.result and "path" in job.result)
        dialog = ExportDialog(self._session, self, self.project, next(exported, None))
        dialog.lines_wanted.connect(self.select_lines)
        dialog.open()

    def _follow(self, event: Event) -> None:
        if isinstance(event, ProjectChanged) and event.project.id == self.project.id:
            before, self.project = self.project, event.project
            if event.change.settings:
                self._show_project()
            if before.settings.source != self.project.settings.source:
                self._check_source()
        elif isinstance(event, JobChanged) and event.job.project_id == self.project.id:
            self._show_job(event.job)
        elif isinstance(event, GrantsChanged):
            self._check_source()

    def _show_project(self) -> None:
        self.name.setText(self.project.settings.name)
        self._languages.setText(languages_text(self.project.settings))
        self.setWindowTitle(self.project.settings.name)

    def _show_last_job(self, reply: Reply[list[Job]]) -> None:
        for job in reply.data:
            if self.job_bar.job is None and (job.active or self._has_news or (job.can_continue and job.error)):
                self._show_job(job)

    def _show_job(self, job: Job) -> None:
        self.job_bar.show_job(job)
        self.dub_button.setEnabled(not job.active)

    def _check_source(self) -> None:
        def checked(answer: object) -> None:
            self.missing.say(answer.message if isinstance(answer, DubroomError) else "")
            self._missing_frame.setVisible(isinstance(answer, DubroomError))

        self._session.send(CheckSource(project_id=self.project.id), checked, checked, owner=self)
