"""Starting dubs: a project's Dub button, and new dubs that wait their turn."""

from pathlib import Path
from typing import Any

from core.commands.window import DownloadsForProject
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox
from app.dialogs.projects import ask_language
from app.formatting import downloads_text
from app.session import Session
from core.commands.base import Command, Reply
from core.commands.dubs.processing import DubProject
from core.commands.dubs.starting import CreateProject, StartDub
from core.commands.projects.settings import EditProject, SettingsPatch
from core.dubbing.stages.base import Download
from core.errors import Code, DubroomError
from core.events import Event, JobChanged
from core.messages import tr
from core.model.project import Project


def dub_project(session: Session, parent: QWidget, project: Project) -> None:
    """Start dubbing a project. Ask first for a target language if it has none, and before any download."""

    def start() -> None:
        session.send(DubProject(project_id=project.id))

    def confirm(reply: Reply[list[Download] | None]) -> None:
        if reply.data is None:
            session.notify(tr("Every line is already translated and voiced."))
        elif reply.data:
            text = tr("Downloaded once, and kept for next time:") + "\n\n" + downloads_text(reply.data)
            MessageBox(parent, tr("Download models?"), text, tr("Download and dub"), start).open()
        else:
            start()

    def forecast(_edited: object = None) -> None:
        session.send(DownloadsForProject(project_id=project.id), confirm, owner=parent)

    def set_language(tag: str) -> None:
        session.send(EditProject(project_id=project.id, settings=SettingsPatch(target_language=tag)), forecast)

    if project.settings.target_language:
        forecast()
    else:
        ask_language(session, parent, tr("Dub into which language?"), tr("Dub"), set_language)


class DubQueue(QObject):
    """One dub runs at a time. Those that wait are only in memory: quitting drops them."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._waiting: list[StartDub | CreateProject] = []
        self._is_trying = False
        session.event_received.connect(self._follow)

    @property
    def names(self) -> list[str]:
        return [Path(command.video_path).name for command in self._waiting]

    def add(self, command: StartDub | CreateProject) -> None:
        self._waiting.append(command)
        self._session.notify(tr("{name} will start when the running job ends.", name=self.names[-1]))
        self.changed.emit()
        self._try_next()

    def clear(self) -> None:
        self._waiting.clear()
        self.changed.emit()

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and not event.job.active:
            self._try_next()

    def _try_next(self) -> None:
        if self._is_trying or not self._waiting:
            return
        self._is_trying = True
        command: Command[Any] = (first := self._waiting[0])

        def answered(answer: object) -> None:
            self._is_trying = False
            if isinstance(answer, DubroomError) and answer.code is Code.BUSY:
                if (job_id := answer.details.get("jobId")) and job_id not in self._session.active_jobs:
                    self._try_next()  # The blocking job ended while the refusal was on its way.
                return
            self._waiting = [other for other in self._waiting if other is not command]
            self.changed.emit()
            if isinstance(answer, DubroomError):
                self._session.report(answer, lambda: self.add(first))
            self._try_next()

        self._session.send(command, answered, answered)
