"""What a new project is made from. The window, the command line and assistants all give the same choices."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from core.access.sources import check_audio_mode, check_audio_track, describe_source
from core.commands.base import Data
from core.commands.fields import (
    ADDED_LATER,
    EncodingName,
    EngineId,
    FilePath,
    Language,
    ProjectName,
    SpeakerCount,
    TrackNumber,
)
from core.commands.parts import LibraryParts
from core.dubbing.casting import with_voices
from core.engines.engine import RECOGNISER, TRANSLATOR, VOICE
from core.errors import Code, DubroomError, Notice, invalid
from core.languages import normalise_language
from core.media.plans import Cue
from core.media.probe import probe
from core.messages import tr
from core.model.change import Change
from core.model.languages import check_language_count
from core.model.limits import MAX_NAME_LENGTH, MAX_SPEAKERS, MAX_TEXT_LENGTH
from core.model.project import UNNAMED, AudioMode, Dub, DubSettings, Project, ProjectSettings, Speaker, SubtitleTracks
from core.model.segment import SpeakerId
from core.model.transcript import TimedLine, speaker_name, with_transcript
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
    voice: EngineId = ""
    """For every speaker."""
    audio_mode: AudioMode = "duck"
    """duck lowers the original under the dub, replace drops it, and separate removes only its voice."""
    audio_track: TrackNumber | None = None
    """Counted from 0. Left out, the default track."""
    speaker_count: SpeakerCount | None = None
    transcript_path: FilePath | None = None
    """A subtitle file of source lines, used instead of recognition."""
    translation_path: FilePath | None = None
    """A subtitle file of finished lines: no recognition and no translation."""
    subtitle_encoding: Annotated[EncodingName | None, ADDED_LATER] = None
    """Of such a file that is not UTF-8, such as windows-1250. Detected if left out."""
    embedded_subtitles: TrackNumber | None = None
    """A subtitle track of the video, counted from 0, to use instead of such a file."""
    embedded_subtitles_are: Literal["transcript", "translation"] = "transcript"
    keep_original_track: bool = False
    """Exports get the original as a second audio track."""
    subtitle_tracks: SubtitleTracks = "none"
    """The soft subtitles in exports."""


def new_project(
    library: LibraryParts, choices: Choices, more_languages: Sequence[str] = ()
) -> tuple[Project, tuple[Notice, ...]]:
    """A project that is checked and not yet saved. It has lines only if the choices name subtitles."""
    source = describe_source(library.grants, choices.video_path)
    check_audio_track(len(probe(Path(source.path)).audio_tracks), choices.audio_track)
    settings = ProjectSettings(
        choices.name or Path(source.path).stem,
        source,
        UNNAMED,
        normalise_language(choices.source_language, "sourceLanguage") if choices.source_language else "",
        choices.model,
        choices.speaker_count,
        choices.audio_track,
        choices.audio_mode,
        keep_original_track=choices.keep_original_track,
        subtitle_tracks=choices.subtitle_tracks,
    )
    languages = [*filter(None, [choices.target_language]), *more_languages]
    project = blank_project(library, settings, languages, choices.translator, choices.voice)
    check_audio_mode(Path(source.path), settings)
    change, warnings = _from_subtitles(library, choices, project)
    change = with_voices(project, change, library.engines.installed_voices, choices.voice, anew=bool(change))
    return replace(change.apply(project), revision=1), warnings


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


def _from_subtitles(library: LibraryParts, choices: Choices, project: Project) -> tuple[Change, tuple[Notice, ...]]:
    if not (choices.transcript_path or choices.translation_path or choices.embedded_subtitles is not None):
        return Change(), ()
    from core.media import subtitles  # deferred: most projects start from speech

    settings = project.settings
    cues: dict[str, Sequence[Cue]] = {}
    warnings: tuple[Notice, ...] = ()
    for role, path in (("transcript", choices.transcript_path), ("translation", choices.translation_path)):
        if path:
            granted = library.grants.readable(path, f"{role}Path")
            file = subtitles.read_subtitles(granted, encoding=choices.subtitle_encoding or "")
            cues[role] = file.cues
            warnings += file.warnings
    if choices.embedded_subtitles is not None:
        if choices.embedded_subtitles_are in cues:
            raise invalid("embeddedSubtitles", tr("Give these lines either as a file or as a track, not both."))
        cues[choices.embedded_subtitles_are] = subtitles.read_embedded_cues(
            Path(settings.source.path), choices.embedded_subtitles
        )
    transcript, translation = cues.get("transcript", ()), cues.get("translation", ())
    if translation and not transcript and len(project.dubs) > 1:
        raise invalid("translationPath", tr("Finished lines are in one language. For several, give a transcript too."))
    timed = [cue for cue in translation or transcript if cue.start_ms < settings.source.duration_ms]
    if not timed:
        raise DubroomError(Code.SUBTITLES_UNREADABLE, tr("No subtitle falls within the video. Use this video's own."))
    if any(len(cue.text) > MAX_TEXT_LENGTH for cue in (*transcript, *translation)):
        message = tr("A subtitle has over {maximum} characters. Split it into shorter ones.", maximum=MAX_TEXT_LENGTH)
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)
    speakers = [cue.speaker[:MAX_NAME_LENGTH].strip() or speaker_name(1) for cue in timed]
    names = list(dict.fromkeys(speakers))
    if len(names) > MAX_SPEAKERS:
        message = tr(
            "The subtitles name {count} speakers, and a project holds at most {maximum}. Give the minor ones one name.",
            count=len(names),
            maximum=MAX_SPEAKERS,
        )
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message, maximum=MAX_SPEAKERS)
    numbers = {name: number for number, name in enumerate(names)}
    sources = _beside(timed, transcript) if translation else [cue.text for cue in timed]
    lines = [
        TimedLine(cue.start_ms, cue.end_ms, source, speaker=numbers[speaker])
        for cue, source, speaker in zip(timed, sources, speakers, strict=True)
    ]
    if translation:
        lines = [replace(line, target_text=cue.text) for line, cue in zip(lines, timed, strict=True)]
    language = settings.source_language
    if transcript and not language:  # from the text, since subtitles need not be in the language of the speech
        language = normalise_language(subtitles.language_of(transcript), "sourceLanguage")
    late = len(translation or transcript) - len(timed)
    message = tr("Subtitles that start after the video's end were left out: {count}.", count=late)
    warnings += (Notice("subtitlesPastTheEnd", message),) if late else ()
    return with_transcript(project, lines, language, names), warnings


def _beside(translation: Sequence[Cue], transcript: Sequence[Cue]) -> list[str]:
    """For each translated cue, the source cues that are nearest to it."""
    texts: list[list[str]] = [[] for _ in translation]
    at = 0

    def distance(position: int, cue: Cue) -> int:
        return abs(translation[position].start_ms + translation[position].end_ms - cue.start_ms - cue.end_ms)

    for cue in transcript:
        while at + 1 < len(translation) and distance(at + 1, cue) < distance(at, cue) + bool(texts[at]):
            at += 1
        texts[at].append(cue.text)
    return [" ".join(parts)[:MAX_TEXT_LENGTH] for parts in texts]
