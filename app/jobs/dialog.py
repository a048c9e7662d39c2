"""The jobs that are running, waiting or over, whoever started them, and the button that leads to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from app.dialogs.base import Dialog, MessageBox
from app.icons import icon
from app.jobs.queue import QueueBanner, WaitingList
from app.jobs.row import JobRow
from app.jobs.titles import fraction_done
from app.session import Session
from app.widgets import Label, LayoutItem, button, column, frame, named, row
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.commands.projects.library import ProjectCards
from core.commands.queue import ClearQueue, PauseQueue, QueueState
from core.messages import tr
from core.model.job import Job
from core.store.projects import ProjectCard

_LISTED = 20


class JobsButton(QPushButton):
    def __init__(self, session: Session, on_click: Callable[[], object]) -> None:
        super().__init__(autoDefault=True)
        self._session = session
        self._shown = "", False
        self.setProperty("kind", "quiet")
        self.clicked.connect(lambda: on_click())
        session.event_received.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        waiting = self._session.queue.waiting
        jobs = [job for job in self._session.active_jobs.values() if job.state != "accepted"]
        done = min(map(fraction_done, jobs), default=0)
        text = tr("Jobs") + (f" · {done:.0%}" if done else "")
        text += " · " + tr("{count} waiting", count=len(waiting)) if waiting else ""
        if (text, bool(jobs)) != self._shown:
            self._shown = text, bool(jobs)
            self.setText(text)
            self.setIcon(icon("clock", "accent" if jobs else "text"))


class JobsDialog(Dialog):
    lines_wanted = Signal(str, object)
    """Carries a project's id, and the ids of the lines to select in it."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, tr("Jobs"))
        self._session = session
        self._rows: dict[str, JobRow] = {}
        self._names: dict[str | None, str] = {}
        self._state = QueueState([], [], [], False)
        self._empty = Label(tr("No jobs yet. Dubs, exports and downloads will show here."), "muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pause = button(tr("Pause the queue"), lambda: session.send(PauseQueue()), icon_name="pause")
        self._pause.setToolTip(tr("The running dub finishes, and no further one starts"))
        self._clear = button(tr("Clear the queue…"), self._confirm_clearing)
        self.banner = QueueBanner(session)
        self.waiting = WaitingList(session)
        self._running, self._interrupted, self._ended = column(), column(), column()
        self._sections = [
            _section(tr("Running"), self._running),
            _section(tr("Waiting"), self.waiting),
            _section(tr("Waiting to be continued"), self._interrupted),
            _section(tr("Earlier"), self._ended),
        ]
        scroll = named(QScrollArea(widgetResizable=True), tr("Jobs"))
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(
            frame("", column(self.banner, self._empty, *self._sections, None, spacing=16, margins=(16, 16)))
        )
        close = button(tr("Close"), self.reject)
        self.setLayout(
            column(scroll, frame("footer", row(self._pause, self._clear, None, close, margins=(16, 10))), spacing=0)
        )
        self.resize(700, 580)
        close.setFocus()
        self.banner.state_read.connect(self._load)

    def _load(self, state: QueueState) -> None:
        def with_names(cards: Reply[list[ProjectCard]]) -> None:
            self._names |= {card.id: card.settings.name for card in cards.data}
            listed = _LISTED + len(state.running) + len(state.waiting) + len(state.interrupted)
            self._session.send(RecentJobs(limit=listed), partial(self._show, state), owner=self)

        self._state = state
        self._session.send(ProjectCards(), with_names, owner=self)

    def _show(self, state: QueueState, reply: Reply[list[Job]]) -> None:
        if state is not self._state:
            return
        queued = {job.id for job in (*state.running, *state.waiting, *state.interrupted)}
        ended = [job for job in reply.data if not (job.active or job.settled or job.id in queued)]
        ended = sorted(ended, key=lambda job: -job.ended_at)[:_LISTED]
        groups = (
            (self._running, state.running),
            (self._interrupted, state.interrupted[:_LISTED]),
            (self._ended, ended),
        )
        for job_id in self._rows.keys() - {job.id for _, jobs in groups for job in jobs}:
            gone = self._rows.pop(job_id)
            gone.show_job(None)
            gone.deleteLater()
        for layout, jobs in groups:
            for place, job in enumerate(jobs):
                if layout.indexOf(job_row := self._row(job)) != place:
                    for other, _ in groups:
                        other.removeWidget(job_row)
                    layout.insertWidget(place, job_row)
                job_row.show_job(self._session.active_jobs.get(job.id, job) if job.active else job)
        is_first_wait = bool(state.waiting) and not self.waiting.isVisible()
        self.waiting.show_jobs(state.waiting, self._names)
        for section, listed in zip(
            self._sections, (state.running, state.waiting, state.interrupted, ended), strict=True
        ):
            section.setVisible(bool(listed))
        if is_first_wait:
            self.waiting.jobs.setFocus()
        self._empty.setVisible(not (queued or ended))
        self._pause.setEnabled(not state.paused)
        self._clear.setEnabled(bool(state.waiting or state.interrupted))

    def _row(self, job: Job) -> JobRow:
        if job.id not in self._rows:
            made = self._rows[job.id] = JobRow(
                self._session, subject=self._names.get(job.project_id, ""), is_listed=True
            )
            made.lines_wanted.connect(partial(self.lines_wanted.emit, job.project_id))
        return self._rows[job.id]

    def _confirm_clearing(self) -> None:
        count = len(self._state.waiting) + len(self._state.interrupted)
        text = tr("Jobs that will be cancelled: {count}. Their projects stay, and running jobs go on.", count=count)
        clear = partial(self._session.send, ClearQueue())
        MessageBox(self, tr("Clear the queue?"), text, tr("Clear"), clear, destructive=True).open()


def _section(title: str, content: LayoutItem) -> QFrame:
    section = frame("", column(Label(title, "strong"), content))
    section.hide()
    return section
