"""The one queue that runs every job. It knows nothing of what a job does.

A job is saved before it is acknowledged, and outlives whoever asked for it. One that the app's end cuts short, running
or waiting, is marked `interrupted`, keeps what it had saved, and never starts again by itself. Whatever a task raises
becomes its job's error. Even with the disk full, a job ends and frees its resources.

The database's write lock guards the queue's own state too, so a job is accepted in the same transaction as its receipt.
"""

import secrets
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, TypeVar

from core.errors import Code, DubroomError, invalid
from core.events import Events, JobChanged, QueueChanged
from core.jobs.run import Run
from core.jobs.scheduling import Entry, Task, in_order, startable
from core.jobs.worker import Worker, cancelled
from core.logs import explained
from core.messages import tr
from core.model.history import Actor
from core.model.job import Failure, Job, JobId, StageName
from core.store.database import Database
from core.store.jobs import JobRows

T = TypeVar("T")

MAX_JOBS = 1000
"""The most jobs that may be running or waiting."""


def new_job(operation: str, actor: Actor, **fields: Any) -> Job:
    return Job(JobId(secrets.token_hex(8)), operation, actor, time.time(), **fields)


class JobQueue:
    def __init__(self, database: Database, events: Events, warm_workers: Mapping[str, Worker]) -> None:
        """A job that holds a resource in `warm_workers` uses that worker. Any other gets its own, if it needs one."""
        self.rows = JobRows(database)
        self.paused = False
        self._database = database
        self._events = events
        self._warm_workers = warm_workers
        self._entries: dict[str, Entry] = {}
        self._unsaved: dict[str, Job] = {}
        """Jobs that have ended, until that is on disk."""
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._announced = QueueChanged((), False)
        self._last_rank = 0.0
        self._closing = False

    def submit(
        self,
        job: Job,
        task: Task,
        resources: Collection[str],
        weights: Mapping[StageName, float] | None = None,
        *,
        brief: bool = False,
    ) -> Job:
        """Accept a job, which may start when the transaction commits. `weights` are its stages' shares of the progress.

        A `brief` job, such as voicing one line, is neither saved nor shown unless it ends with an error or a warning.
        """
        with self._database.transaction():
            if len(self._entries) >= MAX_JOBS or self._closing:
                message = tr("The queue holds at most {maximum} jobs. Wait until one ends.", maximum=MAX_JOBS)
                raise DubroomError(Code.BUSY, message, maximum=MAX_JOBS)
            worker = next((warm for name, warm in self._warm_workers.items() if name in resources), None) or Worker()
            # The clock keeps ranks in order across restarts, but it may stand still or be set back.
            self._last_rank = max(time.time(), self._last_rank + 0.001)
            job = replace(job, rank=self._last_rank)
            run = Run(job, worker, weights or {"processing": 1}, self._update)
            self._entries[job.id] = entry = Entry(run, task, frozenset(resources), brief)
            self._database.after_rollback(lambda: self._entries.pop(job.id))
            self._update(run, True, {})
            run.waited = entry not in self._startable()
            self._database.after_commit(self._dispatch)
        return job

    def call(self, job: Job, work: Callable[[Run], T], resources: Collection[str], abandoned: threading.Event) -> T:
        """Do brief work for a caller who waits for it, and who gets its error in place of the window."""
        outcome: list[T | DubroomError] = []

        def task(run: Run) -> None:
            try:
                outcome.append(work(run))
            except Exception as fault:
                outcome.append(explained(fault))
            run.update(warnings=())

        self.submit(job, task, resources, brief=True)
        while job.id in self._entries:
            if abandoned.is_set():
                self.stop(job.id)
            self._await_change(lambda: job.id in self._entries)
        result = outcome[0] if outcome else cancelled()
        if isinstance(result, DubroomError):
            raise result
        return result

    def check_idle(self) -> None:
        """Refuse while a job that processes is running or waiting."""
        if holder := next((entry for entry in self._in_order() if entry.processes), None):
            message = tr("Dubroom is busy with another job. Wait until it ends, or cancel it.")
            raise DubroomError(Code.BUSY, message, jobId=holder.run.job.id)

    def check_free(self) -> None:
        """Refuse unless a job that processes could start at once."""
        self.check_idle()
        if self.paused:
            raise DubroomError(Code.BUSY, tr("The queue is paused. Resume it in Dubroom's list of jobs."))

    def get(self, job_id: str) -> Job:
        entry = self._entries.get(job_id)
        if job := entry.run.job if entry else self._unsaved.get(job_id) or self.rows.get(job_id):
            return job
        raise DubroomError(Code.JOB_NOT_FOUND, tr("There is no such job. List the jobs to find its id."), field="jobId")

    def active(self) -> list[Job]:
        """Those that are running or waiting, in order. It reads only memory, so the window's thread may call it."""
        return [entry.run.job for entry in self._in_order() if not entry.brief]

    def waiting(self) -> tuple[JobId, ...]:
        """The jobs that can't start yet, the next first."""
        with self._database.reading():  # Jobs start as part of a commit, which can't happen meanwhile.
            entries = self._in_order()
            starting = set(startable(entries, self.paused))
            return tuple(one.run.job.id for one in entries if not (one.started or one.brief or one in starting))

    def position(self, job_id: str) -> int | None:
        """Counted from 1, or None for a job that isn't waiting."""
        return next((at for at, waiting in enumerate(self.waiting(), 1) if waiting == job_id), None)

    def recent(self, project_id: str | None = None, limit: int = 50) -> list[Job]:
        """The newest first."""
        fresher = {job.id: job for job in (*self._unsaved.values(), *self.active())}
        return [fresher.get(job.id, job) for job in self.rows.recent(project_id, limit)]

    def wait(
        self,
        job_id: str,
        seconds: float,
        abandoned: threading.Event | None = None,
        watch: Callable[[Job], object] = lambda job: None,
    ) -> Job:
        """The job once it ends, the time is up or the caller gives up. `watch` sees each state on the way."""
        deadline, seen = time.monotonic() + seconds, None

        def is_unchanged() -> bool:
            return (entry := self._entries.get(job_id)) is not None and entry.run.job is seen

        while (job := self.get(job_id)).active and (left := deadline - time.monotonic()) > 0:
            if abandoned and abandoned.is_set():
                break
            if job is not seen:
                watch(seen := job)
            self._await_change(is_unchanged, left)
        return job

    def stop(self, job_id: str) -> None:
        """Cancel a job. One that has ended is left as it is."""
        with suppress(DubroomError), self._database.transaction():
            entry = self._entries.get(job_id)
            if entry and entry.started:
                entry.run.stop.set()
                entry.run.update(save=False, state="cancelling")
            elif entry:
                self._finish(entry, state="cancelled")

    def cancel(self, job_id: str) -> Job:
        self.stop(job_id)
        return self.get(job_id)

    def end_brief_jobs(self, project_id: str) -> None:
        """Cancel the project's brief jobs, and wait until they are gone. Call it outside a transaction."""
        while brief := [one for one in self._in_order() if one.brief and one.run.job.project_id == project_id]:
            for entry in brief:
                self.stop(entry.run.job.id)
            self._await_change(lambda: brief[0].run.job.id in self._entries)

    def unload_models(self) -> None:
        """Windows won't delete or replace a model that an idle worker still has mapped."""
        for worker in self._warm_workers.values():
            worker.close_if_idle()

    def has_jobs(self, project_id: str) -> bool:
        return any(entry.run.job.project_id == project_id for entry in self._in_order())

    def pause(self, paused: bool) -> None:
        """While the queue is paused, no job that processes starts. One that is running goes on."""
        with self._database.transaction():
            self.paused = paused
            self._database.after_commit(self._dispatch)

    def move(self, job_id: str, position: int) -> None:
        """Give a waiting job another place, counted from 1."""
        with self._database.transaction():
            waiting = list(self.waiting())
            if job_id not in waiting:
                raise invalid("jobId", tr("This job is no longer waiting."))
            ranks = [self._entries[one].run.job.rank for one in waiting]
            waiting.insert(position - 1, waiting.pop(waiting.index(JobId(job_id))))
            for one, rank in zip(waiting, ranks, strict=True):
                if (run := self._entries[one].run).job.rank != rank:
                    run.update(rank=rank)
            self._database.after_commit(self._dispatch)

    def revise(self, job: Job) -> None:
        """Save a change to a job that has ended."""
        with self._database.transaction():
            self._save_ended(job)
            self._database.after_commit(lambda: self._announce(job))

    def recover(self, salvage: Callable[[Run], object]) -> None:
        """Close the jobs that the last run of the app left open. `salvage` may save what each had nearly finished."""

        def update(run: Run, _save: bool, values: dict[str, Any]) -> None:
            run.job = replace(run.job, **values)

        for job in self.rows.unfinished():
            self._unsaved[job.id] = _ended(job, **_interruption())
        for job in list(self._unsaved.values()):
            with self._database.transaction():
                salvage(run := Run(job, Worker(), {}, update))
                self._save_ended(replace(run.job, ended_at=time.time()))

    def close(self) -> None:
        """The jobs that are still waiting stay saved as they are, and `recover` finds them."""
        with self._database.transaction():
            self._closing = True
            self._entries = {job_id: entry for job_id, entry in self._entries.items() if entry.started}
            for entry in self._entries.values():
                entry.run.stop.set()
        for thread in self._threads:
            thread.join(10)

    def _in_order(self) -> list[Entry]:
        return in_order(self._entries.values())

    def _startable(self) -> list[Entry]:
        return startable(self._entries.values(), self.paused)

    def _dispatch(self) -> None:
        with self._database.transaction():
            for entry in [] if self._closing else self._startable():
                entry.started = True
                thread = threading.Thread(target=self._work, args=(entry,), name=entry.run.job.operation, daemon=True)
                self._threads = [*(other for other in self._threads if other.is_alive()), thread]
                thread.start()
            if (state := QueueChanged(self.waiting(), self.paused)) != self._announced:
                self._announced = state
                self._events.publish(state)

    def _work(self, entry: Entry) -> None:
        run, outcome = entry.run, dict[str, Any]()
        try:
            with self._database.transaction():
                run.check()
                run.begin()
            with closing(run):
                result = entry.task(run) or run.job.result
            outcome = {"state": "succeeded", "result": result, "progress": 1.0, "stage_progress": 1.0}
        except Exception as fault:
            error = explained(fault)
            if self._closing and run.job.state != "cancelling":
                outcome = _interruption()
            elif error.code is Code.CANCELLED:
                outcome = {"state": "cancelled"}
            else:
                outcome = {"state": "failed", "error": Failure(error.code, error.message)}
        if run.worker not in self._warm_workers.values():
            run.worker.close()
        self._finish(entry, **outcome, **run.lap())

    def _finish(self, entry: Entry, **outcome: Any) -> None:
        job = _ended(entry.run.job, **outcome)
        is_news = not entry.brief or job.state == "failed" or bool(job.warnings)

        def go_on() -> None:
            self._announce(job if is_news else None)
            if not self._closing:
                self._dispatch()

        with suppress(DubroomError), self._database.transaction():
            self._database.hold_reads()  # Whoever sees that the job has ended must find its row too.
            if is_news:
                self._unsaved[job.id] = job
            del self._entries[job.id]
            self._database.after_commit(go_on)
            self._database.after_rollback(go_on)
            if is_news:
                self._save_ended(job)

    def _save_ended(self, job: Job) -> None:
        self.rows.save(job)
        self._database.after_commit(lambda: self._unsaved.pop(job.id, None))

    def _update(self, run: Run, save: bool, values: dict[str, Any]) -> None:
        with self._database.transaction():
            before = run.job
            run.job = job = replace(before, **values)
            kept = {name: getattr(before, name) for name in ("order", "rank") if name in values}
            self._database.after_rollback(lambda: setattr(run, "job", replace(run.job, **kept)))
            if (entry := self._entries.get(job.id)) and not entry.brief:
                if save:
                    self.rows.save(job)
                self._database.after_commit(lambda: self._announce(job))

    def _announce(self, job: Job | None) -> None:
        if job:
            self._events.publish(JobChanged(job))
        with self._changed:
            self._changed.notify_all()

    def _await_change(self, is_unchanged: Callable[[], bool], seconds: float = 0.25) -> None:
        with self._changed:
            if is_unchanged():
                self._changed.wait(min(seconds, 0.25))


def _ended(job: Job, **outcome: Any) -> Job:
    return replace(job, seconds_left=None, ended_at=time.time(), **outcome)


def _interruption() -> dict[str, Any]:
    message = tr("Dubroom closed before this job finished. What it had saved is kept: choose Continue in Dubroom.")
    return {"state": "interrupted", "error": Failure(Code.INTERRUPTED, message)}
