"""The bar under a project: the jobs that are working on it, and the last one's result.

A failure stays until it is fixed, continued or dismissed. A second row appears only while two jobs have something to
show, so that an export or a waiting job never hides a running dub.
"""

from itertools import zip_longest

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QAbstractButton, QWidget

from app.jobs.row import JobRow
from app.session import Session
from app.widgets import column
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.events import Event, JobChanged, ProjectChanged, QueueChanged, RecordingsChanged
from core.model.job import Job

_RECENT = 20
_SETTLING_DELAY_MS = 300


class JobBar(QWidget):
    changed = Signal()
    lines_wanted = Signal(object)

    def __init__(self, session: Session, project_id: str, has_news: bool) -> None:
        """`has_news` means that the project's last job ended while it wasn't open, so that job's result is shown."""
        super().__init__()
        self._session, self._project_id, self._has_news = session, project_id, has_news
        self._jobs = {job.id: job for job in session.active_jobs.values() if job.project_id == project_id}
        self._shown: list[Job] = []
        self.rows = [JobRow(session, "footer", closable=True) for _ in range(2)]
        self.setLayout(column(*self.rows, spacing=0))
        for one in self.findChildren(QAbstractButton):
            one.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click takes no focus, so Space still plays.
        for row in self.rows:
            row.lines_wanted.connect(self.lines_wanted)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_DELAY_MS)
        self._settling.timeout.connect(self._settle)
        session.event_received.connect(self._follow)
        session.send(RecentJobs(project_id=project_id, limit=_RECENT), self._show_earlier)
        self._arrange()

    @property
    def running(self) -> list[Job]:
        return [job for job in self._jobs.values() if job.active and job.id not in self._session.queue.waiting]

    def shut(self) -> None:
        self._settling.stop()
        self._session.event_received.disconnect(self._follow)

    def _show_earlier(self, reply: Reply[list[Job]]) -> None:
        last = next((job for job in reply.data if not job.active), None)
        if last and (self._has_news or (last.can_continue and last.error)):
            self._jobs.setdefault(last.id, last)
        self._arrange()

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and (job := event.job).project_id == self._project_id:
            if job.id not in self._jobs and not job.settled:
                self._jobs = {key: old for key, old in self._jobs.items() if not _gives_way(old, job)}
            self._jobs[job.id] = job
            self._arrange()
            if job.state == "succeeded":
                self._settle_soon()
        elif isinstance(event, QueueChanged):
            self._arrange()
        elif (isinstance(event, ProjectChanged) and event.project.id == self._project_id) or (
            isinstance(event, RecordingsChanged) and event.project_id == self._project_id
        ):
            self._settle_soon()

    def _settle_soon(self) -> None:
        if any(job.can_continue for job in self._jobs.values()):
            self._settling.start()

    def _settle(self) -> None:
        """Reading the jobs settles each stopped one whose work has been done since, and `JobChanged` then says so."""
        self._session.send(RecentJobs(project_id=self._project_id, limit=_RECENT), on_error=lambda _: None)

    def _arrange(self) -> None:
        dismissed = {job.id for job, row in zip(self._shown, self.rows, strict=False) if row.job is None}
        self._jobs = {key: job for key, job in self._jobs.items() if not (job.settled or key in dismissed)}
        running = self.running

        def importance(job: Job) -> tuple[bool, bool, bool, bool, float]:
            is_running = job in running
            return is_running and _processes(job), is_running, bool(job.error), job.active, job.ended_at or -job.rank

        self._shown = sorted(self._jobs.values(), key=importance, reverse=True)[: len(self.rows)]
        for row, job in zip_longest(self.rows, self._shown):
            if row.job is not job:
                row.show_job(job)
        self.changed.emit()


def _processes(job: Job) -> bool:
    return bool(job.order and job.order.processes)


def _gives_way(old: Job, new: Job) -> bool:
    """Whether an ended job leaves the bar when another comes. A failure does so only for another try at its work."""
    is_same_work = (old.operation, old.order and old.order.languages) == (
        new.operation,
        new.order and new.order.languages,
    )
    return not old.active and (not old.error or is_same_work)
