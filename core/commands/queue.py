"""The queue, as the window shows and arranges it."""

from dataclasses import dataclass, replace

from pydantic import Field

from core.commands.base import Command, Context, Reply
from core.commands.fields import JobRef, ProjectRef
from core.commands.parts import LibraryParts
from core.model.job import Job


@dataclass(frozen=True, slots=True)
class QueueState:
    running: list[Job]
    waiting: list[Job]
    """The next to start comes first."""
    interrupted: list[Job]
    """Those that were running or waiting when Dubroom last closed. `ResumeQueue` continues them."""
    paused: bool


class ReadQueue(Command[QueueState]):
    """Later states come with `QueueChanged` and `JobChanged`."""

    exclusive = False

    def run(self, context: Context) -> Reply[QueueState]:
        library = context.library
        with library.database.reading():
            waiting, active = library.jobs.waiting(), {job.id: job for job in library.jobs.active()}
        held = [active.pop(job_id) for job_id in waiting if job_id in active]
        return Reply(QueueState(list(active.values()), held, interrupted_jobs(library), library.jobs.paused))


class PauseQueue(Command[None]):
    """While it is paused, no further dub starts. The one that is running finishes, and exports and tools still run."""

    paused: bool = True

    def run(self, context: Context) -> Reply[None]:
        context.library.jobs.pause(self.paused)
        return Reply(None)


class MoveJob(Command[None]):
    job_id: JobRef
    position: int = Field(ge=1)
    """Its new place among the waiting jobs, counted from 1."""

    def run(self, context: Context) -> Reply[None]:
        context.library.jobs.move(self.job_id, self.position)
        return Reply(None)


class DubNext(Command[None]):
    """The listener has moved to this time, so a first dub that is under way goes on from there."""

    exclusive = False

    project_id: ProjectRef
    time_ms: int = Field(ge=0)

    def run(self, context: Context) -> Reply[None]:
        context.library.dubbing.portions.jump(context.library.projects.get(self.project_id), self.time_ms)
        return Reply(None)


class DismissJob(Command[None]):
    """Give up what an ended job left undone, so that it is no longer offered for continuing."""

    job_id: JobRef

    def run(self, context: Context) -> Reply[None]:
        if (job := context.library.jobs.get(self.job_id)).can_continue:
            context.library.jobs.revise(replace(job, settled=True))
        return Reply(None)


class ClearQueue(Command[None]):
    """Cancel every waiting job, and dismiss every interrupted one. Those that are running go on."""

    def run(self, context: Context) -> Reply[None]:
        jobs = context.library.jobs
        for job_id in reversed(jobs.waiting()):  # From the back, so that none starts when the one before it goes.
            jobs.stop(job_id)
        for job in jobs.rows.interrupted():
            DismissJob(job_id=job.id).run(context)
        return Reply(None)


def interrupted_jobs(library: LibraryParts) -> list[Job]:
    jobs = map(library.dubbing.settled, library.jobs.rows.interrupted())
    return sorted((job for job in jobs if job.can_continue), key=lambda job: job.rank)
