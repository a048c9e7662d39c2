"""Finding who speaks the lines that came from subtitles.

Lines that the subtitles gave no name belong to stand-ins: speakers with a default name who have never been heard. Only
those lines are given out, and only if nobody has chosen their speaker. The result is one history entry.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count

from core.access.grants import Grants
from core.access.leases import Leases
from core.access.sources import unchanged_source
from core.dubbing.casting import with_voices
from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step, stale_notice
from core.engines.engine import Engines
from core.engines.in_worker import in_worker
from core.engines.transcribe.cues import CueSpeakers, CueSpeakersRequest, SpokenCue
from core.jobs.run import Run
from core.media.probe import probe
from core.messages import tr
from core.model.change import Change, change_to
from core.model.history import JOB
from core.model.job import MODELS, Order
from core.model.limits import MAX_SPEAKERS
from core.model.lyrics import is_sung
from core.model.project import Project, Speaker
from core.model.segment import SegmentId, SpeakerId
from core.model.speech import speakable
from core.model.transcript import speaker_name
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects


@dataclass(frozen=True, slots=True)
class FindSpeakers(Stage):
    reported_as = "listening"
    share = 4
    per_language = False
    fulfils = ("find_speakers",)

    database: Database
    projects: Projects
    history: History
    grants: Grants
    leases: Leases
    engines: Engines

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        return Step(project, resources=(MODELS,)) if order.find_speakers and project.transcript else None

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        with self.database.transaction():
            before = self.projects.get(step.project.id)
            chosen = self._chosen(before)
        cues = _cues(before, chosen)
        if not (cues and (found := self._hear(run, before, tuple(cues.values())))):
            return
        with self.database.transaction():
            project = self.projects.get(before.id)
            if project.settings.source != before.settings.source:
                return
            held, stand_ins = self.leases.segment_ids(project), _stand_ins(project)
            settled = self._chosen(project) | held
            given = {
                key: person
                for (key, cue), person in zip(cues.items(), found.people, strict=True)
                if cue.speaker is None and key not in settled
                if (line := project.transcript.get(key)) and line.speaker_id in stand_ins
            }
            change = _with_people(project, given, found.pitches_hz)
            change = with_voices(project, change, self.engines.installed_voices, run.order.named_voice, anew=True)
            self.history.commit(project, change, JOB, tr("Find the speakers"))
            run.narrow(find_speakers=False)
        run.warn(*stale_notice(key for key, cue in cues.items() if key in held and cue.speaker is None))

    def _hear(self, run: Run, project: Project, cues: tuple[SpokenCue, ...]) -> CueSpeakers | None:
        settings, found = project.settings, None
        with unchanged_source(self.grants, settings.source) as path:
            if probe(path).audio_track(settings.audio_track) is None:
                return None
            request = CueSpeakersRequest(path, settings.audio_track, cues, settings.speaker_count)
            for result in run.stream(in_worker, "core.engines.transcribe.cue_speakers", "hear_cues", request):
                if isinstance(result, CueSpeakers):
                    found = result
                else:
                    run.report(result / max(cues[-1].end_ms, 1))
        return found

    def _chosen(self, project: Project) -> set[SegmentId]:
        """The lines whose speaker was changed by an edit that still stands."""
        pairs = (item for change in self.history.steps(project.id, 0) for item in change.lines.items())
        return {key for key, (one, other) in pairs if one and other and one.speaker_id != other.speaker_id}


def _stand_ins(project: Project) -> list[SpeakerId]:
    names = {speaker_name(number + 1) for number in range(MAX_SPEAKERS)}
    return [one.id for one in project.speakers.values() if one.name in names and one.pitch_hz is None]


def _cues(project: Project, chosen: Collection[SegmentId]) -> dict[SegmentId, SpokenCue]:
    """The spoken lines, in time order. Subtitles show a change of speaker by going to a stand-in after the first."""
    stand_ins, first = _stand_ins(project), project.speaker_named(speaker_name(1))
    cues, previous = {}, None
    for one in sorted(project.segments, key=lambda one: one.spoken_start_ms):
        if speakable(text := one.source_text or one.target_text) and not is_sung(text):
            is_open = one.speaker_id in stand_ins and one.id not in chosen
            is_reply = is_open and previous not in (None, one.speaker_id) and project.speakers[one.speaker_id] != first
            known = None if is_open else one.speaker_id
            cues[one.id] = SpokenCue(one.spoken_start_ms, one.spoken_end_ms, known, is_reply)
            previous = one.speaker_id
    return cues


def _with_people(project: Project, given: Mapping[SegmentId, int], pitches_hz: Mapping[int, float | None]) -> Change:
    """New people take the stand-ins' places in order of appearance. A stand-in who is left without lines goes."""
    spare = [project.speakers[key] for key in _stand_ins(project) if key not in pitches_hz]
    names = (name for number in count(1) if not project.speaker_named(name := speaker_name(number)))
    ids = range(max(project.speakers) + 1, max(project.speakers) + 1 + MAX_SPEAKERS - len(project.speakers))
    places = chain(spare, (Speaker(SpeakerId(key), next(names)) for key in ids))
    new = (person for person in dict.fromkeys(given.values()) if person < 0)
    people = {key: one for key, one in project.speakers.items() if key in pitches_hz}
    speakers = dict(chain(people.items(), zip(new, places, strict=False)))
    lines = {
        key: project.transcript[key]._replace(speaker_id=speakers[person].id)
        for key, person in given.items()
        if person in speakers
    }
    speaking = {line.speaker_id for line in (project.transcript | lines).values()}
    gone = {project.transcript[key].speaker_id for key in lines} - speaking
    table = {one.id: replace(one, pitch_hz=one.pitch_hz or pitches_hz[person]) for person, one in speakers.items()}
    dubs = {
        tag: replace(dub.settings, parts={key: part for key, part in dub.settings.parts.items() if key not in gone})
        for tag, dub in project.dubs.items()
    }
    return change_to(project, speakers={**dict.fromkeys(gone), **table}, lines=lines, dubs=dubs)
