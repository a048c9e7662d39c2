"""Recent jobs, whoever started them, and the button that leads to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from app.dialogs.base import Dialog
from app.icons import icon
from app.jobs.row import JobRow, fraction_done
from app.session import Session
from app.widgets import Label, column, frame, named
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.commands.projects.library import ProjectCards
from core.events import Event, JobChanged
from core.messages import tr
from core.model.job import Job
from core.store.projects import ProjectCard

_LISTED = 20


class JobsButton(QPushButton):
    def __init__(self, session: Session, on_click: Callable[[], object]) -> None:
        super().__init__(autoDefault=True)
        self._session = session
        self.setProperty("kind", "quiet")
        self.clicked.connect(lambda: on_click())
        session.event_received.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        jobs = self._session.active_jobs.values()
        text = tr("Jobs") + (f" · {min(map(fraction_done, jobs)):.0%}" if jobs else "")
        if text != self.text():
            self.setText(text)
            self.setIcon(icon("clock", "accent" if jobs else "text"))


class JobsDialog(Dialog):
    lines_wanted = Signal(str, object)
    """With a project's id and its lines'."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, tr("Jobs"))
        self._session = session
        self._rows: dict[str, JobRow] = {}
        self._empty = Label(tr("No jobs yet. Dubs, exports and downloads will show here."), "muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._list = column(self._empty, None, margins=(16, 16))
        scroll = named(QScrollArea(widgetResizable=True), tr("Jobs"))
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(frame("", self._list))
        self.setLayout(column(scroll))
        self.resize(640, 460)
        session.event_received.connect(self._follow)
        self._load()

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and event.job.id not in self._rows:
            self._load()

    def _load(self) -> None:
        def with_names(cards: Reply[list[ProjectCard]]) -> None:
            names: dict[str | None, str] = {card.id: card.settings.name for card in cards.data}
            self._session.send(RecentJobs(limit=_LISTED), partial(self._show, names), owner=self)

        self._session.send(ProjectCards(), with_names, owner=self)

    def _show(self, names: dict[str | None, str], reply: Reply[list[Job]]) -> None:
        self._empty.setVisible(not reply.data)
        for job in reversed(reply.data):
            if not (job_row := self._rows.get(job.id)):
                job_row = self._rows[job.id] = JobRow(self._session, subject=names.get(job.project_id, ""))
                job_row.lines_wanted.connect(partial(self.lines_wanted.emit, job.project_id))
                self._list.insertWidget(0, job_row)
            if job_row.job is None or not job.active:
                job_row.show_job(job)
