"""What every recogniser takes and gives, on the device or on a server."""

from dataclasses import dataclass, field
from pathlib import Path

from core.errors import Code, DubroomError
from core.messages import tr
from core.model.segment import Pause


@dataclass(frozen=True, slots=True)
class Stretch:
    """The speech that is wanted next. A provider takes no notice of it, and hears everything after `resume_ms`."""

    first_ms: int
    """The lines must cover this time, and may start earlier, though not before `resume_ms`."""
    enough_ms: int
    """Recognition may stop at about this time."""
    limit_ms: int
    """The speech from here on has been heard already."""


@dataclass(frozen=True, slots=True)
class TranscribeRequest:
    source: Path
    model: str
    audio_track: int | None = None
    """Counted among the audio tracks from 0. None takes the default track."""
    language: str | None = None
    """None detects it from the speech."""
    hints: tuple[str, ...] = ()
    """Names and terms that the speech is likely to hold."""
    speaker_count: int | None = None
    resume_ms: int = 0
    """The `done_ms` of the last batch that an earlier run delivered: only later speech gives lines."""
    stretch: Stretch | None = field(default=None, repr=False)
    """None asks for all the rest. It is left out of the `repr`, by which providers' answers are kept."""


@dataclass(frozen=True, slots=True)
class HeardLine:
    """A sentence or clause of speakable length, from its first word's start to its last word's end."""

    start_ms: int
    end_ms: int
    text: str
    language: str
    speaker: int = 0
    """Counted from 0 in order of first appearance, and the same across a resumed run."""
    doubtful: bool = False
    pauses: tuple[Pause, ...] = ()
    doubts: tuple[tuple[int, int], ...] = ()
    """The start and end in `text` of each doubtful word."""


@dataclass(frozen=True, slots=True)
class Heard:
    """One batch of a transcript. Batches come in time order, their lines never overlap, and a line is final."""

    language: str
    """The video's main language."""
    lines: tuple[HeardLine, ...]
    done_ms: int
    progress: float
    speaker_pitches_hz: tuple[float | None, ...] = ()
    """By speaker number. The last batch that has any is right."""
    from_ms: int = 0
    """The lines are all that was said from this time, or from the request's `resume_ms` if later, up to `done_ms`."""


def no_speech(source: Path) -> DubroomError:
    message = tr(
        "No speech was found in {name}. Choose another audio track, or dub it from a subtitle file.", name=source.name
    )
    return DubroomError(Code.NO_SPEECH, message)
