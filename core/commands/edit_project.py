"""Editing a project's settings and speakers."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from core.commands.base import Context, Data, Reply, Tool
from core.commands.fields import EngineId, FilePath, Language, Name, ProjectName, Speed, TrackNumber
from core.commands.keyed import OnProject, once
from core.commands.receipts import Receipt, commit
from core.errors import DubroomError, Notice, invalid
from core.jobs import casting, choosing
from core.jobs.sources import check_audio_track, describe_source, source_path
from core.languages import normalise_language, same_language
from core.media.probe import probe
from core.messages import tr
from core.model.casting import MAX_SPEAKERS, SpeakerDraft
from core.model.change import change_to
from core.model.project import MAX_DUB_GAIN_DB, MIN_DUCK_DB, AudioMode, Project, ProjectSettings, SubtitleTracks
from core.model.terms import GlossaryEntry

MAX_NOTES_LENGTH = 8000
MAX_PHRASES = 500
MAX_PHRASE_LENGTH = 200

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PHRASE_LENGTH)]


class GlossaryItem(Data):
    source: Phrase
    target: Phrase
    say_as: str = Field(default="", max_length=MAX_PHRASE_LENGTH)
    """How the voice pronounces the target. Subtitles never show it."""


class SettingsPatch(Data):
    """Only the fields that are given change."""

    name: ProjectName | None = None
    source_language: Annotated[str, Field(max_length=35)] | None = None
    """Empty detects it at the next transcription."""
    target_language: Language | None = None
    """Existing translations stay as they are. To keep this language too, use duplicate_project."""
    model: EngineId | None = None
    """The recogniser. Empty takes the best installed one, as for translator."""
    translator: EngineId | None = None
    speaker_count: Annotated[int, Field(ge=0, le=20)] | None = None
    """For the next transcription. 0 detects it."""
    audio_track: TrackNumber | None = None
    """Counted from 0."""
    audio_mode: AudioMode | None = None
    """duck lowers the original under the dub, replace drops it, and separate removes only its voice."""
    duck_db: Annotated[float, Field(ge=MIN_DUCK_DB, le=0)] | None = None
    dub_gain_db: Annotated[float, Field(ge=-MAX_DUB_GAIN_DB, le=MAX_DUB_GAIN_DB)] | None = None
    keep_original_track: bool | None = None
    """Exports get the original as a second audio track."""
    subtitle_tracks: SubtitleTracks | None = None
    """The soft subtitles in exports."""
    notes: Annotated[str, Field(max_length=MAX_NOTES_LENGTH)] | None = None
    """Guidance for translators that read it."""
    glossary: Annotated[list[GlossaryItem], Field(max_length=MAX_PHRASES)] | None = None
    """Replaces the whole glossary."""
    terms: Annotated[list[Phrase], Field(max_length=MAX_PHRASES)] | None = None
    """Names to leave untranslated, which also hint recognition. Replaces the whole list."""

    def applied_to(self, settings: ProjectSettings) -> ProjectSettings:
        values: dict[str, Any] = {name: value for name, value in self if value is not None}
        for name, field in (("source_language", "sourceLanguage"), ("target_language", "targetLanguage")):
            if values.get(name):
                values[name] = normalise_language(values[name], field)
        choosing.check_known(self.model or "", "recogniser")
        choosing.check_known(self.translator or "", "translator")
        if self.speaker_count == 0:
            values["speaker_count"] = None
        if self.terms is not None:
            values["terms"] = tuple(dict.fromkeys(self.terms))
        if self.glossary is not None:
            entries = tuple(dict.fromkeys(GlossaryEntry(one.source, one.target, one.say_as) for one in self.glossary))
            if len({entry.source.lower() for entry in entries}) < len(entries):
                raise invalid("glossary", tr("The glossary gives one phrase two wordings. Keep one of them."))
            values["glossary"] = entries
        return replace(settings, **values)


class AddSpeaker(Data):
    op: Literal["add"] = "add"
    name: Name
    voice: EngineId = ""
    """From list_capabilities. Empty picks an installed one."""
    speed: Speed = 1.0

    def apply(self, draft: SpeakerDraft) -> None:
        choosing.check_known(self.voice, "voice")
        draft.add(self.name, self.voice, self.speed)


class UpdateSpeaker(Data):
    """Affects every line of the speaker. For one line at another speed, add a speaker for it."""

    op: Literal["update"] = "update"
    name: Name
    voice: EngineId | None = None
    speed: Speed | None = None

    def apply(self, draft: SpeakerDraft) -> None:
        choosing.check_known(self.voice or "", "voice")
        draft.update(self.name, self.voice, self.speed)


class RenameSpeaker(Data):
    op: Literal["rename"] = "rename"
    name: Name
    new_name: Name

    def apply(self, draft: SpeakerDraft) -> None:
        draft.rename(self.name, self.new_name)


class RemoveSpeaker(Data):
    """Refused while a line uses the speaker."""

    op: Literal["remove"] = "remove"
    name: Name

    def apply(self, draft: SpeakerDraft) -> None:
        draft.remove(self.name)


class MergeSpeaker(Data):
    """Gives all of the speaker's lines to another, and removes the speaker."""

    op: Literal["merge"] = "merge"
    name: Name
    into: Name

    def apply(self, draft: SpeakerDraft) -> None:
        draft.remove(self.name, self.into)


