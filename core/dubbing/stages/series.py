"""The stages that only an episode has: naming its speakers by voice, and sharing their parts with the series.

Episodes take turns at the models, so each one knows the people and the parts of all that ran before it.
"""

from dataclasses import dataclass

from core.access.grants import Grants
from core.access.sources import unchanged_source
from core.dubbing.inventory import Inventory
from core.dubbing.series.learning import learn, recording_of, voice_samples
from core.dubbing.series.parts import (
    members_in,
    stand_in_notices,
    with_cast_parts,
    with_parts_learnt,
    with_the_casts_voices,
)
from core.dubbing.stages.base import Handover, Stage, Step
from core.engines.engine import Engines
from core.engines.in_worker import in_worker
from core.jobs.run import Run
from core.media.probe import probe
from core.messages import tr
from core.model.change import change_to
from core.model.history import JOB
from core.model.job import MODELS, Order
from core.model.project import Project, ProjectSettings
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects
from core.store.series import SeriesStore


@dataclass(frozen=True, slots=True)
class NameSpeakers(Stage):
    reported_as = "listening"
    share = 4
    per_language = False
    fulfils = ("name_speakers",)

    database: Database
    projects: Projects
    history: History
    series: SeriesStore
    grants: Grants
    engines: Engines

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        """A whole Dub also does it for an episode that is yet to be heard, as after a cancel or with a new source."""
        if not (order.transcribe or project.is_transcribed):
            return None
        series = inventory.series(project.id) if order.fit else None
        is_unheard = series and (
            inventory.heard_recording(project.id) != recording_of(project) or not any(members_in(project, series))
        )
        return Step(project, resources=(MODELS,)) if order.name_speakers or is_unheard else None

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        from core.dubbing.series.naming import named_speakers  # deferred: these load NumPy
        from core.engines.transcribe.identity import TimedVoiceprints

        source = step.project.settings.source
        heard = voiceprints_of(run, self.grants, step.project.settings) if self.series.of(step.project.id) else None
        with self.database.transaction():
            project = self.projects.get(step.project.id)
            if not (series := self.series.of(project.id)) or project.settings.source != source:
                return
            samples = voice_samples(self.series, self.projects, series.id)
            change, series = named_speakers(
                project, series, samples, TimedVoiceprints.from_bytes(heard) if heard else None
            )
            change = with_the_casts_voices(project, change, series, self.engines.installed_voices)
            self.series.save(series)
            self.history.commit(project, change, JOB, tr("Name the speakers from the cast"))
            learn(self.series, self.projects, project, series.id, heard)
            run.narrow(name_speakers=False)


@dataclass(frozen=True, slots=True)
class TakeParts(Stage):
    """Just before casting, the speakers take the parts that the series has learnt since they were named."""

    database: Database
    projects: Projects
    history: History
    series: SeriesStore
    engines: Engines

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not (order.voice and (series := inventory.series(project.id))):
            return None
        dub = with_cast_parts(project, series, inventory.engines.installed_voices)
        # The absent cast's voices matter only to someone who is yet to be cast.
        if dub.parts == project.dub.parts and not any(part.provisional for part in dub.parts.values()):
            return None
        return Step(project, change=change) if (change := change_to(project, dubs={project.language: dub})) else None

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        language = step.project.language
        with self.database.transaction():
            project = self.projects.get(step.project.id)
            if language in project.dubs and (series := self.series.of(project.id)):
                dub = with_cast_parts(project.in_language(language), series, self.engines.installed_voices)
                self.history.commit(
                    project, change_to(project, dubs={language: dub}), JOB, tr("Take the cast's voices")
                )


@dataclass(frozen=True, slots=True)
class KeepParts(Stage):
    """Just after casting, the series learns the part of everyone who had none in this language."""

    database: Database
    projects: Projects
    history: History
    series: SeriesStore

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        return Step(project) if order.voice and inventory.series(project.id) else None

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        language = step.project.language
        with self.database.transaction():
            project = self.projects.get(step.project.id)
            if language in project.dubs and (series := self.series.of(project.id)):
                dub, series = with_parts_learnt(project.in_language(language), series)
                self.series.save(series)
                change = change_to(project, dubs={language: dub})
                self.history.commit(project, change, JOB, tr("Keep the voices for the series"))
                run.warn(*stand_in_notices(change.apply(project).in_language(language), series))


def voiceprints_of(run: Run, grants: Grants, settings: ProjectSettings) -> bytes | None:
    """The bytes of the source's `TimedVoiceprints`, or None if it has no sound."""
    heard = None
    with unchanged_source(grants, settings.source) as path:
        if probe(path).audio_track(settings.audio_track):
            for result in run.stream(
                in_worker, "core.engines.transcribe.file_voiceprints", "listen", path, settings.audio_track
            ):
                if isinstance(result, bytes):
                    heard = result
                else:
                    run.report(result / settings.source.duration_ms)
    return heard
