"""Continuing jobs that failed or were cancelled or interrupted. Only a person can, so nothing is paid for unasked."""

from dataclasses import replace

from core.commands.base import Command, Context, Reply
from core.commands.dubs.acceptance import Accepted, OutputFile, accept, as_ordered_by, checked_destinations
from core.commands.fields import FilePath, JobRef
from core.commands.queue import interrupted_jobs
from core.dubbing.orders import order_left, removal_notices, reopened
from core.errors import Code, DubroomError, invalid
from core.messages import tr
from core.model.job import Destination, Failure, Order

_FORESEEN_AGAIN = (
    "providerBilling",
    "modelFallback",
    "basicVoice",
    "translationsOutdated",
    "surroundMixedDown",
    "audioTracksLeftOut",
    "backgroundShort",
    "linesCut",
    "partlyWritten",
)
"""The new job's own plan has these warnings if they still hold."""


class ContinueJob(Command[Accepted]):
    """Finish a job from its saved results, as a new job. What is left out stays as the job had it."""

    exclusive = False

    job_id: JobRef
    output_path: FilePath | None = None
    """Another name for the next file that the job has to write."""
    outputs: list[OutputFile] | None = None
    """The files to write, in place of all that the job had left."""
    overwrite: bool | None = None
    installed_only: bool = False
    """Download nothing, and use the best installed model in place of any that is missing."""

    def run(self, context: Context) -> Reply[Accepted]:
        library = context.library
        job = library.jobs.get(self.job_id)
        if not (job.can_continue and job.order and job.project_id):
            raise _nothing_left()
        if job.error and job.error.code is Code.DOWNLOAD_FAILED:
            library.dubbing.retry_downloads()
        project = library.projects.get(job.project_id)
        installed_only = self.installed_only or (job.order.substitute and job.state != "failed")
        order = order_left(job, as_ordered_by(context, reopened(job.order, job.first_order), installed_only), project)
        order = replace(order, exports=checked_destinations(context, project, self._destinations(order)))
        planned = library.dubbing.prepare(project, order)
        is_finished = {"modelFallback"} if not (job.order.translate or job.order.transcribe) else set()
        earlier = tuple(one for one in job.warnings if one.code not in _FORESEEN_AGAIN or one.code in is_finished)
        with library.database.transaction():
            if not library.jobs.get(job.id).can_continue:
                raise _nothing_left()  # A second click got here first.
            library.jobs.revise(replace(job, settled=True))
            return accept(
                context,
                job.operation,
                planned,
                (*earlier, *removal_notices(job.order, project)),
                queue=True,
                after_others=True,
            )

    def _destinations(self, order: Order) -> list[Destination]:
        wanted = list(order.exports)
        if wanted and self.outputs:
            wanted = [
                one.destination(wanted[0].overwrite, wanted[0].subtitle_text, wanted[0].stem) for one in self.outputs
            ]
        if wanted and self.output_path:
            wanted[0] = replace(wanted[0], path=self.output_path)
        return wanted if self.overwrite is None else [replace(one, overwrite=self.overwrite) for one in wanted]


class ResumeQueue(Command[None]):
    """End a pause, and continue the jobs that closing Dubroom interrupted, in the order that they had.

    One that can't go on, as when its video has moved, becomes a failed job with the reason, and the others continue.
    """

    exclusive = False

    def run(self, context: Context) -> Reply[None]:
        jobs = context.library.jobs
        for job in interrupted_jobs(context.library):
            try:
                # Each goes on with the rights of whoever started it, so an assistant's job downloads nothing.
                ContinueJob(job_id=job.id).run(replace(context, actor=job.actor))
            except DubroomError as error:
                if error.code is not Code.PROJECT_NOT_FOUND and jobs.get(job.id).can_continue:
                    jobs.revise(replace(job, state="failed", error=Failure(error.code, error.message)))
        jobs.pause(False)
        return Reply(None)


def _nothing_left() -> DubroomError:
    return invalid("jobId", tr("This job has nothing left to do."))
