"""Casting: the best voices that can be had for the speakers whose parts are still open."""

from dataclasses import dataclass, replace

from core.dubbing.casting import cast, no_voice
from core.dubbing.inventory import Inventory, fallback_notices
from core.dubbing.stages.base import Download, Handover, Stage, Step, Use, require_language
from core.dubbing.stages.translate import segments_to_translate
from core.dubbing.stages.voice import segments_to_voice
from core.engines.engine import VOICE
from core.engines.models import catalog
from core.engines.voice.matching import can_stand_in
from core.jobs.run import Run
from core.messages import tr
from core.model.approval import approved_voices
from core.model.change import change_to
from core.model.history import JOB
from core.model.job import MODELS, Order
from core.model.project import DubSettings, Project, Speaker
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects
from core.store.recordings import ProjectRecordings

MOST_DOWNLOADED_VOICES = 5
"""Only this many of a cast's voices are worth a download, counting those that are installed. Others share them."""


@dataclass(frozen=True, slots=True)
class Cast(Stage):
    database: Database
    projects: Projects
    history: History

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.voice:
            return None
        require_language(project.language, "targetLanguage")
        if order.transcribe:
            return _before_recognition(project, order, inventory)
        if not (speakers := _open_parts(project, order, inventory)):
            return None
        voices = {one.id: inventory.engines.get(VOICE, one.id) for one in catalog.voices_for(project.language)}
        if not voices:
            raise no_voice(project.language)

        recordings = inventory.recordings(project)
        recorded = {one.id for one in speakers if _has_spoken(project, one, recordings)}

        def cast_from(candidates: list[str]) -> DubSettings:
            ideal = cast(project, speakers, candidates)
            chosen = {ideal.part(one.id).voice for one in speakers}
            fetched = [voice for voice in candidates if voice in chosen][:MOST_DOWNLOADED_VOICES]
            at_hand = [one for one in candidates if one in fetched or not voices[one].download]
            return cast(project, speakers, at_hand, recorded)

        if not (available := [key for key, voice in voices.items() if not inventory.obstacle(voice, order)]):
            inventory.best(VOICE, list(voices), order)  # This raises the reason why the best one can't be had.
        wished = cast_from(list(voices) if order.install else available)
        wanted_ids = {wished.part(one.id).voice for one in speakers}
        at_hand = [key for key in available if key in wanted_ids or not voices[key].download]
        # After a failed download, a voice that the plan didn't name is fetched only if those at hand won't do.
        will_do = can_stand_in(at_hand, list(wanted_ids), MOST_DOWNLOADED_VOICES)
        dub = wished if wanted_ids.issubset(available) else cast_from(at_hand if will_do else available)
        pairs = [(voices[wished.part(one.id).voice], voices[dub.part(one.id).voice]) for one in speakers]
        fallbacks = (
            fallback_notices({wanted.id: obstacle}, used)
            for wanted, used in pairs
            if (obstacle := inventory.obstacle(wanted, order))
        )
        return Step(
            project,
            uses={used.id: Use(used, characters=0) for _, used in pairs},
            warnings=tuple(notice for notices in fallbacks for notice in notices),
            change=change_to(project, dubs={project.language: dub}),
        )

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        language, planned = step.project.language, step.change.apply(step.project)
        with self.database.transaction():
            project = self.projects.get(step.project.id)
            if language not in project.dubs:
                return
            before, now = step.project.dub, project.in_language(language).dub
            untouched = (key for key in project.speakers if now.part(key) == before.part(key))
            wanted = planned.in_language(language).dub.parts
            dub = replace(now, parts=now.parts | {key: wanted[key] for key in untouched if key in wanted})
            change = change_to(project, dubs={language: dub})
            # A first dub's voices are part of how its project begins, so undoing an edit too many can't take them away.
            if change and not (project.transcript or self.history.entries(project.id, limit=1)):
                self.projects.save(project, change, JOB)
            else:
                self.history.commit(project, change, JOB, tr("Choose voices"))


def _open_parts(project: Project, order: Order, inventory: Inventory) -> list[Speaker]:
    """Of the speakers who have lines to record, those who need a voice or may get a better one."""
    recordings = inventory.recordings(project)
    signed_off = approved_voices(project, recordings.recording)

    def is_open(speaker: Speaker) -> bool:
        part = project.dub.part(speaker.id)
        if speaker.id in signed_off:
            return False
        if not inventory.stands(VOICE, part.voice, order):
            return True
        if part.voice_chosen or not (order.fit and order.install):
            return False
        # A natural voice that has spoken for someone stays theirs, or the next Dub would record all their lines again.
        is_untried = part.provisional and not _has_spoken(project, speaker, recordings)
        return catalog.is_basic_voice(part.voice) or is_untried

    if not (speakers := list(filter(is_open, project.speakers.values()))):
        return []
    if project.settings.unfinished:
        return speakers  # Everyone is cast at once, so that no voice depends on which portion came first.
    translating = segments_to_translate(project, order)
    speaking = {segment.speaker_id for segment in segments_to_voice(project, order, recordings, translating)}
    return [speaker for speaker in speakers if speaker.id in speaking]


def _has_spoken(project: Project, speaker: Speaker, recordings: ProjectRecordings) -> bool:
    lines = (one for one in project.segments if one.speaker_id == speaker.id and not one.own_take)
    return any(recordings.voicing(one).duration_ms for one in lines)


def _before_recognition(project: Project, order: Order, inventory: Inventory) -> Step | None:
    """Voices are matched to the speakers' pitch, so the plan can name none until they have been heard."""
    if inventory.stands(VOICE, order.named_voice, order):
        return None
    if not (ranked := catalog.voices_for(project.language)):
        if all(project.dub.part(key).voice for key in project.speakers):
            return None
        raise no_voice(project.language)
    voices = (inventory.engines.get(VOICE, model.id) for model in ranked[:MOST_DOWNLOADED_VOICES])
    sizes = [voice.download.size_bytes for voice in voices if voice.download and not inventory.obstacle(voice, order)]
    possible = (Download(tr("For each speaker, a voice like their own"), sizes[0], False),) if sizes else ()
    return Step(project, resources=(MODELS,), possible_downloads=possible)
