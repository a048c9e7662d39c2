"""A project, as one frozen value: one transcript, and a dub for each target language.

Any thread may keep and read a project, because an edit makes another. Every dub has one row for each line of the
transcript, and the windows of one dub never overlap.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NewType

from core.model.caption_style import CaptionStyle
from core.model.glossary import GlossaryEntry
from core.model.limits import MAX_PROJECT_NAME_LENGTH
from core.model.segment import DubRows, Line, SegmentId, Segments, SpeakerId

ProjectId = NewType("ProjectId", str)
SubtitleTracks = Literal["none", "source", "translated", "both"]
AudioMode = Literal["auto", "duck", "replace", "separate"]

UNNAMED = ""
"""The language of the one dub of a project that is only a transcript. The first target language takes it over."""


@dataclass(frozen=True, slots=True)
class Speaker:
    id: SpeakerId
    name: str
    pitch_hz: float | None = None
    """The original speaker's pitch, for choosing a voice like theirs."""
    reference: tuple[tuple[int, int], ...] = ()
    """The spans of the source that a person chose as a sample of this voice. Empty takes the cleanest lines."""
    member_id: str = ""
    """Who this is among the people of the project's series. An id that the series lacks means nobody."""
    heard_as: tuple[int, ...] = ()
    """While the transcript is unfinished, the recogniser's numbers for this person's voice."""


@dataclass(frozen=True, slots=True)
class Part:
    """How one speaker is voiced in one language."""

    voice: str = ""
    speed: float = 1.0
    """The speed of synthesis, for every line of the speaker."""
    voice_chosen: bool = False
    """Somebody named the voice, so no job may swap it for a better one."""
    pitch_shift: float = 0.0
    """How many semitones the voice is raised by."""
    shift_chosen: bool = False
    """Somebody set the shift, so no job may change it."""
    provisional: bool = False
    """Casting chose the voice from those at hand. Until it has spoken, a Dub may download a better one."""


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    duration_ms: int
    has_picture: bool = True
    digest: str = ""
    """A fingerprint of the file's content. An upgraded project has none until its file is next found."""
    aspect: float = field(default=0.0, repr=False)
    """The width, over the height, of the picture as it is shown. It is 0 with no picture, or while it is unknown."""

    @property
    def is_described(self) -> bool:
        return bool(self.digest and (self.aspect or not self.has_picture))


@dataclass(frozen=True, slots=True)
class OwnBackground:
    """A music-and-effects track that a person supplied, which is heard in place of a separated one."""

    path: str
    offset_ms: int = 0
    """The time in the video at which the file starts. It is negative if the file starts earlier."""


@dataclass(frozen=True, slots=True)
class Unfinished:
    """What a first transcript still lacks, and what recognition needs in order to go on as it began."""

    spans: tuple[tuple[int, int], ...]
    """The stretches of the source whose lines are not in the project yet, in order."""
    speaker_count: int | None = None
    detected_language: str = ""
    """This is empty if somebody named the source language."""


@dataclass(frozen=True, slots=True)
class ProjectSettings:
    """The settings that all of a project's languages share. An edit can change them, and undo restores them."""

    name: str
    source: Source
    target_language: str
    """The current language: the one that the window shows, and that tools act on unless they are given another."""
    source_language: str = ""
    """This is empty until the language is detected."""
    model: str = ""
    """The recogniser. Empty takes the best one."""
    speaker_count: int | None = None
    audio_track: int | None = None
    audio_mode: AudioMode = "duck"
    duck_db: float = -18.0
    dub_gain_db: float = 0.0
    keep_original_track: bool = False
    subtitle_tracks: SubtitleTracks = "none"
    notes: str = ""
    terms: tuple[str, ...] = ()
    unconfirmed_engines: tuple[str, ...] = ()
    """Providers' engines that a project file named. Nothing is sent to them until the person agrees."""
    background: OwnBackground | None = None
    caption_style: CaptionStyle = field(default_factory=CaptionStyle)
    unfinished: Unfinished | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class DubSettings:
    translator: str = ""
    """If this is empty, the best translator for the two languages is used."""
    glossary: tuple[GlossaryEntry, ...] = ()
    parts: dict[SpeakerId, Part] = field(default_factory=dict)
    reserved: tuple[Part, ...] = ()
    """The parts of the series' cast members who are not in this episode. Casting keeps new speakers apart from them."""

    def part(self, speaker_id: SpeakerId) -> Part:
        return self.parts.get(speaker_id) or Part()


@dataclass(frozen=True, slots=True)
class Dub:
    settings: DubSettings = field(default_factory=DubSettings)
    rows: DubRows = field(default_factory=DubRows)


@dataclass(frozen=True, slots=True)
class Project:
    """One state of a project. Its dictionaries are never changed in place."""

    id: ProjectId
    revision: int
    settings: ProjectSettings
    speakers: dict[SpeakerId, Speaker]
    """The speakers, in order of id."""
    transcript: dict[SegmentId, Line]
    dubs: dict[str, Dub]
    """The dubs, in order of language tag. The current language always has one."""
    seen_in: str | None = None
    """The language that `in_language` has chosen, if that is not the current one. It is never stored."""

    def in_language(self, language: str) -> "Project":
        """The same project, whose `language`, `dub` and `segments` are those of one of its other dubs."""
        return replace(self, seen_in=None if language == self.settings.target_language else language)

    @property
    def language(self) -> str:
        return self.settings.target_language if self.seen_in is None else self.seen_in

    @property
    def languages(self) -> list[str]:
        return [language for language in self.dubs if language != UNNAMED]

    @property
    def dub(self) -> DubSettings:
        return self.dubs[self.language].settings

    @property
    def segments(self) -> Segments:
        return Segments(self.transcript, self.dubs[self.language].rows)

    @property
    def is_transcribed(self) -> bool:
        return bool(self.transcript) and not self.settings.unfinished

    @property
    def unfinished_spans(self) -> tuple[tuple[int, int], ...]:
        """The stretches of the source whose lines are still to come, in order."""
        return self.settings.unfinished.spans if self.settings.unfinished else ()

    def speaker_named(self, name: str) -> Speaker | None:
        return next((speaker for speaker in self.speakers.values() if speaker.name == name), None)


def derived_name(wording: Callable[[str], str], name: str) -> str:
    """A copy's name, such as "Talk (copy)". The original's is shortened if the two together would be too long."""
    return wording(name[: MAX_PROJECT_NAME_LENGTH - len(wording(""))])
