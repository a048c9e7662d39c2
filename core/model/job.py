"""A job, and the order that a dubbing job carries out."""

from dataclasses import dataclass, field
from typing import Any, Literal, NewType

from core.errors import Code, Notice
from core.messages import mark, tr
from core.model.history import Actor
from core.model.project import ProjectId

JobId = NewType("JobId", str)
JobState = Literal["accepted", "running", "cancelling", "succeeded", "failed", "cancelled", "interrupted"]
Stage = Literal["waiting", "installing", "transcribing", "translating", "voicing", "exporting", "processing"]
Selection = tuple[int, ...] | Literal["missing"]
"""Segment ids, or whichever lines lack the result when the step begins."""
SubtitleText = Literal["source", "translated", "bilingual"]

ACTIVE_STATES: tuple[JobState, ...] = ("accepted", "running", "cancelling")

_STAGE_TITLES: dict[Stage, str] = {
    "waiting": mark("Starting"),
    "installing": mark("Downloading models"),
    "transcribing": mark("Transcribing"),
    "translating": mark("Translating"),
    "voicing": mark("Making voices"),
    "exporting": mark("Exporting"),
    "processing": mark("Processing"),
}


def stage_title(stage: Stage) -> str:
    return tr(_STAGE_TITLES[stage])


@dataclass(frozen=True, slots=True)
class Destination:
    path: str
    overwrite: bool = False
    subtitle_text: SubtitleText = "translated"
    """For a subtitle file."""


@dataclass(frozen=True, slots=True)
class Order:
    """What a dubbing job has still to do. It shrinks as results are saved, so Continue repeats nothing."""

    transcribe: bool = False
    translate: Selection = ()
    voice: Selection = ()
    fit: bool = False
    """Stretch the windows of the lines that it voiced into nearby pauses."""
    export: Destination | None = None
    named_voice: str = ""
    """For every speaker that the transcript brings. Empty gives each a voice like their own."""
    install: bool = False
    """Missing models may be downloaded, which only a person can allow."""
    require_full_dub: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    code: Code
    message: str


@dataclass(frozen=True, slots=True)
class Job:
    id: JobId
    operation: str
    actor: Actor
    created_at: float
    project_id: ProjectId | None = None
    state: JobState = "accepted"
    stage: Stage = "waiting"
    progress: float = 0.0
    """Of the whole job, from 0 to 1. It never falls."""
    stage_progress: float = 0.0
    detail: str = ""
    """Such as the model being downloaded."""
    seconds_left: int | None = None
    stage_seconds: dict[Stage, float] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    error: Failure | None = None
    result: dict[str, Any] | None = None
    """JSON, as assistants get it. An export gives `path`, `mimeType` and `sizeBytes`."""
    order: Order | None = None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def can_continue(self) -> bool:
        return self.order is not None and self.state in ("failed", "cancelled", "interrupted")
