"""Reads each line's recording and problems in the background, starting with the lines that are on screen."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from app.session import Session
from core.commands.base import Reply
from core.commands.preview import LineState, SurveyLines
from core.errors import DubroomError
from core.model.project import Project

_BATCH_SIZE = 250
_OPENING_MS = 500
"""For this long, the survey stops after its first batch, so that it doesn't slow the first picture and waveform."""


class LineSurvey(QObject):
    """The survey reads one batch at a time, so that an older answer never replaces a newer one."""

    changed = Signal()

    def __init__(self, session: Session, project: Callable[[], Project], parent: QObject) -> None:
        """`project` gives the latest snapshot."""
        super().__init__(parent)
        self.states: dict[int, LineState] = {}
        """A line's entry may lag a moment behind its edit."""
        self.in_view: Sequence[int] = ()
        self.current_id = 0
        self._session, self._project = session, project
        self._waiting: dict[int, None] = {}
        self._recorded: set[str] = set()
        """The keys of new recordings. Finding their other lines takes a pass over all, so it is done once a batch."""
        self._is_reading = self._is_stopped = False
        self._opening = QTimer(self, singleShot=True)
        self._opening.timeout.connect(self.read)
        self._opening.start(_OPENING_MS)

    @property
    def is_catching_up(self) -> bool:
        """Whether many lines still await their states, as when the project opens."""
        return len(self._waiting) > _BATCH_SIZE

    def read(self, ids: Iterable[int] = ()) -> None:
        self._waiting |= dict.fromkeys(ids)
        if self._is_reading or self._is_stopped or not self._waiting:
            return
        if recorded := self._recorded:
            self._waiting |= {key: None for key, state in self.states.items() if state.recording in recorded}
            recorded.clear()
        urgent = [key for key in (self.current_id, *self.in_view) if key in self._waiting]
        batch, project = list({*urgent, *islice(self._waiting, _BATCH_SIZE)}), self._project()
        for key in batch:
            del self._waiting[key]
        self._is_reading = True
        command = SurveyLines(project=project, ids=batch)
        self._session.send(command, partial(self._take, project.language), self._fail, owner=self)

    def read_recordings_of(self, ids: Sequence[int]) -> None:
        """Read these lines again, and the others that share their recordings because they say the same."""
        self._recorded.update(state.recording for key in ids if (state := self.states.get(key)))
        self.read(ids)

    def forget(self, ids: Iterable[int]) -> None:
        for key in ids:
            self.states.pop(key, None)

    def clear(self) -> None:
        self.states.clear()
        self._waiting.clear()

    def stop(self) -> None:
        self._is_stopped = True

    def _take(self, language: str, reply: Reply[dict[int, LineState]]) -> None:
        self._is_reading, project = False, self._project()
        states = reply.data if language == project.language and not self._is_stopped else {}
        news = {key: state for key, state in states.items() if self.states.get(key) != state}
        self.states |= {key: state for key, state in news.items() if key in project.transcript}
        if not (self._opening.isActive() and self.is_catching_up):
            self.read()
        if news:
            self.changed.emit()

    def _fail(self, error: DubroomError) -> None:
        self._is_reading = False
        if not self._is_stopped:
            self._session.notify(error.message)
