"""The open project as the views see it: its latest snapshot, what is known of each line, and the selection.

Views never change it. They send commands through it, and redraw when it says what changed, whoever changed it.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, TypeVar

from pydantic import ValidationError
from PySide6.QtCore import QObject, QTimer, Signal

from app.session import Session
from core.commands.base import Command, Reply
from core.commands.leases import HoldLease, ReleaseLease
from core.commands.preview import HistoryState, LineState, ReadHistory, SurveyLines
from core.commands.projects.settings import EditProject, SettingsPatch, SpeakerOperation
from core.commands.receipts import Receipt
from core.commands.segments.editing import EditSegments, Operation
from core.errors import DubroomError
from core.events import ModelsChanged, PendingChanged, ProjectChanged, RecordingsChanged, SettingsChanged
from core.jobs import quick
from core.messages import tr
from core.model.change import Change, change_to
from core.model.project import Project, ProjectSettings
from core.model.segment import Segment
from core.model.timing import Timing, timing
from core.model.transcript import TimedLine

T = TypeVar("T")

HIGHLIGHT_MS = 2500
_SURVEYED_AT_ONCE = 250
_VOICING_PATIENCE_MS = 15_000


class Document(QObject):
    changed = Signal(object)
    """With the `Change`, once `project` is the next snapshot."""
    lines_restyled = Signal()
    """States, highlights, pending results or a draft have changed, and the project has not."""
    states_changed = Signal()
    sound_changed = Signal()
    selection_changed = Signal()
    history_changed = Signal()
    reveal_requested = Signal(int)
    saving = Signal()
    """Whatever is being typed must be saved now."""
    text_refused = Signal(str, str)
    """What a person typed, and why it could not be saved."""

    def __init__(self, session: Session, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.project = project
        self.draft: Project | None = None
        """An edit that is being tried out, as in a drag."""
        self.states: dict[int, LineState] = {}
        """Filled in the background. A line's entry may lag a moment behind its edit."""
        self.history = HistoryState(project, False, False, [])
        self.pending_lines: tuple[TimedLine, ...] = ()
        self.pending_translations: dict[int, str] = {}
        self.highlighted: dict[int, int] = {}
        """Lines that someone else has just changed, each with the revision that did so."""
        self.selection: frozenset[int] = frozenset()
        self.current_id = 0
        self.closed = threading.Event()
        self._tried: Change | None = None
        self._awaited_voices: dict[int, int] = {}
        self._unsurveyed: dict[int, None] = {}
        self._surveying = False
        self._lists_history = False
        self._holders: set[str] = set()
        session.event_received.connect(self._follow)
        self._survey(row.id for row in project.segments)
        self._read_history()

    @property
    def settings(self) -> ProjectSettings:
        return self.project.settings

    @property
    def shown(self) -> Project:
        return self.draft or self.project

    @property
    def current(self) -> Segment | None:
        return self.project.segments.get(self.current_id)

    def selected(self) -> list[Segment]:
        return sorted(filter(None, map(self.project.segments.get, self.selection)), key=lambda row: row.start_ms)

    def fit(self, row: Segment) -> Timing | None:
        state = self.states.get(row.id)
        return timing(row, state.voicing.duration_ms) if state and state.voicing.duration_ms else None

    def is_being_voiced(self, segment_id: int) -> bool:
        """The person has just changed what it says, and the new recording is expected at any moment."""
        state = self.states.get(segment_id)
        lacking = state is None or (state.voicing.state == "needsVoice" and state.voice_is_here)
        return lacking and segment_id in self._awaited_voices

    def select(self, ids: Iterable[int], current_id: int | None = None, *, reveal: bool = False) -> None:
        existing = [key for key in ids if self.project.segments.get(key)]
        if current_id not in existing:
            current_id = self.current_id if self.current_id in existing else next(iter(existing), 0)
        if (frozenset(existing), current_id) != (self.selection, self.current_id):
            self.selection, self.current_id = frozenset(existing), current_id or 0
            self.selection_changed.emit()
        if reveal and current_id:
            self.reveal_requested.emit(current_id)

    def try_out(self, change: Change | None) -> None:
        self._tried = change
        self.draft = self._redrafted(self.project)
        self.lines_restyled.emit()

    def send(
        self,
        command: Command[T],
        on_done: Callable[[Reply[T]], object] | None = None,
        on_error: Callable[[DubroomError], object] | None = None,
    ) -> None:
        """Neither function is called once the project is closed. By default a refusal is shown with its remedy."""

        def done(reply: Reply[T]) -> None:
            if on_done and not self.closed.is_set():
                on_done(reply)

        def failed(error: DubroomError) -> None:
            if on_error and not self.closed.is_set():
                on_error(error)

        self.session.send(command, done, failed if on_error else None)

    def save(
        self,
        command: Callable[[], Command[Receipt]],
        then: Callable[[Receipt | None], object] | None = None,
        typed: str = "",
    ) -> None:
        """Send an edit. `then` gets its receipt, or None if it is refused, in which case `typed` is handed back."""

        def done(reply: Reply[Receipt]) -> None:
            for warning in reply.warnings:
                self.session.notify(warning.message)
            if not self.closed.is_set():
                self._await_voices(reply.data, reply.revision or 0)
                if then:
                    then(reply.data)

        def refused(message: str) -> None:
            if typed and not self.closed.is_set():
                self.text_refused.emit(typed, message)
            else:
                self.session.notify(message)
            if then and not self.closed.is_set():
                then(None)

        try:
            self.session.send(command(), done, lambda error: refused(error.message))
        except DubroomError as error:
            refused(error.message)
        except ValidationError:
            refused(tr("That is empty, too long or too much to save. Correct it and try again."))

    def when_saved(self, function: Callable[[], object]) -> None:
        """Once `project` has all that was typed and sent so far, which could otherwise be missed or overwritten."""
        self.saving.emit()
        self.send(ReadHistory(project_id=self.project.id, with_entries=False), lambda _: function())

    def edit(self, operations: Sequence[Operation], then: Callable[[Receipt | None], object] | None = None) -> None:
        if operations:
            self.save(lambda: self.line_edit(operations), then)

    def line_edit(self, operations: Sequence[Operation]) -> EditSegments:
        return EditSegments(project_id=self.project.id, operations=list(operations))

    def settings_edit(self, **values: Any) -> EditProject:
        return EditProject(project_id=self.project.id, settings=SettingsPatch(**values))

    def speaker_edit(self, operation: SpeakerOperation) -> EditProject:
        return EditProject(project_id=self.project.id, speakers=[operation])

    def hold(self, holder: object, ids: Sequence[int] = ()) -> None:
        """Keep assistants and jobs off these lines or, with none, off the settings and speakers."""
        if not self.closed.is_set():
            self._holders.add(name := self._name(holder))
            self.send(HoldLease(holder=name, project_id=self.project.id, segment_ids=list(ids), settings=not ids))

    def release(self, holder: object) -> None:
        if (name := self._name(holder)) in self._holders:
            self._holders.remove(name)
            self.send(ReleaseLease(holder=name))

    def list_history(self, wanted: bool) -> None:
        self._lists_history = wanted
        if wanted:
            self._read_history()

    def close(self) -> None:
        if not self.closed.is_set():
            self.closed.set()
            self.session.event_received.disconnect(self._follow)
            while self._holders:
                self.send(ReleaseLease(holder=self._holders.pop()))

    def _name(self, holder: object) -> str:
        return f"{self.project.id}:{id(holder)}"

    def _follow(self, event: object) -> None:
        if isinstance(event, ProjectChanged) and event.project.id == self.project.id:
            if event.actor.kind == "assistant":
                self._mark(self.highlighted, event.change.segments, event.project.revision, HIGHLIGHT_MS)
            if event.project.revision > self.project.revision:
                self._adopt(event.project, event.change)
        elif isinstance(event, RecordingsChanged) and event.project_id == self.project.id:
            # Lines that say the same share one recording.
            keys = {state.recording for key in event.segment_ids if (state := self.states.get(key))}
            self._survey([*event.segment_ids, *(key for key, one in self.states.items() if one.recording in keys)])
            self.sound_changed.emit()
        elif isinstance(event, PendingChanged) and event.project_id == self.project.id:
            self.pending_lines, self.pending_translations = event.lines, dict(event.translations)
            self.lines_restyled.emit()
        elif isinstance(event, ModelsChanged | SettingsChanged):
            self._survey(row.id for row in self.project.segments)
            self.sound_changed.emit()

    def _adopt(self, project: Project, change: Change) -> None:
        if project.revision != self.project.revision + 1:
            change = _difference(self.project, project)
        self.project, self.draft = project, self._redrafted(project)
        for key in change.deleted_ids:
            self.states.pop(key, None)
        kept = [key for key in self.selection if project.segments.get(key)]
        self.changed.emit(change)
        self.select(key for key in kept if key in self.selection)
        self._survey((row.id for row in project.segments) if change.settings or change.speakers else change.segments)
        self.sound_changed.emit()
        self._read_history()

    def _redrafted(self, project: Project) -> Project | None:
        """The draft stands for as long as the lines that it changes are as it found them."""
        tried = self._tried
        if not tried or any(project.segments.get(key) != old for key, (old, _) in tried.segments.items()):
            return None
        speakers_exist = all(new.speaker_id in project.speakers for _, new in tried.segments.values() if new)
        return tried.apply(project) if speakers_exist else None

    def _survey(self, ids: Iterable[int] = ()) -> None:
        """One batch at a time, so that an older answer never replaces a newer one."""
        self._unsurveyed |= dict.fromkeys(ids)
        if self._surveying or not self._unsurveyed:
            return
        urgent = [self.current_id] if self.current_id in self._unsurveyed else []
        batch = list({*urgent, *islice(self._unsurveyed, _SURVEYED_AT_ONCE)})
        for key in batch:
            del self._unsurveyed[key]
        self._surveying = True
        self.send(SurveyLines(project=self.project, ids=batch), self._surveyed, self._survey_failed)

    def _surveyed(self, reply: Reply[dict[int, LineState]]) -> None:
        self._surveying = False
        news = {key: one for key, one in reply.data.items() if self.states.get(key) != one}
        self.states |= {key: one for key, one in news.items() if self.project.segments.get(key)}
        self._survey()
        if news:
            self.states_changed.emit()
            self.lines_restyled.emit()

    def _survey_failed(self, error: DubroomError) -> None:
        self._surveying = False
        self.session.notify(error.message)

    def _read_history(self) -> None:
        def read(reply: Reply[HistoryState]) -> None:
            self.history = reply.data
            if reply.data.project.revision > self.project.revision:  # it changed while the workspace was opening
                self._adopt(reply.data.project, _difference(self.project, reply.data.project))
            self.history_changed.emit()

        command = ReadHistory(project_id=self.project.id, with_entries=self._lists_history)
        self.send(command, read, lambda error: None)  # which means that the project is deleted, and about to close

    def _await_voices(self, receipt: Receipt, revision: int) -> None:
        ids = [key for key in receipt.invalidated_audio_ids if key in receipt.applied]
        if 0 < len(ids) <= quick.MOST_LINES:
            for key in ids:
                self.states.pop(key, None)  # it tells of the old words
            self._survey(ids)
            self._mark(self._awaited_voices, ids, revision, _VOICING_PATIENCE_MS)

    def _mark(self, marks: dict[int, int], ids: Iterable[Any], revision: int, duration_ms: int) -> None:
        """For a while, which a later revision's mark starts afresh."""

        def expire() -> None:
            for key in [key for key, since in marks.items() if since <= revision]:
                del marks[key]
            self.lines_restyled.emit()

        marks |= dict.fromkeys(ids, revision)
        QTimer.singleShot(duration_ms, self, expire)


def _difference(old: Project, new: Project) -> Change:
    gone = dict.fromkeys(row.id for row in old.segments)
    speakers = {**dict.fromkeys(old.speakers), **new.speakers}
    return change_to(old, new.settings, speakers, {**gone, **{row.id: row for row in new.segments}})
