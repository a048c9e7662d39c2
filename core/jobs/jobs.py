"""Jobs: durable, and independent of whoever asked for them.

Dubbing and paid work share one lease. A job that the app's end cuts short is marked `interrupted`, keeps what it had
saved, and never starts again by itself.
"""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from core.errors import Code, DubroomError, Notice
from core.events import JobChanged
from core.jobs.run import Run
from core.jobs.translating import apply_translations
from core.jobs.worker import Worker
from core.logs import explained
from core.messages import tr
from core.model.history import Actor
from core.model.job import Failure, Job, JobId, JobState, Order, Stage
from core.model.project import ProjectId
from core.store.jobs import JobRows

if TYPE_CHECKING:
    from core.library import Library

Task = Callable[[Run], dict[str, Any] | None]
"""Runs on a thread of its own, and returns the job's result as JSON."""

MAX_RUNNING = 8


class Jobs:
    def __init__(self, library: Library, worker: Worker) -> None:
        self._library = library
        self._worker = worker
        self._rows = JobRows(library.database)
        self._runs: dict[str, Run] = {}
        self._unsaved: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._closing = False

    def start(
        self,
        operation: str,
        actor: Actor,
        task: Task,
        *,
        leased: bool,
        project_id: ProjectId | None = None,
        order: Order | None = None,
        weights: Mapping[Stage, float] | None = None,
        warnings: tuple[Notice, ...] = (),
    ) -> Job:
        """Accept a job, which begins when the transaction commits.

        One with the lease uses the warm worker. Any other gets a worker of its own, which starts only if it is used.
        `weights` are the stages' shares of the progress.
        """
        database = self._library.database
        with database.transaction():
            self.check_free(leased)
            job = Job(JobId(secrets.token_hex(8)), operation, actor, time.time(), project_id, order=order)
            job = replace(job, warnings=warnings)
            run = Run(self._library, job, self._worker if leased else Worker(), weights or {"processing": 1})
            self._rows.save(job)
            self._runs[job.id] = run
            thread = threading.Thread(target=self._work, args=(run, task), name=f"job {operation}", daemon=True)

            def begin() -> None:
                self._announce(job)
                self._threads = [*(other for other in self._threads if other.is_alive()), thread]
                thread.start()

            database.after_rollback(lambda: self._runs.pop(job.id))
            database.after_commit(begin)
        return job

    def check_free(self, leased: bool = True) -> None:
        runs = list(self._runs.values())
        if holder := next((run for run in runs if leased and run.worker is self._worker), None):
            message = tr("Dubroom is busy with another job. Wait until it ends, or cancel it.")
            raise DubroomError(Code.BUSY, message, jobId=holder.job.id)
        if len(runs) >= MAX_RUNNING or self._closing:
            message = tr("Dubroom runs at most {maximum} jobs at once. Wait until one ends.", maximum=MAX_RUNNING)
            raise DubroomError(Code.BUSY, message, maximum=MAX_RUNNING)

    def get(self, job_id: str) -> Job:
        run = self._runs.get(job_id)
        if job := run.job if run else self._unsaved.get(job_id) or self._rows.get(job_id):
            return job
        raise DubroomError(Code.JOB_NOT_FOUND, tr("There is no such job. List the jobs to find its id."), field="jobId")

    def active(self) -> list[Job]:
        """From memory, so it is safe on the window's thread."""
        return [run.job for run in list(self._runs.values())]

    def recent(self, project_id: str | None = None, limit: int = 50) -> list[Job]:
        """The newest first."""
        fresher = {job.id: job for job in (*self._unsaved.values(), *self.active())}
        return [fresher.get(job.id, job) for job in self._rows.recent(project_id, limit)]

    def wait(
        self,
        job_id: str,
        seconds: float,
        abandoned: threading.Event | None = None,
        watch: Callable[[Job], object] = lambda job: None,
    ) -> Job:
        """The job once it ends, the time is up or the caller gives up. `watch` sees each state on the way."""
        deadline, seen = time.monotonic() + seconds, None
        while (job := self.get(job_id)).active and (left := deadline - time.monotonic()) > 0:
            if abandoned and abandoned.is_set():
                break
            if job is not seen:
                watch(seen := job)
            with self._changed:
                if (run := self._runs.get(job_id)) and run.job is seen:
                    self._changed.wait(min(left, 0.25))
        return job

    def cancel(self, job_id: str) -> Job:
        with self._library.database.transaction():
            if run := self._runs.get(job_id):
                run.stop.set()
                run.update(save=False, state="cancelling")
        return self.get(job_id)

    def retire(self, job: Job) -> None:
        """Another job has taken over this one's order."""
        self._unsaved.pop(job.id, None)
        self._rows.save(replace(job, order=None))

    def update(self, run: Run, save: bool, values: dict[str, Any]) -> None:
        database = self._library.database
        with database.transaction():
            before = run.job
            run.job = job = replace(before, **values)
            database.after_rollback(lambda: setattr(run, "job", replace(run.job, order=before.order)))
            if save:
                self._rows.save(job)
            database.after_commit(lambda: self._announce(job))

    def recover(self) -> None:
        """Close the jobs that the last run of the app left open."""
        for job in self._rows.unfinished():
            run = Run(self._library, job, self._worker, {})
            with self._library.database.transaction():
                apply_translations(run)
                run.update(state="interrupted", error=_interruption(), seconds_left=None)

    def close(self) -> None:
        with self._library.database.transaction():
            self._closing = True
            for run in self._runs.values():
                run.stop.set()
        for thread in self._threads:
            thread.join(10)

    def _work(self, run: Run, task: Task) -> None:
        state: JobState = "succeeded"
        outcome: dict[str, Any] = {}
        try:
            with self._library.database.transaction():
                run.check()
                run.update(state="running", stage="waiting" if run.job.order else "processing")
            with closing(run):
                outcome = {"result": task(run), "progress": 1.0, "stage_progress": 1.0}
        except Exception as fault:
            error = explained(fault)
            if self._closing and run.job.state != "cancelling":
                state, outcome = "interrupted", {"error": _interruption()}
            elif error.code is Code.CANCELLED:
                state = "cancelled"
            else:
                state, outcome = "failed", {"error": Failure(error.code, error.message)}
        if run.worker is not self._worker:
            run.worker.close()
        self._finish(run, replace(run.job, state=state, seconds_left=None, **outcome, **run.lap()))

    def _finish(self, run: Run, job: Job) -> None:
        # Kept in memory until it is on disk: with the disk full, the job must still end and give up the lease.
        self._unsaved[job.id] = job
        try:
            with self._library.database.transaction():
                del self._runs[job.id]
                self._rows.save(job)
            del self._unsaved[job.id]
        except DubroomError:
            self._runs.pop(job.id, None)
        self._announce(job)

    def _announce(self, job: Job) -> None:
        self._library.events.publish(JobChanged(job))
        with self._changed:
            self._changed.notify_all()


def _interruption() -> Failure:
    message = tr("Dubroom closed before this job finished. What it had saved is kept: choose Continue in Dubroom.")
    return Failure(Code.INTERRUPTED, message)
