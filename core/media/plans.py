"""What the mixer and the exporter are asked to make. Plain values, with no heavy import."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from core.model.captions.track import CaptionTrack
from core.model.crop import Crop
from core.model.job import Stem
from core.model.project import AudioMode, OwnBackground

Progress = Callable[[float], None]
"""A callback that is given the fraction of the work that is done. It may raise to cancel the work."""


@dataclass(frozen=True, slots=True)
class Span:
    start_ms: int
    end_ms: int


@dataclass(frozen=True, slots=True)
class PlacedRecording:
    """A recording on the timeline. It may overlap others, and may run past the source's end: words are never cut."""

    path: Path
    """A mono 16-bit WAV file, whose name is a hash of what it holds."""
    start_ms: int
    duration_ms: int
    """Its length as recorded. It plays for `duration_ms / acceleration`, plus the length of its rests."""
    acceleration: float = 1.0
    rests: tuple[tuple[int, int], ...] = ()
    """Silences laid into its pauses: the place of each in the recording, and how many milliseconds it lasts.

    A negative one takes that much out of the pause instead.
    """
    gain_db: float = 0.0
    original: Span | None = None
    """When the line was spoken. The recording is as much louder or quieter than the rest as the original was."""
    pitch_shift: float = 0.0
    """The semitones to raise it by, at the same length."""


@dataclass(frozen=True, slots=True)
class Separation:
    model_version: str
    make: Callable[[Any, int], Any] | None = None
    """Given the `Pieces` and the number of a missing one, gives that `Piece` or None. Without one, a span is ducked."""


@dataclass(frozen=True, slots=True)
class MixPlan:
    source: Path
    audio_track: int | None
    """Counted among the audio tracks from 0. None takes the default track."""
    duration_ms: int
    """The source's length."""
    mode: AudioMode
    recordings: tuple[PlacedRecording, ...]
    """The recordings, in order of start."""
    speech: tuple[Span, ...]
    """Where the original speaks a line that the dub replaces, in order of start."""
    kept: tuple[Span, ...]
    """Where the original is heard untouched, in every mode."""
    cache: Path
    """A folder of the project's for whatever can be derived again. It may not exist yet, and may vanish."""
    duck_db: float = -18.0
    dub_gain_db: float = 0.0
    """The gain that is added after the dub has been matched to the original speech's loudness."""
    background: OwnBackground | None = None
    separation: Separation | None = None
    """Without it, `auto` and `separate` can take a voice only out of a centre channel."""
    undubbed: tuple[Span, ...] = ()
    """The lines with no recording yet, which keep their voice in a separated or a person's own background."""


@dataclass(frozen=True, slots=True)
class Cue:
    start_ms: int
    end_ms: int
    text: str
    """Plain text."""
    speaker: str = ""


VideoFormat = Literal["mp4", "mov", "mkv", "webm"]
SoundFormat = Literal["m4a", "mp3", "wav", "flac", "ogg"]
SubtitleFormat = Literal["srt", "vtt", "ass"]


@dataclass(frozen=True, slots=True)
class Level:
    """How a mix is brought to a loudness."""

    gain_db: float
    hold_ms: int
    """The limiter's hold time. A shorter one is harsher, and lets the sound be louder."""
    lufs: float
    """The loudness that results."""


@dataclass(frozen=True, slots=True)
class DubTrack:
    language: str
    mix: MixPlan
    level: Level | None = None
    """None leaves the mix as the preview plays it."""


@dataclass(frozen=True, slots=True)
class ExportPlan:
    dubs: tuple[DubTrack, ...]
    """One audio track each, of which the first is the default. All are dubs of the same audio track of one source."""
    format: VideoFormat | SoundFormat
    """A sound format holds the dubbed sound alone."""
    source_language: str
    keep_original_track: bool = False
    subtitles: tuple[CaptionTrack, ...] = ()
    stem: Stem = "mix"
    span: Span | None = None
    """The part of the source to export, to the sample. Captions have the source's times, like everything else here."""
    crop: Crop | None = None
    burned: CaptionTrack | None = None
    """The captions to draw into the picture."""
    picture_from: Path | None = None
    """An earlier export that holds this very picture, which is then copied rather than encoded again."""
    wants_other_tracks: bool = True
    """The source's other audio tracks follow the dubs, where the format has room for them."""
