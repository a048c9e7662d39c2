"""A job, and the order that a dubbing job carries out."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NewType

from core.errors import Code, Notice
from core.languages import language_name, language_word
from core.messages import mark, tr
from core.model.caption_style import StyleName
from core.model.crop import Crop
from core.model.history import Actor
from core.model.project import ProjectId, SubtitleTracks

JobId = NewType("JobId", str)
JobState = Literal["accepted", "running", "cancelling", "succeeded", "failed", "cancelled", "interrupted"]
StageName = Literal[
    "waiting",
    "installing",
    "transcribing",
    "listening",
    "separating",
    "translating",
    "voicing",
    "checking",
    "exporting",
    "processing",
]
Selection = tuple[int, ...] | Literal["missing"]
"""Segment ids, or whichever lines lack the result when the stage begins."""
SubtitleText = Literal["source", "translated", "bilingual"]
Stem = Literal["mix", "dub", "background"]
"""What an export's sound holds: everything, the dub's voices alone, or what lies under them."""
Loudness = float | Literal["original"]
"""The integrated loudness of a whole mix: a number of LUFS, or that of the original sound."""
QUIETEST_LUFS, LOUDEST_LUFS = -50, -5

# The resources that jobs wait for. Each provider and each project is one as well.
MODELS = "models"
BRIEF_VOICING = "brief voicing"
"""Auditions, and the lines that a person has just edited, have a worker of their own and never wait for a dub."""
ENCODING = "encoding"
BATCH_EXPORT = "batch export"
"""The exports of many projects run one at a time, so that their memory doesn't add up."""
DOWNLOADS = "downloads"

ACTIVE_STATES: tuple[JobState, ...] = ("accepted", "running", "cancelling")

_STAGE_TITLES: dict[StageName, str] = {
    "waiting": mark("Starting"),
    "installing": mark("Downloading models"),
    "transcribing": mark("Transcribing"),
    "listening": mark("Finding the speakers"),
    "separating": mark("Separating the voice"),
    "translating": mark("Translating"),
    "voicing": mark("Making voices"),
    "checking": mark("Listening back"),
    "exporting": mark("Exporting"),
    "processing": mark("Processing"),
}


def stage_title(stage: StageName) -> str:
    return tr(_STAGE_TITLES[stage])


@dataclass(frozen=True, slots=True)
class Destination:
    path: str
    overwrite: bool = False
    subtitle_text: SubtitleText = "translated"
    """What a subtitle file holds."""
    languages: tuple[str, ...] = ()
    """The dubs that the file holds, each as an audio track."""
    stem: Stem = "mix"
    credits: bool = False
    """Write the voices' licences and credits beside the file."""
    loudness: Loudness | None = None
    """None leaves the mix as the preview plays it, with the dub's voices as loud as the original's."""
    burn: SubtitleText | None = None
    """The captions to draw into the picture."""
    caption_style: StyleName | None = None
    """A preset to use in place of the project's caption style."""
    start_ms: int = 0
    end_ms: int | None = None
    """With `start_ms`, the part of the video to export. None runs to the end."""
    crop: Crop | None = None
    exact_length: bool = False
    """The sound is exactly as long as the video, as a platform wants of an added audio track."""
    follows_dub: bool = False
    """A subtitle file is timed to the dub's voice, because it is delivered with it."""
    subtitle_tracks: SubtitleTracks | None = None
    keep_original_track: bool | None = None
    """This and `subtitle_tracks` take the project's setting if they are None."""

    @property
    def wants_other_tracks(self) -> bool:
        """A stem and a platform's added track are one sound each, without the source's commentary or the like."""
        return self.stem == "mix" and not self.exact_length

    @property
    def is_clip(self) -> bool:
        return bool(self.start_ms) or self.end_ms is not None


@dataclass(frozen=True, slots=True)
class Order:
    """What a dubbing job has still to do. It shrinks as results are saved, so Continue repeats nothing."""

    languages: tuple[str, ...]
    """The dubs to translate, voice and fit."""
    transcribe: bool = False
    translate: Selection = ()
    again: bool = False
    """A new translation is wanted, so a provider's answer that was used before won't do."""
    replaceable: dict[int, str] | None = None
    """With `again`, a fingerprint of each line's words that somebody had written. Words written since are kept."""
    voice: Selection = ()
    fit: bool = False
    """Stretch the windows of the lines that it voiced into nearby pauses."""
    exports: tuple[Destination, ...] = ()
    named_voice: str = ""
    """The voice for every speaker that the transcript brings. Empty gives each a voice like their own."""
    install: bool = False
    """Missing models may be downloaded, which only a person can allow."""
    substitute: bool = False
    """The person would rather use what is installed than a named model that isn't."""
    require_full_dub: bool = False
    find_speakers: bool = False
    """Tell apart the speakers of lines that came from subtitles, by the sound under them."""
    check: Selection = ()
    """The lines whose recordings are to be listened back to."""
    name_speakers: bool = False
    """Listen to the speakers, and give those whom the project's series knows their names and voices."""
    in_batch: bool = False
    """It is one of many projects' exports."""

    @property
    def processes(self) -> bool:
        """Whether it does more than export."""
        listens = self.transcribe or self.find_speakers or self.name_speakers
        return bool(listens or self.translate or self.voice or self.check)

    def without(self, names: tuple[str, ...]) -> "Order":
        """The order with these fields back at their defaults."""
        return replace(self, **{name: getattr(Order(()), name) for name in names})

    def about(self, language: str, notice: Notice) -> Notice:
        """The notice as one about this language, which its message names if the order has several."""
        if notice.language or not language:
            return notice
        is_clear = len(self.languages) < 2 or language_word(language) in notice.message
        prefix = "" if is_clear else f"{language_name(language)}: "
        return replace(notice, message=prefix + notice.message, language=language)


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
    stage: StageName = "waiting"
    progress: float = 0.0
    """The progress of the whole job, from 0 to 1. It never falls."""
    stage_progress: float = 0.0
    detail: str = ""
    """What the stage is working on, such as the model being downloaded."""
    language: str = ""
    """The dub that the stage is working on."""
    seconds_left: int | None = None
    stage_seconds: dict[StageName, float] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    error: Failure | None = None
    result: dict[str, Any] | None = None
    """JSON, as assistants get it. An export gives `path`, `mimeType` and `sizeBytes`."""
    order: Order | None = None
    first_order: Order | None = None
    """The order as it was accepted."""
    rank: float = 0.0
    """Jobs that wait for the same resource start in order of rank."""
    source_path: str = ""
    """The file whose words are in the result of a job that has no project."""
    ended_at: float = 0.0
    settled: bool = False
    """What it left undone has been done since, taken over or dismissed, so the window no longer shows it."""

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def can_continue(self) -> bool:
        return self.order is not None and not self.settled and self.state in ("failed", "cancelled", "interrupted")
