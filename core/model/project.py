"""A project, as one frozen value. Any thread may keep and read one: an edit makes another."""

from dataclasses import dataclass
from typing import Literal, NewType

from core.model.segment import Segments, SpeakerId
from core.model.terms import GlossaryEntry

ProjectId = NewType("ProjectId", str)
SubtitleTracks = Literal["none", "source", "translated", "both"]
AudioMode = Literal["duck", "replace", "separate"]

MIN_SPEED, MAX_SPEED = 0.5, 2
MIN_DUCK_DB = -60
MAX_DUB_GAIN_DB = 20
"""Either way."""


@dataclass(frozen=True, slots=True)
class Speaker:
    id: SpeakerId
    name: str
    voice: str = ""
    """Empty while the project has no target language."""
    speed: float = 1.0
    """Of synthesis, for every line of this speaker."""
    pitch_hz: float | None = None
    """Of the original speaker, for choosing a voice like it."""
    voice_chosen: bool = False
    """Somebody named the voice, so no job may swap it for a better one."""


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    duration_ms: int
    has_picture: bool = True


@dataclass(frozen=True, slots=True)
class ProjectSettings:
    """Everything about a project, apart from its speakers and segments, that an edit can change and undo restore."""

    name: str
    source: Source
    target_language: str
    """Empty for a project that is only a transcript so far."""
    source_language: str = ""
    """Empty until it is detected."""
    model: str = ""
    """The recogniser. Empty takes the best that is installed, as for `translator`."""
    translator: str = ""
    speaker_count: int | None = None
    audio_track: int | None = None
    audio_mode: AudioMode = "duck"
    duck_db: float = -18.0
    dub_gain_db: float = 0.0
    keep_original_track: bool = False
    subtitle_tracks: SubtitleTracks = "none"
    notes: str = ""
    glossary: tuple[GlossaryEntry, ...] = ()
    terms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Project:
    id: ProjectId
    revision: int
    settings: ProjectSettings
    speakers: dict[SpeakerId, Speaker]
    """In order of id. Never changed in place."""
    segments: Segments

    def speaker_named(self, name: str) -> Speaker | None:
        return next((speaker for speaker in self.speakers.values() if speaker.name == name), None)
