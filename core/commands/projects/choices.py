"""What a new project is made from. The window, the command line and assistants all give the same choices."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from core.access.backgrounds import describe_background
from core.access.sources import check_audio_track, describe_source
from core.commands.base import Data
from core.commands.fields import (
    ADDED_LATER,
    AUDIO_MODES,
    EXPLAINED,
    BackgroundOffset,
    EncodingName,
    EngineId,
    FilePath,
    Language,
    ProjectName,
    SeriesRef,
    Shift,
    SpeakerCount,
    TrackNumber,
)
from core.commands.parts import LibraryParts
from core.dubbing.casting import with_voices
from core.dubbing.series.following import NO_SERIES, USUAL_SETTINGS, default_translator
from core.engines.engine import RECOGNISER, TRANSLATOR, VOICE
from core.languages import normalise_language
from core.media.probe import probe
from core.model.change import Change, change_to
from core.model.defaults import Defaults
from core.model.languages import check_language_count
from core.model.project import UNNAMED, AudioMode, Dub, DubSettings, Project, ProjectSettings, Speaker, SubtitleTracks
from core.model.segment import SpeakerId
from core.model.series import Series
from core.model.transcript import speaker_name
from core.store.projects import new_project_id


class Choices(Data):
    video_path: FilePath
    """The full path of a video or sound file that the user has picked in Dubroom."""
    target_language: Language | None = None
    """BCP 47, such as de or pt-BR."""
    source_language: Language | None = None
    """Detected if left out."""
    name: ProjectName | None = None
    model: EngineId = ""
    """The recogniser. Like translator and voice, an id from list_capabilities, or else the best installed."""
    translator: EngineId = ""
    voice: Annotated[EngineId, EXPLAINED] = ""
    """For every speaker."""
    audio_mode: Annotated[AudioMode, AUDIO_MODES] = "auto"
    background_path: Annotated[FilePath | None, ADDED_LATER, EXPLAINED] = None
    """A music-and-effects track.

    It is heard in place of the original sound, whatever the audioMode.
    """
    background_offset_ms: BackgroundOffset = None
    audio_track: TrackNumber | None = None
    """Counted from 0. Left out, the default track."""
    speaker_count: SpeakerCount | None = None
    transcript_path: FilePath | None = None
    """A subtitle file of source lines, used instead of recognition."""
    translation_path: FilePath | None = None
    """A subtitle file of finished lines: no recognition and no translation. It may go with a transcript."""
    subtitle_encoding: Annotated[EncodingName | None, ADDED_LATER] = None
    """Of such a file that is not UTF-8, such as windows-1250. Detected if left out."""
    subtitle_offset_ms: Annotated[Shift | None, ADDED_LATER, EXPLAINED] = None
    """Positive is later."""
    embedded_subtitles: TrackNumber | None = None
    """A subtitle track of the video, counted from 0, to use instead of such a file."""
    embedded_subtitles_are: Literal["transcript", "translation"] = "transcript"
    keep_original_track: bool = False
    """Exports get the original as a second audio track."""
    subtitle_tracks: Annotated[SubtitleTracks, EXPLAINED] = "none"
    """The soft subtitles in exports."""
    series_id: Annotated[SeriesRef | None, ADDED_LATER, EXPLAINED] = None
    """Makes it an episode of that series."""
    glossary_path: Annotated[FilePath | None, ADDED_LATER, EXPLAINED] = None
    """An XLSX, CSV or TSV file with a column for each language."""

    def series(self, library: LibraryParts) -> Series | None:
        return library.series.get(self.series_id) if self.series_id else None

    def given_settings(self) -> Defaults:
        """Those that win over any default. A null language or count asks for detection."""
        values = {name: getattr(self, name) for name in self.model_fields_set & Defaults.__annotations__.keys()}
        if self.source_language:
            values["source_language"] = normalise_language(self.source_language, "sourceLanguage")
        return Defaults.chosen(values)

    def former_defaults(self) -> dict[str, str]:
        """What the choices that were left out meant when released request keys were stored."""
        return {} if "audio_mode" in self.model_fields_set else {"audio_mode": "duck"}


def defaults_for(library: LibraryParts, series: Series | None) -> Defaults:
    return (series or NO_SERIES).defaults.over(library.settings.read().defaults)


def new_project(
    library: LibraryParts,
    choices: Choices,
    more_languages: Sequence[str] = (),
    series: Series | None = None,
    given: Defaults | None = None,
) -> Project:
    """A project that is checked, has no lines and is not yet saved. With no language named, it has the series'."""
    source = describe_source(library.grants, choices.video_path)
    check_audio_track(len(probe(Path(source.path)).audio_tracks), choices.audio_track)
    named, shared = choices.given_settings(), series or NO_SERIES
    defaults = named.over((given or Defaults()).over(defaults_for(library, series)))
    settings = replace(
        defaults.applied_to(USUAL_SETTINGS),
        name=choices.name or Path(source.path).stem,
        source=source,
        audio_track=choices.audio_track,
        notes=shared.notes,
        terms=shared.terms,
        background=describe_background(library.grants, source, choices.background_path, choices.background_offset_ms),
    )
    languages = [*filter(None, [choices.target_language]), *more_languages] or shared.languages
    project = blank_project(library, settings, languages, choices.translator, choices.voice)
    dubs = {
        tag: replace(
            dub.settings,
            translator=choices.translator or default_translator(defaults, settings.source_language, tag),
            glossary=shared.glossaries.get(tag, ()),
        )
        for tag, dub in project.dubs.items()
    }
    return replace(change_to(project, dubs=dubs).apply(project), revision=1)


def save_new_project(library: LibraryParts, project: Project, series_id: str | None) -> None:
    with library.database.transaction():
        library.projects.create(project)
        if series_id:
            library.series.enrol(project.id, series_id)


def blank_project(
    library: LibraryParts, settings: ProjectSettings, languages: Sequence[str], translator: str, voice: str
) -> Project:
    """A project with one speaker and no lines. The first of the languages is its current one."""
    library.engines.check_known(RECOGNISER, settings.model)
    library.engines.check_known(TRANSLATOR, translator)
    library.engines.check_known(VOICE, voice)
    check_language_count(len(languages))
    tags = [normalise_language(language, "targetLanguage") for language in languages] or [UNNAMED]
    first = Speaker(SpeakerId(1), speaker_name(1))
    dubs = {tag: Dub(DubSettings(translator)) for tag in sorted(tags)}
    project = Project(new_project_id(), 0, replace(settings, target_language=tags[0]), {first.id: first}, {}, dubs)
    return with_voices(project, Change(), library.engines.installed_voices, voice).apply(project)
