"""What the library announces, always after the change is on disk.

Subscribers are called on whichever thread made the change, in order, and must only hand the event on: a slow one
would hold up every edit.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from core.model.change import Change
from core.model.history import Actor
from core.model.job import Job, JobId
from core.model.project import Project, ProjectId
from core.model.series import SeriesId
from core.model.transcript import TimedLine
from core.settings import Settings

AccessKind = Literal["file", "folder"]
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ProjectChanged:
    project: Project
    change: Change
    actor: Actor


@dataclass(frozen=True, slots=True)
class ProjectListChanged:
    """A project was created, deleted, archived or exported, or has joined or left a series."""


@dataclass(frozen=True, slots=True)
class SeriesChanged:
    """A series was made, edited or deleted, or has learnt from an episode."""

    series_id: SeriesId


@dataclass(frozen=True, slots=True)
class RecordingsChanged:
    project_id: ProjectId
    language: str
    segment_ids: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class PendingChanged:
    """All that a running stage has saved and not yet applied. Both are empty once the stage ends."""

    project_id: ProjectId
    lines: tuple[TimedLine, ...] = ()
    translations: tuple[tuple[int, str], ...] = ()
    language: str = ""
    """The language of the translations."""


@dataclass(frozen=True, slots=True)
class JobChanged:
    job: Job


@dataclass(frozen=True, slots=True)
class QueueChanged:
    waiting: tuple[JobId, ...]
    """The jobs that have yet to start, the next first."""
    paused: bool


@dataclass(frozen=True, slots=True)
class SettingsChanged:
    settings: Settings


@dataclass(frozen=True, slots=True)
class GrantsChanged:
    pass


@dataclass(frozen=True, slots=True)
class ModelsChanged:
    pass


@dataclass(frozen=True, slots=True)
class AccessRequested:
    """An assistant asks the person to pick a file or a folder. `reason` is the assistant's own text."""

    kind: AccessKind
    reason: str
    actor: Actor


@dataclass(frozen=True, slots=True)
class ShowRequested:
    """An assistant asks the window to show a project, and one of its lines, without taking the keyboard."""

    project_id: ProjectId
    segment_id: int | None
    actor: Actor


Event = (
    ProjectChanged
    | ProjectListChanged
    | SeriesChanged
    | RecordingsChanged
    | PendingChanged
    | JobChanged
    | QueueChanged
    | SettingsChanged
    | GrantsChanged
    | ModelsChanged
    | AccessRequested
    | ShowRequested
)


class Events:
    def __init__(self) -> None:
        self._subscribers: dict[object, Callable[[Event], object]] = {}

    def subscribe(self, callback: Callable[[Event], object]) -> Callable[[], object]:
        """Returns the function that ends the subscription."""
        token = object()
        self._subscribers[token] = callback
        return lambda: self._subscribers.pop(token, None)

    def publish(self, event: Event) -> None:
        for callback in list(self._subscribers.values()):
            try:
                callback(event)
            except Exception as error:
                log.error("A subscriber to %s raised %s.", type(event).__name__, type(error).__name__)
