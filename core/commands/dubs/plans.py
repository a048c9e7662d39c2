"""The plan, as a dialog shows it before a person starts a job."""

from collections.abc import Collection
from dataclasses import dataclass

from pydantic import InstanceOf

from core.commands.base import Command, Context, Reply
from core.commands.dubs.acceptance import as_ordered_by
from core.commands.dubs.existing_projects import Process
from core.commands.fields import JobRef, ProjectRef
from core.commands.projects.choices import blank_project
from core.dubbing.stages.base import Download, Stage
from core.dubbing.stages.transcribe import Transcribe
from core.engines.providers.registry import KINDS, Kind, provider_named
from core.errors import DubroomError, Notice
from core.model.job import Order
from core.model.project import AudioMode, OwnBackground, Project, ProjectSettings, Source


@dataclass(frozen=True, slots=True)
class PlanSummary:
    has_work: bool
    engines: dict[Kind, list[str]]
    """The names of those that are settled."""
    downloads: list[Download]
    costs: tuple[Notice, ...]
    warnings: tuple[Notice, ...]
    """The warnings apart from the costs."""
    works_with_installed: bool
    """Whether the job could do without its downloads, with `installed_only`."""


class PlanJob(Command[PlanSummary]):
    """What this command's job would do. It refuses as the command would, apart from missing consent or keys."""

    exclusive = False

    command: InstanceOf[Process]

    @property
    def project_id(self) -> str:
        return self.command.project_id

    def run(self, context: Context) -> Reply[PlanSummary]:
        project = self.command.project(context)
        return Reply(_summary(context, project, self.command.ordered(context, project)))


class PlanNewDub(Command[PlanSummary]):
    """What a new video's job would do, before its subtitles are granted or read.

    An engine is None if its stage is left out, and empty to take the best.
    """

    exclusive = False

    source_language: str
    target_languages: list[str]
    model: str | None
    translator: str | None
    voice: str | None
    duration_ms: int = 0
    video_path: str = ""
    audio_track: int | None = None
    audio_mode: AudioMode = "auto"
    background: InstanceOf[OwnBackground] | None = None

    def run(self, context: Context) -> Reply[PlanSummary]:
        settings = ProjectSettings(
            "",
            Source(self.video_path, self.duration_ms),
            "",
            self.source_language,
            self.model or "",
            audio_track=self.audio_track,
            audio_mode=self.audio_mode,
            background=self.background,
        )
        project = blank_project(
            context.library, settings, self.target_languages, self.translator or "", self.voice or ""
        )
        order = Order(
            tuple(project.languages),
            transcribe=True,  # Lines from subtitles are as unknown until they are read as those that will be heard.
            translate=() if self.translator is None else "missing",
            voice=() if self.voice is None else "missing",
            named_voice=self.voice or "",
        )
        without = (Transcribe,) if self.model is None else ()
        return Reply(_summary(context, project, as_ordered_by(context, order), without))


class WorksWithInstalled(Command[bool]):
    """Whether a job that has stopped could be continued without any download."""

    exclusive = False

    job_id: JobRef

    def run(self, context: Context) -> Reply[bool]:
        job = context.library.jobs.get(self.job_id)
        if not (job.can_continue and job.order and job.project_id):
            return Reply(False)
        return Reply(works_with_installed(context, context.library.projects.get(job.project_id), job.order))


@dataclass(frozen=True, slots=True)
class NamedEngine:
    provider: str
    id: str
    """As the project file gave it."""


class UnconfirmedEngines(Command[list[NamedEngine]]):
    """All that `ConfirmEngines` would allow."""

    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[list[NamedEngine]]:
        ids = context.library.projects.card(self.project_id).settings.unconfirmed_engines
        return Reply([NamedEngine(provider_named(one.partition(":")[0]).name, one) for one in ids])


def works_with_installed(
    context: Context, project: Project, order: Order, without: Collection[type[Stage]] = ()
) -> bool:
    try:
        context.library.dubbing.foresee(project, as_ordered_by(context, order, installed_only=True), without)
    except DubroomError:
        return False
    return True


def _summary(context: Context, project: Project, order: Order, without: Collection[type[Stage]] = ()) -> PlanSummary:
    planned = context.library.dubbing.foresee(project, order, without)
    downloads = planned.downloads
    can_skip = not downloads or works_with_installed(context, project, order, without)
    engines = {kind: [engine.name for engine in planned.engines(kind)] for kind in KINDS}
    warnings = tuple(notice for notice in planned.warnings if notice not in planned.costs)
    return PlanSummary(planned.has_work, engines, downloads, planned.costs, warnings, can_skip)
