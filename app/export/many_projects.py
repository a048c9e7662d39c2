"""Exporting many projects into one folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.dialogs.errors import offer_to_replace_several
from app.dialogs.refusals import report_refusals
from app.export.base import ExportDialogBase
from app.session import Session
from app.widgets import Banner
from core.commands.base import Reply
from core.commands.export_dialog import ExportObstacles, Obstacles, OpenProjects
from core.commands.exports import ExportProjects
from core.commands.many_projects import Outcome
from core.dubbing.packages import paths_of
from core.errors import DubroomError
from core.events import Event, JobChanged, ProjectChanged
from core.messages import tr
from core.model.job import Destination
from core.model.project import Project

_NAMED_PROJECTS = 5


def export_projects(session: Session, parent: QWidget, project_ids: Sequence[str]) -> None:
    """Open the Export dialog for these projects."""

    def opened(reply: Reply[list[Project]]) -> None:
        ExportManyDialog(session, parent, reply.data).open()

    session.send(OpenProjects(project_ids=list(project_ids)), opened, owner=parent)


class ExportManyDialog(ExportDialogBase):
    def __init__(self, session: Session, parent: QWidget, projects: Sequence[Project]) -> None:
        title = tr("Export {count} projects", count=len(projects)) if len(projects) > 1 else tr("Export")
        super().__init__(session, parent, title, projects, None)
        self._parent = parent
        self._obstacles: dict[str, Obstacles | None] = {}
        """None for a project that could not be looked at, whose export then says why."""
        self.banner = Banner()
        self.finish_layout(self.banner)
        session.event_received.connect(self._follow)
        for project in projects:
            self._check(project.id)

    @property
    def _projects(self) -> Sequence[Project]:
        return self.form.projects

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and not event.job.active and event.job.project_id in self._obstacles:
            self._check(str(event.job.project_id))
        elif isinstance(event, ProjectChanged) and event.project.id in self._obstacles:
            self.form.projects = [event.project if one.id == event.project.id else one for one in self._projects]

    def _check(self, project_id: str) -> None:
        def note(obstacles: Obstacles | None) -> None:
            self._obstacles[project_id] = obstacles
            if len(self._obstacles) == len(self._projects):
                self._refresh()

        command = ExportObstacles(project_id=project_id)
        self._session.send(command, lambda reply: note(reply.data), lambda error: note(None), owner=self)

    def _is_blocked(self, project: Project, files: Sequence[Destination]) -> bool:
        obstacles, form = self._obstacles.get(project.id), self.form
        is_transcribed = bool(project.transcript) and not (obstacles and obstacles.is_unfinished)
        if not obstacles or form.is_transcript or form.kind == "script":
            return not is_transcribed
        ids = obstacles.dub_ids if form.holds_sound else obstacles.subtitle_ids
        return not is_transcribed or any(ids.get(tag) for file in files for tag in file.languages)

    def _refresh(self) -> None:
        super()._refresh()
        self._suggest_credits(list(filter(None, self._obstacles.values())))
        package, jobs = self.form.package(), self._session.active_jobs.values()
        listed = package.files_of(self._projects, self.folder or Path())
        busy = {job.project_id for job in jobs if job.order and job.order.processes}
        paths, left_out, waiting = [], [], []
        for project, files in zip(self._projects, listed, strict=True):
            if not files or (project.id not in busy and self._is_blocked(project, files)):
                left_out.append(project)
            else:
                paths += paths_of(files)
                waiting += [project] * (project.id in busy)
        self._show_files(paths, at_least=1)
        if first := next((one for one in self._projects if one.settings.source.has_picture), None):
            self._show_still(first, first.settings.source.duration_ms // 2)
        notes = (
            left_out and tr("Not ready in the chosen languages, and left out: {names}.", names=_names(left_out)),
            waiting and tr("Exported once their dubs are finished: {names}.", names=_names(waiting)),
        )
        self.banner.say("\n".join(note for note in notes if isinstance(note, str)), "warning" if left_out else "accent")
        self.export_button.setEnabled(bool(paths and self.folder) and len(self._obstacles) == len(self._projects))

    def _export(self, overwrite: bool = False) -> None:
        package, folder = self.form.package(), self.folder or Path()
        ids: list[str] = [project.id for project in self._projects]
        paths = [path for files in package.files_of(self._projects, folder) for path in paths_of(files)]

        def refused(error: DubroomError) -> None:
            self._refresh()
            if not offer_to_replace_several(self._session, self, error, paths, partial(self._export, overwrite=True)):
                self._session.report(error, partial(self._export, overwrite))

        self.export_button.setEnabled(False)
        command = ExportProjects(project_ids=ids, folder=folder, package=package, overwrite=overwrite)
        self._session.send(command, self._started, refused, owner=self)

    def _started(self, reply: Reply[list[Outcome]]) -> None:
        names: dict[str, str] = {project.id: project.settings.name for project in self._projects}
        faults = [(names[one.project_id], one.error) for one in reply.data if one.error]
        summary = tr("Exports started: {count} of {total}.", count=len(names) - len(faults), total=len(names))
        if len(faults) < len(names):
            self.accept()
        else:  # The folder may be at fault, so the choices stay open.
            self._refresh()
        if faults:
            report_refusals(self if self.isVisible() else self._parent, faults, summary)
        else:
            self._session.notify(summary)


def _names(projects: Sequence[Project]) -> str:
    names = ", ".join(project.settings.name[:60] for project in projects[:_NAMED_PROJECTS])
    return names + ", …" * (len(projects) > _NAMED_PROJECTS)
