"""Following and cancelling jobs."""

import os
from pathlib import Path

from core.commands.advice import job_advice
from core.commands.base import Command, Context, Reply, Tool
from core.commands.envelope import notice_json, timestamp
from core.commands.fields import JobRef, ProjectRef, WaitMs
from core.commands.paging import Item, Limit
from core.errors import DubroomError, Notice
from core.messages import tr
from core.model.job import Job, stage_title

JOB_KEYS = ("jobId", "state", "progress", "queuePosition")


class GetJobStatus(Command[Item]):
    """Read a job's state, progress, warnings, error and result, waiting up to waitMs for it to end. Relay every
    warning. Never repeat failed paid work unasked.

    The states are accepted (with a queuePosition while it waits), running, cancelling, succeeded, failed, cancelled and
    interrupted. Giving up the wait doesn't stop the job: cancel_job does.
    """

    tool = Tool("get_job_status", "Follow a job", read_only=True, top_level=JOB_KEYS)
    exclusive = False

    job_id: JobRef
    wait_ms: WaitMs = 0

    def run(self, context: Context) -> Reply[Item]:
        return _status(context, wait_for_job(context, self.job_id, self.wait_ms / 1000))


class CancelJob(Command[Item]):
    """Stop a job. What it has saved stays.

    A job that has ended is left as it is.
    """

    tool = Tool("cancel_job", "Cancel a job", destructive=True, top_level=JOB_KEYS)
    exclusive = False

    job_id: JobRef

    def run(self, context: Context) -> Reply[Item]:
        return _status(context, context.library.jobs.cancel(self.job_id))


class ListJobs(Command[Item]):
    """List recent jobs, whoever started them.

    The newest comes first. get_job_status has each one's details.
    """

    tool = Tool("list_jobs", "List jobs", read_only=True)
    exclusive = False

    project_id: ProjectRef | None = None
    limit: Limit = 20

    def run(self, context: Context) -> Reply[Item]:
        jobs = [_outline(context, job) for job in context.library.jobs.recent(self.project_id, self.limit)]
        summary = tr("Jobs found: {count}.", count=len(jobs))
        advice = tr("Call get_job_status for a job's warnings, error and result.") if jobs else ""
        return Reply({"jobs": jobs}, summary, next=advice or tr("There is no job to wait for."))


class RecentJobs(Command[list[Job]]):
    """The newest first. A failure that has been made good since is `settled`. Later states come with `JobChanged`."""

    exclusive = False

    project_id: ProjectRef | None = None
    limit: int = 200

    def run(self, context: Context) -> Reply[list[Job]]:
        return Reply(
            list(map(context.library.dubbing.settled, context.library.jobs.recent(self.project_id, self.limit)))
        )


def wait_for_job(context: Context, job_id: str, seconds: float) -> Job:
    """The job once it ends, the time is up or the caller stops waiting. Its progress goes to the caller meanwhile."""

    def watch(job: Job) -> None:
        context.progress(job.progress, stage_title(job.stage))

    return context.library.jobs.wait(job_id, seconds, context.abandoned, watch)


def waiting_summary(position: int) -> str:
    return tr("The job is number {position} in the queue.", position=position)


def _outline(context: Context, job: Job) -> Item:
    position = context.library.jobs.position(job.id) if job.state == "accepted" else None
    return {
        **({"queuePosition": position} if position else {}),
        "jobId": job.id,
        "operation": job.operation,
        "projectId": job.project_id,
        "state": job.state,
        "stage": job.stage,
        "progress": round(job.progress, 4),
        "startedBy": job.actor.kind,
        "createdAt": timestamp(job.created_at),
    }


def visible_outcome(context: Context, job: Job) -> tuple[Item | None, tuple[Notice, ...]]:
    """A job's result and warnings. The result is withheld if its file is gone, or is not the caller's to know of."""
    library, result, warnings = context.library, job.result, job.warnings
    if result and context.actor.kind == "assistant" and job.actor.kind != "assistant" and "path" not in result:
        result = None  # A person ran this video tool, and its files may lie outside every grant.
    elif result and "path" in result:
        if context.actor.kind != "person" and not all(
            library.grants.covers(Path(one["path"])) for one in result.get("files", [result])
        ):
            result = None
            warnings += (Notice("pathAccessRequired", tr("The result is in a folder that assistants can't access.")),)
        elif not os.path.isfile(result["path"]):
            result = None
            warnings += (Notice("outputMissing", tr("The exported file has been moved or deleted. Export again.")),)
    return result, warnings


def _status(context: Context, job: Job) -> Reply[Item]:
    library = context.library
    result, warnings = visible_outcome(context, job)
    data = _outline(context, job) | {
        "secondsLeft": job.seconds_left,
        "warnings": [notice_json(notice) for notice in warnings],
        "error": job.error and {"code": job.error.code.value, "message": job.error.message},
        "result": result,
    }
    revision = library.projects.card(job.project_id).revision if job.project_id else None
    advice = job_advice(library, job)
    if job.error:
        error = DubroomError(job.error.code, job.error.message)
        return Reply(data, error.message, "error", revision, warnings, advice, error)
    if job.active:
        position = library.jobs.position(job.id)
        summary = waiting_summary(position) if position else f"{stage_title(job.stage)}: {job.progress:.0%}"
    else:
        summary = tr("The job was cancelled.") if job.state == "cancelled" else tr("The job succeeded.")
    return Reply(data, summary, "ok", revision, warnings, advice)
