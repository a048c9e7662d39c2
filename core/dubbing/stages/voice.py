"""Voicing. Making a recording changes nothing in the project, because a recording is found by what it holds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from core.dubbing.casting import basic_voice_notice, foreign_voice_notice, no_voice
from core.dubbing.credits import licence_notice
from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step, Use, require_language, selected, stale_notice
from core.dubbing.stages.translate import segments_to_translate
from core.engines.engine import VOICE, Engines
from core.engines.providers.answers import Answers
from core.errors import Notice
from core.events import Events, RecordingsChanged
from core.jobs.run import Run
from core.model.change import Change
from core.model.delivery import speaking_ms
from core.model.job import Order
from core.model.project import Project
from core.model.review import awaits_translator
from core.model.segment import Segment
from core.model.speech import Utterance, speakable
from core.store.projects import Projects
from core.store.recordings import ProjectRecordings, Recordings

_AUDIBLE_PAUSE_MS = 350
"""A voice is asked to pause where the speaker was silent for this long."""


@dataclass(frozen=True, slots=True)
class Voice(Stage):
    reported_as = "voicing"
    share = 20

    projects: Projects
    recordings: Recordings
    answers: Callable[[str], Answers]
    engines: Engines
    events: Events

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.voice:
            return None
        require_language(project.language, "targetLanguage")
        recordings, dub = inventory.recordings(project), project.dub
        translating = segments_to_translate(project, order)
        segments = segments_to_voice(project, order, recordings, translating)
        parts = list(dict.fromkeys(dub.part(segment.speaker_id) for segment in segments))
        if order.transcribe:
            # The voices that casting may still download or replace are not known yet.
            parts = [part for part in map(dub.part, project.speakers) if part.voice_chosen or not order.install]
            parts = [part for part in parts if not part.voice or inventory.stands(VOICE, part.voice, order)]
        elif not segments:
            return None
        is_settled = not (order.transcribe or translating)
        said = set(recordings.missing(segments).values()) if is_settled else set()
        uses = {}
        for voice in dict.fromkeys(part.voice for part in parts):
            if not voice:
                raise no_voice(project.language)
            characters = sum(len(one.text) for one in said if one.voice == voice) if is_settled else None
            uses[voice] = Use(inventory.best(VOICE, [voice], order)[0], characters)
        foreign = (foreign_voice_notice(voice, project.language) for voice in uses)
        is_uncast = order.transcribe and not order.named_voice
        models = inventory.engines.models
        licence = licence_notice(uses, project.language, models, is_uncast, order.install) if order.fit else None
        warnings = tuple(filter(None, (*foreign, basic_voice_notice(parts, project.language), licence)))
        return Step(project, tuple(segments), uses, warnings)

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        language = step.project.language
        wanted = self.recordings.of(step.project).missing(step.segments)
        self.record(run, step.project, _in_step(step.project, wanted) if run.order.fit else wanted)
        voiced = handover.voiced[language] = set(wanted)
        project = self.projects.get(step.project.id)
        if language not in project.dubs:
            return
        project = project.in_language(language)
        current, segments = self.recordings.of(project), project.segments
        now = {key: segment and current.utterance(segment) for key in wanted for segment in [segments.get(key)]}
        run.warn(*stale_notice(key for key, utterance in wanted.items() if now[key] != utterance))
        if run.order.exports:
            # A line that was edited meanwhile would block the export.
            self.record(run, project, free := self.free_of_charge(project, selected(project, run.order.voice)))
            voiced.update(free)

    def in_draft(self, run: Run, step: Step) -> tuple[Change, tuple[Notice, ...]]:
        self.record(run, step.project, _in_step(step.project, self.recordings.of(step.project).missing(step.segments)))
        return Change(), ()

    def free_of_charge(self, project: Project, segments: Iterable[Segment]) -> dict[int, Utterance]:
        """What these lines lack a recording of, where their voice is installed on this computer."""
        missing, is_installed = self.recordings.of(project).missing(segments), self.engines.models.is_installed
        here = set(filter(is_installed, {utterance.voice for utterance in missing.values()}))
        return {key: utterance for key, utterance in missing.items() if utterance.voice in here}

    def record(self, run: Run, project: Project, wanted: Mapping[int, Utterance]) -> None:
        """Lines that say the same in the same voice are recorded once."""
        recordings = self.recordings.of(project)
        lines: dict[str, list[int]] = {}
        for segment_id, utterance in wanted.items():
            lines.setdefault(utterance.key, []).append(segment_id)
        if borrowed := self.recordings.borrow(project, lines):
            ids = tuple(segment_id for key in borrowed for segment_id in lines.pop(key))
            self.events.publish(RecordingsChanged(project.id, project.language, ids))
        utterances = [wanted[segment_ids[0]] for segment_ids in lines.values()]
        engines = {voice: self.engines.get(VOICE, voice) for voice in {utterance.voice for utterance in utterances}}

        def resource_of(utterance: Utterance) -> str:
            return engines[utterance.voice].resource

        done = 0
        for _, group in groupby(sorted(utterances, key=resource_of), key=resource_of):
            batch = list(group)
            for spoken in engines[batch[0].voice].run(batch, run, self.answers(project.id)):
                recordings.save(spoken.key, spoken.wav)
                self.events.publish(RecordingsChanged(project.id, project.language, tuple(lines[spoken.key])))
                run.advance((done := done + 1) / len(utterances))
                if project.language not in self.projects.get(project.id).dubs:
                    return
            run.check()


def _in_step(project: Project, wanted: Mapping[int, Utterance]) -> dict[int, Utterance]:
    """The utterances, each with how its speaker spoke the line. A speed that somebody chose is left as it is."""

    def aimed(segment: Segment, utterance: Utterance) -> Utterance:
        pauses = (one for one in segment.pauses if one.end_ms - one.start_ms >= _AUDIBLE_PAUSE_MS)
        is_automatic = utterance.speed == 1 and not segment.speed
        aim_ms = speaking_ms(segment) if is_automatic else None
        return replace(utterance, aim_ms=aim_ms, pause_shares=tuple(one.share for one in pauses))

    return {one.id: aimed(one, wanted[one.id]) for one in filter(None, map(project.segments.get, wanted))}


def segments_to_voice(
    project: Project, order: Order, recordings: ProjectRecordings, translating: list[Segment]
) -> list[Segment]:
    """The selected lines that lack a recording, or will once those in `translating` have their new words."""
    reworded = {one.id for one in translating if speakable(one.source_text)}
    segments = (one for one in selected(project, order.voice) if not (one.keep_original or one.own_take))

    def lacks_recording(segment: Segment) -> bool:
        # Words that the next Dub will translate again are not worth recording.
        return recordings.presence(segment).state == "needsVoice" and not (order.fit and awaits_translator(segment))

    return [one for one in segments if one.id in reworded or lacks_recording(one)]
