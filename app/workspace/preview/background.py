"""Keeps the open project's separated background complete as its lines change."""

import threading

from PySide6.QtCore import QObject, QTimer, Signal

from app.workspace.document import Document
from core.commands.base import Reply
from core.commands.preview import CompleteBackground
from core.dubbing.separation import wants_separation
from core.events import JobChanged, ModelsChanged
from core.model.change import Change

_SETTLE_MS = 300


class BackgroundKeeper(QObject):
    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._under_way: threading.Event | None = None
        """The event that stops the running separation, or None while there is none."""
        self._is_due = False
        self._separating_jobs: set[str] = set()
        self._timer = QTimer(self, interval=_SETTLE_MS, singleShot=True)
        self._timer.timeout.connect(self._complete)
        document.changed.connect(self._follow_project)
        document.session.event_received.connect(self._follow_library)

    def check_soon(self) -> None:
        if wants_separation(self._document.settings) and not self._document.closed.is_set():
            self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self._stop()

    def _stop(self) -> None:
        if self._under_way:
            self._under_way.set()

    def _follow_project(self, change: Change) -> None:
        if change.settings:
            before, after = ((wants_separation(one), one.audio_track, one.source) for one in change.settings)
            if before != after:
                self._stop()
                self.changed.emit()
        if change.settings or change.lines:
            self.check_soon()

    def _follow_library(self, event: object) -> None:
        if isinstance(event, ModelsChanged):
            self.changed.emit()
            self.check_soon()
        elif isinstance(event, JobChanged) and event.job.project_id == self._document.project.id:
            job = event.job
            if job.active and job.stage == "separating":
                self._stop()  # The job takes over, so that only one network is in memory.
                self._separating_jobs.add(job.id)
            elif job.id in self._separating_jobs or (not job.active and job.order and job.order.transcribe):
                # A first dub separates its parts as it goes, with no stage of its own for that.
                self._separating_jobs.discard(job.id)
                self.changed.emit()
            if not job.active:
                self.check_soon()

    def _complete(self) -> None:
        """A failure only leaves the preview ducked. An export meets it again, and reports it."""

        def ended(reply: Reply[bool] | None) -> None:
            self._under_way = None
            if not self._document.closed.is_set() and (reply is None or reply.data):
                self.changed.emit()
            if self._is_due:
                self.check_soon()

        self._is_due = self._under_way is not None
        if not self._is_due:
            self._under_way = threading.Event()
            command = CompleteBackground(project=self._document.project)
            self._document.session.send(command, ended, lambda _: ended(None), owner=self, abandoned=self._under_way)
