"""The open project as the views see it: its latest snapshot, what is known of each line, and the selection.

Views never change it. They send commands through it, and redraw when it says what changed, whoever changed it.
Everything here is of the language on screen, and every edit names that language, so one that crosses a switch of
language on its way to the library still lands where it was typed.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError
from PySide6.QtCore import QObject, QTimer, Signal

from app.formatting import warnings_text
from app.session import Session
from app.workspace.line_survey import LineSurvey
from core.commands.base import Command, Reply
from core.commands.leases import HoldLease, ReleaseLease
from core.commands.preview import HistoryState, ReadHistory
from core.commands.projects.settings import EditProject, SettingsPatch, SpeakerOperation
from core.commands.receipts import Receipt
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Operation
from core.dubbing.service import MOST_LINES_VOICED_AT_ONCE
from core.errors import DubroomError
from core.events import JobChanged, ModelsChanged, PendingChanged, ProjectChanged, RecordingsChanged, SettingsChanged
from core.messages import tr
from core.model.change import Change, difference
from core.model.delivery import Delivery
from core.model.project import UNNAMED, Project, ProjectSettings
from core.model.review import Problem
from core.model.segment import Segment
from core.model.timing import Timing, timing
from core.model.transcript import TimedLine

T = TypeVar("T")

HIGHLIGHT_MS = 2500
_VOICING_PATIENCE_MS = 15_000


class Document(QObject):
    changed = Signal(object)
    """Carries the `Change`. Emitted once `project` is the next snapshot."""
    language_changed = Signal()
    """Another language is on screen. It comes after `saving`, and just before `changed`."""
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
    """Carries what a person typed, and why that could not be saved."""

    def __init__(self, session: Session, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.project = project
        self.draft: Project | None = None
        """An edit that is being tried out, as in a drag."""
        self.survey = LineSurvey(session, lambda: self.project, self)
        self.states = self.survey.states
        self.history = HistoryState(project, False, False, [])
        self.pending_lines: tuple[TimedLine, ...] = ()
        self.highlighted: dict[int, int] = {}
        """The lines that an assistant has just changed or pointed at, each with the serial number of its mark."""
        self.selection: frozenset[int] = frozenset()
        self.current_id = 0
        self.closed = threading.Event()
        self._tried: Change | None = None
        self._pending_translations: dict[str, dict[int, str]] = {}
        self._awaited_voices: dict[int, int] = {}
        self._marks_made = 0
        self._lists_history = False
        self._holders: set[str] = set()
        self.survey.changed.connect(self.states_changed)
        self.survey.changed.connect(self.lines_restyled)
        session.event_received.connect(self._follow)
        self.survey.read(self.ids)
        self._read_history()

    @property
    def settings(self) -> ProjectSettings:
        return self.project.settings

    @property
    def language(self) -> str:
        return self.project.language

    @property
    def ids(self) -> list[int]:
        """Every line, in the order of this language's windows."""
        return [row.id for row in self.project.dubs[self.language].rows.ordered]

    @property
    def pending_translations(self) -> dict[int, str]:
        return self._pending_translations.get(self.language, {})

    @property
    def unfinished_title(self) -> str:
        """What the views call a stretch whose lines are still to come."""
        return tr("Not dubbed yet") if self.language else tr("Not transcribed yet")

    @property
    def is_being_transcribed(self) -> bool:
        jobs = (job for job in self.session.active_jobs.values() if job.project_id == self.project.id)
        return any(job.order and job.order.transcribe for job in jobs)

    @property
    def shown(self) -> Project:
        return self.draft or self.project

    @property
    def current(self) -> Segment | None:
        return self.project.segments.get(self.current_id)

    def is_unfinished_at(self, time_ms: int) -> bool:
        return any(start_ms <= time_ms < end_ms for start_ms, end_ms in self.project.unfinished_spans)

    def selected(self) -> list[Segment]:
        return sorted(filter(None, map(self.project.segments.get, self.selection)), key=lambda row: row.start_ms)

    def ids_with(self, *problems: Problem, among: Iterable[int] | None = None) -> list[int]:
        """The lines that are shown with one of these as their gravest problem."""
        states = self.states.items() if among is None else ((key, self.states.get(key)) for key in among)
        return [key for key, state in states if state and state.problems and state.problems[0] in problems]

    def delivery(self, row: Segment) -> Delivery | None:
        return state.voicing.delivery if (state := self.states.get(row.id)) else None

    def fit(self, row: Segment) -> Timing | None:
        return timing(row, delivery.duration_ms) if (delivery := self.delivery(row)) else None

    def is_being_voiced(self, segment_id: int) -> bool:
        """The person has just changed what it says, and the new recording is expected at any moment."""
        state = self.states.get(segment_id)
        lacking = state is None or ("unvoiced" in state.problems and state.voice_is_here)
        return lacking and segment_id in self._awaited_voices

    def select(self, ids: Iterable[int], current_id: int | None = None, *, reveal: bool = False) -> None:
        existing = [key for key in ids if self.project.segments.get(key)]
        if current_id not in existing:
            current_id = self.current_id if self.current_id in existing else next(iter(existing), 0)
        if (frozenset(existing), current_id) != (self.selection, self.current_id):
            self.selection, self.current_id = frozenset(existing), current_id or 0
            self.survey.current_id = self.current_id
            self.selection_changed.emit()
        if reveal and current_id:
            self.reveal_requested.emit(current_id)

    def highlight(self, ids: Iterable[int]) -> None:
        self._mark(self.highlighted, ids, HIGHLIGHT_MS)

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
        """Neither callback is called once the project is closed. By default a refusal is shown with its remedy."""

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
        language = self.language

        def done(reply: Reply[Receipt]) -> None:
            self.show_warnings(reply)
            if not self.closed.is_set():
                if language == self.language:
                    self._await_voices(reply.data)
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

    def show_warnings(self, reply: Reply[Any]) -> None:
        if reply.warnings:
            self.session.notify(warnings_text(reply.warnings))

    def when_saved(self, function: Callable[[Project], object]) -> None:
        """Call `function` once the project has all that was typed and sent so far, so that it overwrites none of it.

        It gets the project in the language that is on screen now, and is dropped if that language is removed first.
        """
        language = self.language

        def saved(_: object) -> None:
            if language in self.project.dubs:
                function(self.project.in_language(language))
            elif language == UNNAMED:
                function(self.project)

        self.saving.emit()
        self.send(ReadHistory(project_id=self.project.id, with_entries=False), saved)

    def edit(self, operations: Sequence[Operation], then: Callable[[Receipt | None], object] | None = None) -> None:
        if operations:
            self.save(lambda: self.line_edit(operations), then)

    def edit_each(self, operation: Callable[[Segment], Operation | None]) -> None:
        """Make one edit of the selected lines, as they are once all typing is saved. None leaves a line out."""
        ids = [row.id for row in self.selected()]

        def edit(project: Project) -> None:
            if operations := [one for row in map(project.segments.get, ids) if row and (one := operation(row))]:
                self.save(lambda: self.line_edit(operations, project))

        self.when_saved(edit)

    def line_edit(self, operations: Sequence[Operation], seen: Project | None = None) -> EditSegments:
        """An edit in the language of `seen`, or else in the one on screen."""
        return EditSegments(**address(seen or self.project), operations=list(operations))

    def settings_edit(self, **values: Any) -> EditProject:
        return EditProject(**address(self.project), settings=SettingsPatch(**values))

    def speaker_edit(self, operation: SpeakerOperation) -> EditProject:
        return EditProject(**address(self.project), speakers=[operation])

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
            self.survey.stop()
            self.session.event_received.disconnect(self._follow)
            while self._holders:
                self.send(ReleaseLease(holder=self._holders.pop()))

    def _name(self, holder: object) -> str:
        return f"{self.project.id}:{id(holder)}"

    def _follow(self, event: object) -> None:
        if isinstance(event, ProjectChanged) and event.project.id == self.project.id:
            if event.actor.kind == "assistant" and None not in event.change.dubs.get(self.language, ()):
                self.highlight(event.change.ids_in(self.language))
            if event.project.revision > self.project.revision:
                self._adopt(event.project, event.change)
        elif isinstance(event, RecordingsChanged):
            if (event.project_id, event.language) == (self.project.id, self.language):
                self._follow_recordings(event.segment_ids)
        elif isinstance(event, PendingChanged) and event.project_id == self.project.id:
            self.pending_lines, self._pending_translations = event.lines, {event.language: dict(event.translations)}
            self.lines_restyled.emit()
        elif isinstance(event, JobChanged) and event.job.project_id == self.project.id:
            if event.job.state == "failed" and self._awaited_voices:
                self._awaited_voices.clear()
                self.lines_restyled.emit()
        elif isinstance(event, ModelsChanged | SettingsChanged):
            self.survey.read(self.ids)
            self.sound_changed.emit()

    def _follow_recordings(self, recorded_ids: Sequence[int]) -> None:
        """A first dub voices lines before they join the project, and any unvoiced line may say the same as one."""
        ids = [key for key in recorded_ids if key in self.project.transcript]
        if len(ids) < len(recorded_ids):
            ids += [key for key, state in self.states.items() if "unvoiced" in state.problems]
        if ids:
            self.survey.read_recordings_of(ids)
            self.sound_changed.emit()

    def _adopt(self, project: Project, change: Change) -> None:
        if project.revision != self.project.revision + 1:
            change = difference(self.project, project)
        if change.settings and replace(change.settings[0], unfinished=project.settings.unfinished) == project.settings:
            change = replace(change, settings=None)  # A dubbed part has arrived, which changes only its own lines.
        if switched := project.language != self.language:
            self.saving.emit()  # What is being typed belongs to the language that is leaving the screen.
            self._tried = None
            for by_line in (self.highlighted, self._awaited_voices, self.survey):
                by_line.clear()
        if project.language in change.dubs:
            self._awaited_voices.clear()  # The recordings that are on their way may be in a voice that has changed.
        self.project, self.draft = project, self._redrafted(project)
        self.survey.forget(change.deleted_ids)
        kept = [key for key in self.selection if key in project.transcript]
        if switched:
            self.language_changed.emit()
        self.changed.emit(change)
        self.select(key for key in kept if key in self.selection)
        ids = self.ids if change.settings or project.language in change.dubs else _with_neighbours(project, change)
        if ids or change.settings:
            self.survey.read(ids)
            self.sound_changed.emit()
        self._read_history()

    def _redrafted(self, project: Project) -> Project | None:
        """The draft on top of `project`, or None if someone has since edited one of the lines that it changes."""
        if not (tried := self._tried):
            return None
        rows = project.dubs[project.language].rows
        stands = all(
            project.transcript.get(key) == old and (not new or new.speaker_id in project.speakers)
            for key, (old, new) in tried.lines.items()
        ) and all(rows.get(key) == old for key, (old, _) in tried.rows.get(project.language, {}).items())
        return tried.apply(with_one_dub(project)) if stands else None

    def _read_history(self) -> None:
        def read(reply: Reply[HistoryState]) -> None:
            self.history = reply.data
            if reply.data.project.revision > self.project.revision:  # It changed while the workspace was opening.
                self._adopt(reply.data.project, difference(self.project, reply.data.project))
            self.history_changed.emit()

        command = ReadHistory(project_id=self.project.id, with_entries=self._lists_history)
        self.send(command, read, lambda error: None)  # It fails only for a deleted project, which is about to close.

    def _await_voices(self, receipt: Receipt) -> None:
        ids = [key for key in receipt.invalidated_audio_ids if key in receipt.applied or self.project.unfinished_spans]
        if 0 < len(ids) <= MOST_LINES_VOICED_AT_ONCE:
            self.survey.forget(ids)  # Their states describe the old words.
            self.survey.read(ids)
            self._mark(self._awaited_voices, ids, _VOICING_PATIENCE_MS)

    def _mark(self, marks: dict[int, int], ids: Iterable[int], duration_ms: int) -> None:
        """Mark the lines for a while. Marking a line again starts its time afresh."""
        self._marks_made = serial = self._marks_made + 1

        def expire() -> None:
            for key in [key for key, since in marks.items() if since <= serial]:
                del marks[key]
            self.lines_restyled.emit()

        marks |= dict.fromkeys(ids, serial)
        QTimer.singleShot(duration_ms, self, expire)


def _with_neighbours(project: Project, change: Change) -> list[int]:
    """The changed lines and those around them, whose captions and sentences may have changed too."""
    rows = project.dubs[project.language].rows
    changed = (row for pair in change.rows.get(project.language, {}).values() for row in pair)
    positions = {rows.position(row) for row in (*changed, *map(rows.get, change.lines)) if row}
    return list({row.id: None for at in sorted(positions) for row in rows.ordered[max(0, at - 2) : at + 3]})


def address(project: Project) -> dict[str, Any]:
    """The arguments that aim a command at this project, in the language that it is seen in."""
    return {"project_id": project.id, "language": project.language or None}


def with_one_dub(project: Project) -> Project:
    """The project without its other languages, so that a draft costs the same however many there are."""
    return replace(project, dubs={project.language: project.dubs[project.language]})
