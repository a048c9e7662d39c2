"""Editing a project's settings and speakers."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from core.access.backgrounds import background_of, coverage_notices, describe_background
from core.access.grants import Grants
from core.access.sources import check_audio_track, source_path
from core.commands.advice import TRANSLATE_ADVICE
from core.commands.base import Context, Data, Reply, Tool
from core.commands.caption_styles import CaptionStyleChoice
from core.commands.episodes import series_change, with_speaker_corrections
from core.commands.fields import (
    ADDED_LATER,
    AUDIO_MODES,
    EXPLAINED,
    BackgroundOffset,
    DubLanguage,
    EngineId,
    Language,
    Name,
    PitchShift,
    ProjectName,
    Speed,
    TrackNumber,
)
from core.commands.idempotency import OnProject, once, replay, seen_in
from core.commands.projects.labels import project_label
from core.commands.receipts import Receipt, commit, receipt
from core.dubbing import casting
from core.dubbing.series.following import NO_SERIES
from core.engines.engine import RECOGNISER, TRANSLATOR, VOICE
from core.errors import DubroomError, invalid
from core.languages import normalise_language
from core.media.probe import probe
from core.messages import tr
from core.model.change import Change, change_to, combined
from core.model.glossary import GlossaryEntry
from core.model.languages import only_switches, outdated_by_source_language, remove_language, switch_language
from core.model.limits import (
    MAX_DETECTED_SPEAKERS,
    MAX_DUB_GAIN_DB,
    MAX_NOTES_LENGTH,
    MAX_PHRASE_LENGTH,
    MAX_PHRASES,
    MAX_SPEAKERS,
    MAX_TERMS,
    MIN_DUCK_DB,
)
from core.model.project import AudioMode, DubSettings, OwnBackground, Project, ProjectSettings, SubtitleTracks
from core.model.speaker_edits import SpeakerDraft

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PHRASE_LENGTH)]


class GlossaryItem(Data):
    source: Phrase
    target: Phrase
    say_as: Annotated[str, EXPLAINED] = Field(default="", max_length=MAX_PHRASE_LENGTH)
    """How the voice pronounces the target."""


def glossary_entries(items: Iterable[GlossaryItem], field: str) -> tuple[GlossaryEntry, ...]:
    """Refuses two wordings of one phrase."""
    entries = tuple(dict.fromkeys(GlossaryEntry(one.source, one.target, one.say_as) for one in items))
    if len({entry.source.lower() for entry in entries}) < len(entries):
        raise invalid(field, tr("The glossary gives one phrase two wordings. Keep one of them."))
    return entries


class SettingsPatch(Data):
    """Only the fields that are given change."""

    name: ProjectName | None = None
    source_language: Annotated[str, Field(max_length=35)] | None = None
    """Empty detects it at the next transcription."""
    target_language: Language | None = None
    """Makes this language current, and adds it, untranslated, if it is new. The others stay."""
    model: EngineId | None = None
    """The recogniser. Empty takes the best installed one, as for translator."""
    translator: EngineId | None = None
    speaker_count: Annotated[int, Field(ge=0, le=MAX_DETECTED_SPEAKERS)] | None = None
    """For the next transcription. 0 detects it."""
    audio_track: TrackNumber | None = None
    """Counted from 0."""
    audio_mode: Annotated[AudioMode | None, AUDIO_MODES] = None
    background_path: Annotated[str | None, Field(max_length=4096), ADDED_LATER] = None
    """A music-and-effects track that the user has picked in Dubroom. It is heard in place of the original sound,
    whatever the audioMode. Empty removes it."""
    background_offset_ms: BackgroundOffset = None
    duck_db: Annotated[float, Field(ge=MIN_DUCK_DB, le=0)] | None = None
    dub_gain_db: Annotated[float, Field(ge=-MAX_DUB_GAIN_DB, le=MAX_DUB_GAIN_DB)] | None = None
    keep_original_track: bool | None = None
    """Exports get the original as a second audio track."""
    subtitle_tracks: SubtitleTracks | None = None
    """The soft subtitles in exports."""
    notes: Annotated[str, Field(max_length=MAX_NOTES_LENGTH)] | None = None
    """Guidance for translators that read it."""
    glossary: Annotated[list[GlossaryItem], Field(max_length=MAX_PHRASES)] | None = None
    """Replaces the whole glossary. project_sheets changes single entries."""
    terms: Annotated[list[Phrase], Field(max_length=MAX_TERMS)] | None = None
    """Names to leave untranslated, which also hint recognition. Replaces the whole list."""
    caption_style: Annotated[CaptionStyleChoice | None, ADDED_LATER] = None

    def checked_files(self, settings: ProjectSettings, grants: Grants) -> tuple[OwnBackground | None, int]:
        """The music-and-effects track that the patch chooses, and its length. It also checks a new audio track."""
        background = self._background(settings, grants) if self._names_background else None
        if self.audio_track not in (None, settings.audio_track):
            check_audio_track(len(probe(source_path(grants, settings.source)).audio_tracks), self.audio_track)
        return background, probe(Path(background.path)).duration_ms if background else 0

    @property
    def names_files(self) -> bool:
        return self._names_background or self.audio_track is not None

    @property
    def _names_background(self) -> bool:
        return (self.background_path, self.background_offset_ms) != (None, None)

    def applied_to(self, settings: ProjectSettings, background: OwnBackground | None) -> ProjectSettings:
        """The settings that all languages share."""
        apart = ("target_language", "translator", "glossary", "background_path", "background_offset_ms")
        values: dict[str, Any] = {name: value for name, value in self if name not in apart and value is not None}
        if self._names_background:
            values["background"] = background
        if self.source_language:
            values["source_language"] = normalise_language(self.source_language, "sourceLanguage")
        if self.caption_style:
            values["caption_style"] = self.caption_style.applied_to(settings.caption_style)
        if self.speaker_count == 0:
            values["speaker_count"] = None
        if self.terms is not None:
            values["terms"] = tuple(dict.fromkeys(self.terms))
        return replace(settings, **values)

    def applied_to_dub(self, dub: DubSettings) -> DubSettings:
        if self.glossary is not None:
            dub = replace(dub, glossary=glossary_entries(self.glossary, "glossary"))
        return dub if self.translator is None else replace(dub, translator=self.translator)

    def _background(self, settings: ProjectSettings, grants: Grants) -> OwnBackground | None:
        path, offset_ms, old = self.background_path, self.background_offset_ms, settings.background
        if path is None and (found := background_of(grants, settings)):
            path = found.path
        elif path and old and offset_ms is None and Path(path).name == Path(old.path).name:
            offset_ms = old.offset_ms  # It is the same track in a new place.
        return describe_background(grants, settings.source, path, offset_ms)


class AddSpeaker(Data):
    op: Literal["add"] = "add"
    name: Name
    voice: EngineId = ""
    """From list_capabilities. Empty picks an installed one."""
    speed: Speed = 1.0
    pitch_shift: PitchShift = None

    def apply(self, draft: SpeakerDraft) -> None:
        draft.add(self.name, self.voice, self.speed, self.pitch_shift)


class UpdateSpeaker(Data):
    """Affects all their lines.

    For one line at another speed, use edit_segments' set_delivery.
    """

    op: Literal["update"] = "update"
    name: Name
    voice: EngineId | None = None
    speed: Speed | None = None
    pitch_shift: PitchShift = None

    def apply(self, draft: SpeakerDraft) -> None:
        draft.update(self.name, self.voice, self.speed, self.pitch_shift)


class RenameSpeaker(Data):
    op: Literal["rename"] = "rename"
    name: Name
    new_name: Name

    def apply(self, draft: SpeakerDraft) -> None:
        draft.rename(self.name, self.new_name)


class RemoveSpeaker(Data):
    """Only if unused."""

    op: Literal["remove"] = "remove"
    name: Name

    def apply(self, draft: SpeakerDraft) -> None:
        draft.remove(self.name)


class MergeSpeaker(Data):
    """Moves their lines.

    The speaker is then removed.
    """

    op: Literal["merge"] = "merge"
    name: Name
    into: Name

    def apply(self, draft: SpeakerDraft) -> None:
        draft.remove(self.name, self.into)


SpeakerOperation = Annotated[
    AddSpeaker | UpdateSpeaker | RenameSpeaker | RemoveSpeaker | MergeSpeaker, Field(discriminator="op")
]


class EditProject(OnProject[Receipt]):
    """Change settings and speakers, free, as one undo step. settings.targetLanguage makes a language current, and adds
    it if new. Translator, glossary and voices belong to one language. glossary and terms (names not to translate)
    replace their lists. Speaker names are those before the batch.

    So one batch can swap or chain names. All other settings are shared by the languages. Nothing is translated or
    voiced. Only the user can replace the source video, in Dubroom.
    """

    tool = Tool("edit_project", "Edit a project", destructive=True)
    exclusive, in_order = False, True

    language: DubLanguage = None
    remove_language: Annotated[Language | None, ADDED_LATER, EXPLAINED] = None
    """Deletes this language's dub."""
    settings: SettingsPatch = Field(default_factory=SettingsPatch)
    speakers: list[SpeakerOperation] = Field(default_factory=list, max_length=MAX_SPEAKERS)

    def run(self, context: Context) -> Reply[Receipt]:
        key, inputs, background, length_ms = self.request_key, self.inputs(), None, 0
        if self.settings.names_files:  # Files are probed before the transaction opens, so that other edits go on.
            if earlier := replay(context, key, inputs, Receipt):
                return earlier
            background, length_ms = self.settings.checked_files(self.project(context).settings, context.library.grants)
        return once(context, key, inputs, Receipt, lambda: self._edit(context, background, length_ms))

    def _edit(self, context: Context, background: OwnBackground | None, background_ms: int) -> Reply[Receipt]:
        library, project = context.library, self.project(context)
        library.engines.check_known(RECOGNISER, self.settings.model)
        library.engines.check_known(TRANSLATOR, self.settings.translator)
        steps, state = list[Change](), project
        for step in (self._switch, self._remove, partial(self._change_settings, background)):
            steps.append(step(context, state))
            state = steps[-1].apply(state)
        speakers, notices = with_speaker_corrections(context, state, self._change_speakers(context, state))
        state = speakers.apply(state)
        change = casting.with_voices(project, combined(project, [*steps, speakers]), library.engines.installed_voices)
        if context.actor.kind == "person" and only_switches(change) and library.history.ends(project.id)[1]:
            # A history entry would drop what can be redone, and a person who only looks at a language loses nothing.
            return receipt(context, project, library.projects.save(project, change, context.actor), change, None)
        language = seen_in(state, self.language).language
        old, new = change.dubs.get(language, (None, None))
        parts = new.parts.items() if new else ()
        recast = (part.voice for key, part in parts if not (old and old.part(key).voice == part.voice))
        foreign = dict.fromkeys(filter(None, (casting.foreign_voice_notice(voice, language) for voice in recast)))
        warnings = (*foreign, *notices)
        if background and background != project.settings.background:
            warnings += coverage_notices(state.settings, background_ms)
        reply = commit(context, project, change, project_label(project, change), warnings, language)
        if new and not old and project.transcript:
            return replace(reply, next=tr(TRANSLATE_ADVICE))
        return reply

    def _switch(self, context: Context, project: Project) -> Change:
        if not self.settings.target_language:
            return Change()
        language = normalise_language(self.settings.target_language, "targetLanguage")
        series, added = context.library.series.of(project.id), Change()
        if series:
            added = series_change(context.library, NO_SERIES, series).adding(project, [language])
        switch = switch_language(added.apply(project), language, casting.settings_for_a_new_language(project))
        return combined(project, [added, switch])

    def _remove(self, context: Context, project: Project) -> Change:
        if not self.remove_language:
            return Change()
        return remove_language(project, seen_in(project, self.remove_language, "removeLanguage").language)

    def _change_settings(self, background: OwnBackground | None, context: Context, project: Project) -> Change:
        seen, old = seen_in(project, self.language), project.settings
        settings = self.settings.applied_to(old, background)
        rows = outdated_by_source_language(project, settings.source_language)
        return change_to(project, settings, dubs={seen.language: self.settings.applied_to_dub(seen.dub)}, rows=rows)

    def _change_speakers(self, context: Context, project: Project) -> Change:
        draft = SpeakerDraft(seen_in(project, self.language))
        for draft.operation, operation in enumerate(self.speakers):
            try:
                context.library.engines.check_known(VOICE, getattr(operation, "voice", None))
                operation.apply(draft)
            except DubroomError as error:
                error.details["operationIndex"] = draft.operation
                raise
        if not self.speakers:
            return Change()
        change = draft.finish()
        after = change.apply(project).in_language(seen_in(project, self.language).language)
        dub = casting.with_shifts(after, after.dub, draft.to_shift)
        return combined(project, [change, change_to(after, dubs={after.language: dub})])


class ConfirmEngines(OnProject[Receipt]):
    """The person's yes to the providers' engines that a project file named."""

    def run(self, context: Context) -> Reply[Receipt]:
        project = self.project(context)
        change = change_to(project, replace(project.settings, unconfirmed_engines=()))
        return commit(context, project, change, tr("Allow the file's engines"))
