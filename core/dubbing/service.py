"""Dubbing, as commands use it: plan an order, start it as a job, and tell when a failed job no longer matters."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from core.access.grants import Grants
from core.dubbing.destinations import holds_sound
from core.dubbing.inventory import Inventory
from core.dubbing.orders import reopened, replaces_transcript, without_removed_languages
from core.dubbing.plan import STAGES, Plan, plan, project_resource
from core.dubbing.runner import Runner
from core.dubbing.stages.base import Stage, selected
from core.dubbing.stages.portions import Portions
from core.dubbing.stages.transcribe import Transcribe
from core.dubbing.stages.translate import Translate
from core.dubbing.stages.voice import Voice
from core.engines.engine import Engines
from core.engines.models.failures import FailedDownloads
from core.errors import DubroomError, Notice
from core.jobs.queue import JobQueue, new_job
from core.jobs.run import Run
from core.media.formats import SCRIPT_FORMATS, format_of
from core.media.probe import MediaInfo, probe
from core.model.history import PERSON, Actor
from core.model.job import BRIEF_VOICING, Destination, Job, Order
from core.model.project import Project
from core.model.review import lack
from core.settings import SettingsFile
from core.store.projects import Projects
from core.store.recordings import Recordings
from core.store.series import SeriesStore
from core.store.verdicts import recorded_lines

T = TypeVar("T")
S = TypeVar("S", bound=Stage)

MOST_LINES_VOICED_AT_ONCE = 50
"""An edit of more lines leaves them for Dub, which shows progress and can be cancelled."""


class Dubbing:
    def __init__(self, parts: Mapping[str, Any], failed_downloads: FailedDownloads | None, has_editor: bool) -> None:
        """Each stage is handed those of the library's `parts` that its fields name.

        A batch that spans several libraries brings its own `failed_downloads`, which then last as long as it does.
        With no editor, as on the command line, nobody could listen early, so a first dub is not made in portions.
        """
        self._jobs: JobQueue = parts["jobs"]
        self._projects: Projects = parts["projects"]
        self._recordings: Recordings = parts["recordings"]
        self._engines: Engines = parts["engines"]
        self._settings: SettingsFile = parts["settings"]
        self._grants: Grants = parts["grants"]
        self._series: SeriesStore = parts["series"]
        self._is_one_batch = failed_downloads is not None
        self._failed_downloads = failed_downloads or FailedDownloads()
        self.portions = _handed(Portions, parts)
        parts = {**parts, "inventory": self.inventory, "portions": self.portions if has_editor else None}
        self._stages = {stage: _handed(stage, parts) for stage in STAGES}
        self._runner = _handed(Runner, {**parts, "stages": self._stages})

    def inventory(self) -> Inventory:
        allowance, series = self._settings.read().dub_allowance, self._series
        return Inventory(
            self._engines,
            self._failed_downloads,
            self._recordings.of,
            allowance,
            self._media,
            series.of,
            series.recording,
        )

    def foresee(self, project: Project, order: Order, without: Collection[type[Stage]] = ()) -> Plan:
        """The plan as it stands now, without looking at the source, consent or keys."""
        if not (self._is_one_batch or any(job.order and job.order.processes for job in self._jobs.active())):
            self.retry_downloads()  # The batch is over, and the network may be back.
        if order.fit and not order.transcribe and self._speakers_are_unfound(project.id):
            order = replace(order, find_speakers=True)
        ahead = self.orders_ahead(project.id)
        lines_will_change = any(one.transcribe or (one.translate and not order.translate) for one in ahead)
        if order.transcribe or not lines_will_change:
            return plan(project, order, self.inventory(), without)
        # The lines that it will work on are as unknown as those that are yet to be heard, but its engines are known.
        return replace(plan(project, replace(order, transcribe=True), self.inventory(), (Transcribe,)), order=order)

    def orders_ahead(self, project_id: str) -> list[Order]:
        """What the project's running and waiting jobs have still to do."""
        return [job.order for job in self._jobs.active() if job.project_id == project_id and job.order]

    def retry_downloads(self) -> None:
        self._failed_downloads.clear()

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
        job = new_job(
            operation, actor, project_id=project.id, order=planned.order, first_order=planned.order, warnings=warnings
        )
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
        if any(_decides_what_is_lacking(one, job) for one in recent):
            return job
        later = [one for one in recent if one.state == "succeeded" and one.ended_at > job.ended_at]
        if not (later or self._projects.card(job.project_id).updated_at > job.ended_at):
            return job
        project = self._projects.get(job.project_id)
        order = without_removed_languages(reopened(job.order, job.first_order), project)
        transcribed = any(one.operation == job.operation for one in later) or not replaces_transcript(job)
        is_made_good = (
            (not order.transcribe or (transcribed and project.is_transcribed))
            and all(_is_exported(destination, later) for destination in order.exports)
            and not any(
                self._lacks_anything(project, language)
                for language in order.languages
                if order.translate or order.voice
            )
            and not any(self._lacks_verdicts(project.in_language(one), order) for one in order.languages)
        )
        if is_made_good:
            self._jobs.revise(job := replace(job, settled=True))
        return job

    def _speakers_are_unfound(self, project_id: str) -> bool:
        """Whether the job that was to find who speaks a project's subtitles stopped first, and left them one voice."""
        finders = (job for job in self._jobs.recent(project_id) if job.first_order and job.first_order.find_speakers)
        last = next(finders, None)
        return bool(last and not last.active and last.state != "succeeded" and last.order and last.order.find_speakers)

    def _media(self, path: str) -> MediaInfo | None:
        with suppress(DubroomError):  # The stage that needs the file says what is wrong with it.
            return probe(self._grants.readable(path))
        return None

    def _lacks_anything(self, project: Project, language: str) -> bool:
        seen = project.in_language(language)
        voicing = self._recordings.of(seen).presence
        return any(lack(seen, segment, voicing) for segment in seen.segments)

    def _lacks_verdicts(self, project: Project, order: Order) -> bool:
        lines = recorded_lines(self._recordings.of(project), selected(project, order.check))
        return not all(line.verdict for line in lines)

    def _stage(self, stage: type[S]) -> S:
        return cast(S, self._stages[stage])


def _decides_what_is_lacking(other: Job, job: Job) -> bool:
    """Whether `other`, which may be the interrupted `job` itself, will replace results when the queue goes on."""
    if not (other.state == job.state == "interrupted" and other.can_continue and other.order):
        return False
    return (other.order.again and other.rank <= job.rank) or (other.order.transcribe and other.rank < job.rank)


def _is_exported(wanted: Destination, jobs: list[Job]) -> bool:
    """Whether these jobs have written the same contents in each of its languages, under any name or format."""
    languages: set[str] = set()
    for result, order in ((job.result, job.first_order or job.order) for job in jobs if job.result and job.order):
        ordered = {one.path: one for one in order.exports}
        for file in result.get("files", [result]):
            if _contents(ordered.get(file["path"], Destination(file["path"]))) == _contents(wanted):
                languages.update(file.get("languages", order.languages))
    return languages.issuperset(wanted.languages)


def _contents(file: Destination) -> tuple[object, ...]:
    """Subtitles don't stand in for a dub, nor a script for subtitles, a stem for a mix or a clip for the whole."""
    return holds_sound(file), format_of(Path(file.path)) in SCRIPT_FORMATS, file.stem, file.start_ms, file.end_ms


def _handed(declaration: type[T], parts: Mapping[str, Any]) -> T:
    return declaration(**{one.name: parts[one.name] for one in fields(cast(Any, declaration)) if one.init})
