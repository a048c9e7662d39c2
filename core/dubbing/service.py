"""Dubbing, as commands use it: plan an order, start it as a job, and tell when a failed job no longer matters."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any, TypeVar, cast

from core.dubbing.inventory import Inventory
from core.dubbing.plan import STAGES, Plan, plan, project_resource
from core.dubbing.runner import Runner
from core.dubbing.stages.base import Stage, selected
from core.dubbing.stages.translate import Translate
from core.dubbing.stages.voice import Voice
from core.engines.engine import Engines
from core.engines.models.failures import FailedDownloads
from core.errors import DubroomError, Notice
from core.jobs.queue import JobQueue, new_job
from core.jobs.run import Run
from core.model.history import PERSON, Actor
from core.model.job import BRIEF_VOICING, Job, Order
from core.model.project import Project
from core.model.review import lack
from core.settings import SettingsFile
from core.store.projects import Projects
from core.store.recordings import Recordings

T = TypeVar("T")
S = TypeVar("S", bound=Stage)

MOST_LINES_VOICED_AT_ONCE = 50
"""An edit of more lines leaves them for Dub, which shows progress and can be cancelled."""


class Dubbing:
    def __init__(self, parts: Mapping[str, Any], failed_downloads: FailedDownloads | None) -> None:
        """Each stage is handed those of the library's `parts` that its fields name.

        A batch that spans several libraries brings its own `failed_downloads`, which then last as long as it does.
        """
        self._jobs: JobQueue = parts["jobs"]
        self._projects: Projects = parts["projects"]
        self._recordings: Recordings = parts["recordings"]
        self._engines: Engines = parts["engines"]
        self._settings: SettingsFile = parts["settings"]
        self._is_one_batch = failed_downloads is not None
        self._failed_downloads = failed_downloads or FailedDownloads()
        parts = {**parts, "inventory": self.inventory}
        self._stages = {stage: _handed(stage, parts) for stage in STAGES}
        self._runner = _handed(Runner, {**parts, "stages": self._stages})

    def inventory(self) -> Inventory:
        allowance = self._settings.read().dub_allowance
        return Inventory(self._engines, self._failed_downloads, self._recordings.of, allowance)

    def foresee(self, project: Project, order: Order, without: Collection[type[Stage]] = ()) -> Plan:
        """The plan as it stands now, without looking at the source, consent or keys."""
        if not (self._is_one_batch or self._jobs.active()):
            self._failed_downloads.clear()  # The batch is over, and the network may be back.
        return plan(project, order, self.inventory(), without)

    def prepare(self, project: Project, order: Order) -> Plan:
        """The plan, once it has passed every check that can be made early, apart from the destination's."""
        planned = self.foresee(project, order)
        for stage, step in planned.steps:
            self._stages[stage].check(step, order)
            for use in step.uses.values():
                if not use.engine.download:
                    use.engine.check()
        return planned

    def start(
        self, operation: str, actor: Actor, planned: Plan, warnings: tuple[Notice, ...], *, after_others: bool = False
    ) -> Job:
        """Queue a prepared plan. With `after_others`, even an export waits for the project's earlier jobs."""
        project = planned.project
        job = new_job(operation, actor, project_id=project.id, order=planned.order, warnings=warnings)
        resources = planned.resources | ({project_resource(project.id)} if after_others else set())
        return self._jobs.submit(job, partial(self._runner.carry_out, accepted=project), resources, planned.weights)

    def voice_edited(self, project: Project, segment_ids: Collection[int]) -> None:
        """Voice the lines that a person has just edited, where that is free, without waiting for a dub."""
        voice, ids = self._stage(Voice), tuple(segment_ids)
        if len(ids) > MOST_LINES_VOICED_AT_ONCE or not voice.free_of_charge(project, selected(project, ids)):
            return

        def task(run: Run) -> None:
            now = self._projects.get(project.id)
            if project.language in now.dubs:
                now = now.in_language(project.language)
                voice.record(run, now, voice.free_of_charge(now, selected(now, ids)))

        job = new_job("revoice_segments", PERSON, project_id=project.id, order=Order((project.language,), voice=ids))
        with suppress(DubroomError):  # If the queue is full or closing, the edit stands and its lines need a voice.
            self._jobs.submit(job, task, [BRIEF_VOICING], brief=True)

    def salvage(self, run: Run) -> None:
        """Apply the translations that a job had staged when the app was killed."""
        self._stage(Translate).apply_staged(run)

    def settled(self, job: Job) -> Job:
        """The job, marked as settled if work since its end has left its project lacking nothing that it was to make."""
        if not (job.can_continue and job.order and job.project_id):
            return job
        recent = self._jobs.recent(job.project_id)
        later = [one for one in recent if one.state == "succeeded" and one.ended_at > job.ended_at]
        if not (later or self._projects.card(job.project_id).updated_at > job.ended_at):
            return job
        order, project = job.order, self._projects.get(job.project_id)
        exported = {language for one in later if one.result and one.order for language in one.order.languages}
        transcribed = any(one.operation == job.operation for one in later) or job.operation != "retranscribe_project"
        is_made_good = (
            (not order.transcribe or (transcribed and bool(project.transcript)))
            and all(exported.issuperset(destination.languages) for destination in order.exports)
            and not any(
                self._lacks_anything(project, language)
                for language in order.languages
                if order.translate or order.voice
            )
        )
        if is_made_good:
            self._jobs.revise(job := replace(job, settled=True))
        return job

    def _lacks_anything(self, project: Project, language: str) -> bool:
        if language not in project.dubs:
            return False
        seen = project.in_language(language)
        voicing = self._recordings.of(seen).voicing
        return any(lack(segment, voicing) for segment in seen.segments)

    def _stage(self, stage: type[S]) -> S:
        return cast(S, self._stages[stage])


def _handed(declaration: type[T], parts: Mapping[str, Any]) -> T:
    return declaration(**{one.name: parts[one.name] for one in fields(cast(Any, declaration))})