SpeakerOperation = Annotated[
    AddSpeaker | UpdateSpeaker | RenameSpeaker | RemoveSpeaker | MergeSpeaker, Field(discriminator="op")
]


class EditProject(OnProject[Receipt]):
    """Change a project's settings, notes, glossary, terms and speakers, free of charge, as one undo step.

    Speaker names refer to the table as it was before the batch, so one batch can swap or chain them. Nothing is
    translated or voiced. Only the user can replace the source video, in Dubroom.
    """

    tool = Tool("edit_project", "Edit a project's settings and speakers", destructive=True)

    settings: SettingsPatch = Field(default_factory=SettingsPatch)
    speakers: list[SpeakerOperation] = Field(default_factory=list, max_length=MAX_SPEAKERS)

    def run(self, context: Context) -> Reply[Receipt]:
        return once(context, self.request_key, self.inputs(), Receipt, lambda: self._edit(context))

    def _edit(self, context: Context) -> Reply[Receipt]:
        project = self.project(context)
        settings = self.settings.applied_to(project.settings)
        if settings.audio_track != project.settings.audio_track:
            check_audio_track(
                len(probe(source_path(context.library, settings.source)).audio_tracks), settings.audio_track
            )
        draft = SpeakerDraft(project)
        for draft.operation, operation in enumerate(self.speakers):
            try:
                operation.apply(draft)
            except DubroomError as error:
                error.details["operationIndex"] = draft.operation
                raise
        change = casting.with_voices(context.library, project, draft.finish(settings))
        label = tr("Change the project's settings") if change.settings else tr("Change speakers")
        outdated = _language_notice(project, settings)
        recast = (
            speaker.voice
            for old, speaker in change.speakers.values()
            if speaker and not (old and old.voice == speaker.voice)
        )
        foreign = (
            casting.foreign_voice_notice(voice, settings.target_language)
            for voice in recast
            if settings.target_language
        )
        reply = commit(context, project, change, label, (*outdated, *dict.fromkeys(filter(None, foreign))))
        if outdated:
            return replace(reply, next=tr("When the user asks for it, call retranslate_segments with all: true."))
        return reply


class ReplaceSource(OnProject[Receipt]):
    """Point a project at another file, or at the same one in its new place. Picking the file grants it."""

    video_path: FilePath

    def run(self, context: Context) -> Reply[Receipt]:
        library, project = context.library, self.project(context)
        source = describe_source(library, library.grants.add(self.video_path).path)
        track = project.settings.audio_track
        track = track if probe(source_path(library, source)).audio_track(track) else None
        late = tuple(row.id for row in project.segments if row.end_ms > source.duration_ms)
        message = tr("Some lines lie past the end of the new video. Move or delete them.")
        change = change_to(project, replace(project.settings, source=source, audio_track=track))
        warnings = (Notice("linesPastTheEnd", message, late),) if late else ()
        return commit(context, project, change, tr("Replace the source"), warnings)


def _language_notice(project: Project, settings: ProjectSettings) -> tuple[Notice, ...]:
    moved = not same_language(project.settings.target_language, settings.target_language)
    if moved and any(row.target_text for row in project.segments):
        return (Notice("translationsOutdated", tr("The lines are still in the old language. Translate them again.")),)
    return ()
