"""Speakers' reference clips and cloned voices. None of these declares a tool, so only a person can send them."""

import time
from dataclasses import dataclass, replace
from functools import partial

from core.access.sources import source_path, unchanged_source
from core.commands.base import Command, Context, Reply
from core.commands.idempotency import OnProject
from core.commands.preview import OfSnapshot, PreviewMix
from core.commands.receipts import Receipt, commit
from core.engines.in_worker import in_worker
from core.engines.providers.clones import Clone, CloneSample, new_tag
from core.engines.providers.registry import PROVIDERS
from core.engines.providers.service import ProviderState
from core.errors import Code, DubroomError, invalid
from core.events import ModelsChanged
from core.fingerprint import fingerprint
from core.jobs.queue import new_job
from core.jobs.run import Run
from core.jobs.worker import cancelled
from core.media.loudness import RATE
from core.media.memory_sound import MemorySound
from core.media.samples import wav_bytes
from core.media.voice_sample import cut_sample, measured
from core.messages import tr
from core.model import reference_clip
from core.model.change import change_to
from core.model.job import BRIEF_VOICING
from core.model.project import Project, Speaker
from core.model.reference_clip import Excerpt
from core.model.segment import SpeakerId
from core.model.spans import Spans

_MOST_MEASURED = 60
"""Of a speaker with more lines, the longest are listened to, so that the dialog opens promptly."""


@dataclass(frozen=True, slots=True)
class ReferenceClip:
    excerpts: list[Excerpt]
    """The lines to choose from, in time order."""
    chosen: Spans
    cleanest: Spans


@dataclass(frozen=True, slots=True)
class CloneChoices:
    providers: list[ProviderState]
    """The providers that can clone, and have the address and the key that they need."""
    clones: list[Clone]
    """The speaker's existing clones."""


class ReadReference(OfSnapshot[ReferenceClip]):
    speaker_id: int

    def run(self, context: Context) -> Reply[ReferenceClip]:
        speaker, settings = _speaker(self.project, self.speaker_id), self.project.settings
        path = source_path(context.library.grants, settings.source)
        own = reference_clip.own_excerpts(self.project, speaker.id)
        wanted = {*reference_clip.among(own, speaker.reference)}
        wanted.update(sorted(own, key=lambda one: -one.duration_ms)[:_MOST_MEASURED])
        excerpts: list[Excerpt] = []
        for one in filter(wanted.__contains__, own):
            if context.abandoned.is_set():
                raise cancelled()
            excerpts += filter(None, [measured(path, settings.audio_track, one)])
        if not (cleanest := reference_clip.cleanest(excerpts)):
            raise reference_clip.too_little_speech(speaker.name, excerpts)
        chosen = reference_clip.among(excerpts, speaker.reference) or cleanest
        return Reply(ReferenceClip(excerpts, tuple(one.span for one in chosen), tuple(one.span for one in cleanest)))


class MixReference(OfSnapshot[PreviewMix]):
    """A preview of these lines, exactly as they would be sent."""

    speaker_id: int
    spans: Spans

    def run(self, context: Context) -> Reply[PreviewMix]:
        settings = self.project.settings
        excerpts = [one for one in reference_clip.own_excerpts(self.project, self.speaker_id) if one.span in self.spans]
        if not excerpts:
            raise invalid("spans", tr("Choose at least one line."))
        sample = cut_sample(source_path(context.library.grants, settings.source), settings.audio_track, excerpts)
        return Reply(PreviewMix(MemorySound(sample), True))


class SetReference(OnProject[Receipt]):
    """Choose a speaker's sample, or with no spans the cleanest lines. It sends nothing, and changes no clone."""

    speaker_id: int
    spans: Spans

    def run(self, context: Context) -> Reply[Receipt]:
        project = self.project(context)
        speaker = _speaker(project, self.speaker_id)
        if self.spans:
            reference_clip.required_among(reference_clip.own_excerpts(project, speaker.id), self.spans)
        change = change_to(project, speakers={speaker.id: replace(speaker, reference=tuple(sorted(self.spans)))})
        return commit(context, project, change, tr("Change a voice sample"))


class ReadCloneChoices(OfSnapshot[CloneChoices]):
    speaker_id: int

    def run(self, context: Context) -> Reply[CloneChoices]:
        providers = context.library.providers
        states = (providers.state(one.id) for one in PROVIDERS.values() if one.can_clone)
        ready = [one for one in states if one.origin and (one.has_key or not one.needs_key)]
        own = [one for one in providers.clones.existing() if _is_of(self.project, self.speaker_id, one)]
        return Reply(CloneChoices(ready, own))


