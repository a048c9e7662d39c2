"""The jobs that wait: the banner that lets them go on, and the list in which they are reordered."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QPushButton, QTreeWidgetItem, QWidget

from app.formatting import one_line
from app.jobs.titles import job_languages, job_title
from app.serial_reader import SerialReader
from app.session import Session
from app.widgets import Banner, button, column, fit_rows, plain_tip, row, table
from core.commands.dubs.stopped_jobs import ResumeQueue
from core.commands.jobs import CancelJob
from core.commands.queue import MoveJob, PauseQueue, QueueState, ReadQueue
from core.errors import DubroomError
from core.events import Event, JobChanged, ProjectListChanged, QueueChanged
from core.messages import tr
from core.model.job import Job

_JOB_ID = Qt.ItemDataRole.UserRole


class QueueBanner(Banner):
    """Says when jobs won't start without a click: after a restart, and while the queue is paused."""

    state_read = Signal(object)
    """Carries the `QueueState`, each time that a job has joined, left or moved."""

    def __init__(self, session: Session, *buttons: QPushButton) -> None:
        self._go_on = button("", self._resume, "primary")
        super().__init__(*buttons, self._go_on)
        self._session = session
        self._state = QueueState([], [], [], False)
        self._reader: SerialReader[QueueState] = SerialReader(session, self, self._show)
        session.event_received.connect(self._follow)
        self._read()

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged):
            is_known = any(job.id == event.job.id for job in (*self._state.running, *self._state.waiting))
            if not (is_known and event.job.active):
                self._read()
        elif isinstance(event, QueueChanged | ProjectListChanged):
            self._read()

    def _read(self) -> None:
        self._reader.read(ReadQueue())

    def _show(self, state: QueueState | None) -> None:
        if state is None:
            return
        self._state = state
        if state.interrupted:
            text = tr(
                "Jobs waiting since Dubroom closed: {count}. What they had finished is kept.",
                count=len(state.interrupted),
            )
            self.say(text, "accent", "clock")
        else:
            text = tr("The queue is paused, so no further dub starts. Jobs waiting: {count}.", count=len(state.waiting))
            self.say(text if state.paused else "", "warning", "pause")
        self._go_on.setText(tr("Continue all") if state.interrupted else tr("Resume"))
        self._go_on.setEnabled(True)
        self.state_read.emit(state)

    def _resume(self) -> None:
        def refused(error: DubroomError) -> None:
            self._read()
            self._session.report(error)

        self._go_on.setEnabled(False)
        command = ResumeQueue() if self._state.interrupted else PauseQueue(paused=False)
        self._session.send(command, lambda _: self._read(), refused, owner=self)


class WaitingList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.jobs = table(tr("Waiting"), tr("Place"), tr("Job"), tr("Languages"))
        header = self.jobs.header()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(2, 220)
        self._up = button(tr("Move up"), lambda: self._move(-1), icon_name="chevron-up")
        self._down = button(tr("Move down"), lambda: self._move(1), icon_name="chevron-down")
        self._cancel = button(tr("Cancel this job"), self._cancel_current)
        for one, keys in ((self._up, "Alt+Up"), (self._down, "Alt+Down"), (self._cancel, "Del")):
            QShortcut(QKeySequence(keys), self, one.click, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
            one.setToolTip(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText))
        self.setLayout(column(self.jobs, row(self._up, self._down, None, self._cancel)))
        self.jobs.currentItemChanged.connect(self._enable)

    def show_jobs(self, jobs: Sequence[Job], names: Mapping[str | None, str]) -> None:
        """The selection stays with its job, and the list keeps its scroll position."""
        selected, place = self._current_id(), max(0, self._place())
        while self.jobs.topLevelItemCount() > len(jobs):
            self.jobs.takeTopLevelItem(len(jobs))
        for number, job in enumerate(jobs):
            item = self.jobs.topLevelItem(number) or QTreeWidgetItem(self.jobs, [str(number + 1)])
            item.setData(0, _JOB_ID, job.id)
            title = " · ".join(filter(None, (job_title(job), one_line(names.get(job.project_id, "")))))
            for at, text in enumerate((title, job_languages(job)), 1):
                item.setText(at, text)
                item.setToolTip(at, plain_tip(text))
        place = next((number for number, job in enumerate(jobs) if job.id == selected), min(place, len(jobs) - 1))
        if current := self.jobs.topLevelItem(place):
            self.jobs.setCurrentItem(current)
        fit_rows(self.jobs, 6)
        self._enable()

    def _place(self) -> int:
        return self.jobs.currentIndex().row()

    def _current_id(self) -> str:
        return item.data(0, _JOB_ID) if (item := self.jobs.currentItem()) else ""

    def _enable(self) -> None:
        self._up.setEnabled(self._place() > 0)
        self._down.setEnabled(0 <= self._place() < self.jobs.topLevelItemCount() - 1)
        self._cancel.setEnabled(self._place() >= 0)

    def _move(self, step: int) -> None:
        self.jobs.setFocus()  # The button is disabled at the end of the list, and the focus would pass to another.
        self._session.send(MoveJob(job_id=self._current_id(), position=self._place() + 1 + step))

    def _cancel_current(self) -> None:
        self.jobs.setFocus()
        self._session.send(CancelJob(job_id=self._current_id()))
