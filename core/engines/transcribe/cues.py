"""What finding the speakers of subtitle cues takes and gives. It is light to import."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class SpokenCue:
    start_ms: int
    end_ms: int
    speaker: int | None = None
    """The speaker's id, where the subtitles or a person have said who it is."""
    is_reply: bool = False
    """Somebody else says it than the cue before, as with the second of two dashed turns."""


@dataclass(frozen=True, slots=True)
class CueSpeakersRequest:
    source: Path
    audio_track: int | None
    cues: tuple[SpokenCue, ...]
    """At least one, in time order."""
    speaker_count: int | None = None


@dataclass(frozen=True, slots=True)
class CueSpeakers:
    people: tuple[int, ...]
    """For each cue, a known speaker's id, or a number below zero for somebody new."""
    pitches_hz: dict[int, float | None]
    """The pitch of each of those people."""
