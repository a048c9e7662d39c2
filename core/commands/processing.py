"""Processing an existing project. Each command checks all that it can, then accepts a job and returns at once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.fields import FilePath, JobRef, SegmentRef
from core.commands.jobs import JOB_KEYS, WAIT_ADVICE
from core.commands.keyed import OnProject, once, replay
from core.commands.read_segments import existing
from core.errors import Notice, invalid
from core.fingerprint import fingerprint
from core.jobs import dubbing, exporting, translating, voicing
from core.jobs.run import LISTED_IDS
from core.messages import tr
from core.model.job import Destination, JobState, Order, SubtitleText
from core.model.project import Project
from core.model.review import untranslated


class Accepted(Data):
    job_id: str
    operation: str
    project_id: str
    accepted_revision: int
    state: JobState = "accepted"


def accept(
    context: Context, operation: str, project: Project, order: Order, warnings: tuple[Notice, ...]
) -> Reply[Accepted]:
    job = dubbing.start(context.library, operation, context.actor, project, order, warnings)
    data = Accepted(job_id=job.id, operation=operation, project_id=project.id, accepted_revision=project.revision)
    return Reply(data, tr("The job is accepted."), "accepted", project.revision, warnings, tr(WAIT_ADVICE))


def destination_for(
    context: Context, project: Project, wanted: Destination, inputs: Sequence[Path] = ()
) -> Destination:
    """With its final name, once it is known that it can be written."""
    library, source = context.library, project.settings.source
    path = exporting.final_path(library, source, wanted.path, context.actor)
    path = library.outputs.check(path, context.actor, wanted.overwrite, [Path(source.path), *inputs])
    return replace(wanted, path=str(path))


class _Process(OnProject[Accepted]):
    exclusive = False  # the checks may wait for a disk or a keyring

    def order(self, context: Context, project: Project) -> Order:
        raise NotImplementedError

    def notices(self, project: Project) -> tuple[Notice, ...]:
        return ()

    def run(self, context: Context) -> Reply[Accepted]:
        if earlier := replay(context, self.request_key, self.inputs(), Accepted):
            return earlier
        project = self.project(context)
        order = replace(self.order(context, project), install=context.actor.kind == "person")
        warnings = dubbing.foresee(context.library, project, order).warnings + self.notices(project)
        operation = self.tool.name if self.tool else "dub_project"

        def start() -> Reply[Accepted]:
            return accept(context, operation, self.project(context), order, warnings)

        return once(context, self.request_key, self.inputs(), Accepted, start)


class _ProcessLines(_Process):
    ids: Annotated[list[SegmentRef], Field(min_length=1, max_length=100_000)] | None = None
    """Give exactly one of ids, all and missing."""
    all: bool = False
    missing: bool = False

    def inputs(self) -> str:
        selection = sorted(set(self.ids or ())), self.all, self.missing
        return fingerprint(type(self).__name__, self.project_id, self.expected_revision, selection)

    def chosen(self, project: Project) -> tuple[int, ...]:
        if sum((self.ids is not None, self.all, self.missing)) != 1:
            raise invalid("ids", tr("Give exactly one of ids, all: true and missing: true."), rule="exactlyOne")
        return tuple(row.id for row in (existing(project, self.ids) if self.ids else project.segments))


class RetranslateSegments(_ProcessLines):
    """Translate lines with the project's translator, as a job. Call it only when the user asks: providers may charge.

    missing selects the lines with an empty translation. A line edited while the job runs keeps its edit. The new
    translations are one history entry, and need revoice_segments.
    """

    tool = Tool("retranslate_segments", "Translate lines", destructive=True, open_world=True, top_level=JOB_KEYS)

    def order(self, context: Context, project: Project) -> Order:
        rows = voicing.selected(project, self.chosen(project))
        return Order(translate=tuple(row.id for row in rows if not self.missing or translating.lacks_translation(row)))


class RevoiceSegments(_ProcessLines):
    """Make the voices of lines, as a job. Call it only when the user asks: providers may charge.

    missing selects the translated lines that lack a recording. Recordings that still match their text and settings
    are kept; for another reading, first use edit_segments' new_take. The revision doesn't change.
    """

    tool = Tool("revoice_segments", "Voice lines", open_world=True, top_level=JOB_KEYS)

    def order(self, context: Context, project: Project) -> Order:
        rows = voicing.selected(project, self.chosen(project))
        return Order(voice=tuple(voicing.missing(context.library.recordings.of(project), rows)))

    def notices(self, project: Project) -> tuple[Notice, ...]:
        ids = tuple(row.id for row in voicing.selected(project, self.chosen(project)) if untranslated(row))
        message = tr("Some of these lines have no translation yet, so they have nothing to say.")
        return (Notice("nothingToVoice", message, ids[:LISTED_IDS]),) if ids else ()


class RetranscribeProject(_Process):
    """Replace the whole transcript by recognising the video again, as a job. Providers may charge.

    On success the translations and the history are gone, and an edited project is first kept as an archived copy.
    Call it only when the user asks.
    """

    tool = Tool("retranscribe_project", "Transcribe again", destructive=True, open_world=True, top_level=JOB_KEYS)

    def order(self, context: Context, project: Project) -> Order:
        return Order(transcribe=True)


class ExportProject(_Process):
    """Write the dubbed video, its sound alone or its subtitles to a folder that the user has picked, as a job.

    It uses the project's audio settings and current recordings, and never translates or voices: if a line needs that,
    the error exportBlocked lists blockedSegmentIds.
    """

    tool = Tool("export_project", "Export", destructive=True, top_level=JOB_KEYS)

    output_path: FilePath
    """The extension picks the format: mp4, mov, mkv, webm; m4a, mp3, wav, flac, ogg; or srt, vtt, ass."""
    overwrite: bool = False
    """Replace a file that Dubroom wrote earlier."""
    require_full_dub: bool = False
    """In an edition with a dub allowance, fail rather than dub only part."""
    subtitle_text: SubtitleText = "translated"
    """What a subtitle file holds."""

    def order(self, context: Context, project: Project) -> Order:
        destination = destination_for(
            context, project, Destination(self.output_path, self.overwrite, self.subtitle_text)
        )
        order = Order(export=destination, require_full_dub=self.require_full_dub)
        dubbing.foresee(context.library, project, order)  # a refused full dub comes before lines that need work
        exporting.check_unblocked(context.library, project, destination)
        return order


class DubProject(_Process):
    """A person's Dub button: whatever the project still lacks of transcript, translations and voices, then the fit."""

    def order(self, context: Context, project: Project) -> Order:
        return Order(not len(project.segments), "missing", "missing", fit=True)


class ContinueJob(Command[Accepted]):
    """Finish a job that failed or was cancelled or interrupted, from its saved results. Only a person can."""

    exclusive = False

    job_id: JobRef
    output_path: FilePath | None = None
    overwrite: bool | None = None
    """Left out, as the job had it, like `output_path`."""

    def run(self, context: Context) -> Reply[Accepted]:
        library = context.library
        job = library.jobs.get(self.job_id)
        if not (job.can_continue and job.order and job.project_id):
            raise invalid("jobId", tr("This job has nothing left to do."))
        project, order = library.projects.get(job.project_id), replace(job.order, install=True)
        if order.transcribe and job.operation != "retranscribe_project" and len(project.segments):
            order = replace(order, transcribe=False)  # the lines have come from elsewhere since
        if order.export:
            overwrite = order.export.overwrite if self.overwrite is None else self.overwrite
            wanted = replace(order.export, path=self.output_path or order.export.path, overwrite=overwrite)
            order = replace(order, export=destination_for(context, project, wanted))
        forecast = dubbing.foresee(library, project, order)
        with library.database.transaction():
            library.jobs.retire(job)
            return accept(
                context, job.operation, project, order, tuple(dict.fromkeys(job.warnings + forecast.warnings))
            )