class CloneVoice(OfSnapshot[Clone]):
    """Gives the speaker their clone at a provider, in every language, and first makes it if there is none.

    The sample is cut from the state of the project that the person heard it in, whatever was edited since.
    """

    speaker_id: int
    spans: Spans
    provider: str
    origin: str
    """Where the person was told that the sample goes."""
    has_permission: bool
    """The person has confirmed that they have the speaker's permission. No sample is sent without it."""

    def run(self, context: Context) -> Reply[Clone]:
        from core.engines.providers.cloning import CloneRequest  # deferred: it loads the HTTP client

        library, project = context.library, self.project
        speaker = _speaker(project, self.speaker_id)
        draft = Clone(
            new_tag(),
            self.provider,
            origin=self.origin,
            speaker_name=speaker.name,
            project_name=project.settings.name,
            source=_sound_track(project),
            spans=self.spans,
            permitted_at=time.time(),
        )

        def likeness(one: bytes, other: bytes) -> float:
            def compare(run: Run) -> float:
                (value,) = run.stream(in_worker, "core.engines.transcribe.likeness", "likeness", one, other)
                return float(value)

            return library.jobs.call(new_job("audition", context.actor), compare, [BRIEF_VOICING], context.abandoned)

        request = CloneRequest(draft, partial(_is_of, project, speaker.id), partial(self._sample, context), likeness)
        clone = library.providers.clone(request, context.abandoned)
        self._give(context, clone)
        return Reply(clone, tr("{name} now has their cloned voice, in every language.", name=speaker.name))

    def _sample(self, context: Context) -> CloneSample:
        if not self.has_permission:
            raise invalid("hasPermission", tr("Confirm that you have the speaker's permission to clone their voice."))
        settings = self.project.settings
        excerpts = reference_clip.required_among(reference_clip.own_excerpts(self.project, self.speaker_id), self.spans)
        with unchanged_source(context.library.grants, settings.source) as path:
            sound = cut_sample(path, settings.audio_track, excerpts)
            is_noisy = any((heard := measured(path, settings.audio_track, one)) and heard.is_noisy for one in excerpts)
        text = " ".join(one.text for one in excerpts) if all(one.text for one in excerpts) else ""
        return CloneSample(wav_bytes(sound, RATE), text, is_noisy)

    def _give(self, context: Context, clone: Clone) -> None:
        with context.library.database.transaction():
            project = context.library.projects.get(self.project.id)
            if not _is_of(project, key := SpeakerId(self.speaker_id), clone):
                message = tr("The clone is made, but its speaker's lines have changed. Choose it from the voices.")
                raise DubroomError(Code.REVISION_CONFLICT, message)
            dubs = {}
            for language, dub in project.dubs.items():
                part = replace(dub.settings.part(key), voice=clone.voice, voice_chosen=True)
                part = replace(part, pitch_shift=0.0, shift_chosen=False)
                dubs[language] = replace(dub.settings, parts=dub.settings.parts | {key: part})
            commit(context, project, change_to(project, dubs=dubs), tr("Use a cloned voice"))


class ListClones(Command[list[Clone]]):
    """Every clone that a provider may hold, whether or not its project still exists."""

    exclusive = False

    def run(self, context: Context) -> Reply[list[Clone]]:
        return Reply(context.library.providers.clones.existing())


class DeleteClone(Command[None]):
    """Deletes a clone and its sample at the provider. Recordings stay, and no further line can be voiced with it."""

    exclusive = False

    tag: str
    only_from_list: bool = False
    """The provider is not asked. This is for a clone whose server or account is gone."""

    def run(self, context: Context) -> Reply[None]:
        providers = context.library.providers
        for clone in (one for one in providers.clones.existing() if one.tag == self.tag):
            if self.only_from_list:
                providers.clones.strike(clone)
            else:
                providers.delete_clone(clone, context.abandoned)
        context.library.events.publish(ModelsChanged())
        return Reply(None)


def _speaker(project: Project, speaker_id: int) -> Speaker:
    if speaker := project.speakers.get(SpeakerId(speaker_id)):
        return speaker
    raise invalid("speakerId", tr("That speaker has been removed."))


def _sound_track(project: Project) -> str:
    source = project.settings.source
    return fingerprint(source.digest or source.path, project.settings.audio_track or 0)


def _is_of(project: Project, speaker_id: int, clone: Clone) -> bool:
    """In its own video, a clone belongs to whoever speaks in its sample. In another, it belongs to whoever uses it."""
    if clone.source == _sound_track(project):
        return reference_clip.speaker_at(project, clone.spans) == speaker_id
    voices = {dub.settings.part(SpeakerId(speaker_id)).voice for dub in project.dubs.values()}
    return bool(clone.voice) and clone.voice in voices
