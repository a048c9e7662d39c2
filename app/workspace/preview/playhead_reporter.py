"""Tells a first dub that is under way where the playhead has jumped to or waits, so that it does that part next."""

from PySide6.QtCore import QObject, QTimer

from app.workspace.document import Document
from app.workspace.preview.player import Player
from core.commands.queue import DubNext
from core.events import JobChanged, PendingChanged

_SETTLE_MS = 150
"""The playhead must rest for this long, so that the job doesn't start on every part that a scrub passes over."""


class PlayheadReporter(QObject):
    def __init__(self, document: Document, player: Player) -> None:
        super().__init__(player)
        self._document, self._player = document, player
        self._job_is_listening = False
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self._report)
        player.jumped.connect(self._timer.start)
        player.began_waiting.connect(self._timer.start)
        document.session.event_received.connect(self._follow)

    def _follow(self, event: object) -> None:
        """A job takes no jumps until it announces an unfinished project's lines, so an earlier one is repeated then."""
        document = self._document
        if isinstance(event, JobChanged) and not document.is_being_transcribed:
            self._job_is_listening = False
        elif isinstance(event, PendingChanged) and event.project_id == document.project.id:
            if document.project.unfinished_spans and not self._job_is_listening and self._player.position_ms:
                self._timer.start()
            self._job_is_listening = bool(document.project.unfinished_spans) and document.is_being_transcribed

    def _report(self) -> None:
        document = self._document
        if document.project.unfinished_spans and document.is_being_transcribed and not document.closed.is_set():
            document.send(DubNext(project_id=document.project.id, time_ms=self._player.position_ms))
