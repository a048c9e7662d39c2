"""The one queue that runs every job. It knows nothing of what a job does.

A job names the resources that it needs, and starts once they are free and no job ahead of it is waiting for them. It
is saved before it is acknowledged, and outlives whoever asked for it. One that the app's end cuts short, running or
waiting, is marked `interrupted`, keeps what it had saved, and never starts again by itself. Whatever a task raises
becomes its job's error.

The database's lock guards the queue's own state too, so a job is accepted in the same transaction as its receipt.
"""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from core.errors import Code, DubroomError, invalid
from core.events import Events, JobChanged, QueueChanged
from core.jobs.run import Run
from core.jobs.worker import Worker, cancelled
from core.logs import explained
from core.messages import tr
from core.model.history import Actor
from core.model.job import ENCODING, Failure, Job, JobId, StageName
from core.store.database import Database
from core.store.jobs import JobRows

T = TypeVar("T")
Task = Callable[[Run], dict[str, Any] | None]
"""A task runs on a thread of its own, and returns the job's result as JSON."""

MAX_JOBS = 1000
"""The most jobs that may be running or waiting."""
_CAPACITIES = {ENCODING: 8}
"""Any other resource serves one job at a time."""


@dataclass(slots=True)
class _Entry:
    run: Run
    task: Task
    resources: frozenset[str]
    brief: bool
    started: bool = False

    @property
    def processes(self) -> bool:
        """Whether it transcribes, translates or voices. Only such a job is held by a pause, or makes Dubroom busy."""
        return not self.brief and self.run.order.processes


def new_job(operation: str, actor: Actor, **fields: Any) -> Job:
    now = time.time()
    return Job(JobId(secrets.token_hex(8)), operation, actor, now, rank=now, **fields)


class JobQueue:
    def __init__(self, database: Database, events: Events, warm_workers: Mapping[str, Worker]) -> None:
        """A job that holds a resource in `warm_workers` uses that worker. Any other gets its own, if it needs one."""
        self.rows = JobRows(database)
        self.paused = False
        self._database = database
        self._events = events
        self._warm_workers = warm_workers
        self._entries: dict[str, _Entry] = {}
        self._unsaved: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._announced = QueueChanged((), False)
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
            run = Run(job, worker, weights or {"processing": 1}, self._update)
            self._entries[job.id] = entry = _Entry(run, task, frozenset(resources), brief)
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

    def check_free(self) -> None:
        """Refuse while a job that processes is running or waiting."""
        if holder := next((entry for entry in self._in_order() if entry.processes), None):
            message = tr("Dubroom is busy with another job. Wait until it ends, or cancel it.")
            raise DubroomError(Code.BUSY, message, jobId=holder.run.job.id)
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
        with self._database.transaction():
            starting = {entry.run.job.id for entry in self._startable()}
            held = (entry.run.job.id for entry in self._in_order() if not (entry.started or entry.brief))
            return tuple(job_id for job_id in held if job_id not in starting)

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
        with self._database.transaction():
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
            for index, one in enumerate(waiting):
                # Two jobs that were accepted within one tick of the clock have the same rank, which must now differ.
                rank = ranks[index] = max(ranks[index], ranks[index - 1] + 1e-6 if index else 0)
                if (run := self._entries[one].run).job.rank != rank:
                    run.update(rank=rank)
            self._database.after_commit(self._dispatch)

    def revise(self, job: Job) -> None:
        """Save a change to a job that has ended."""
        with self._database.transaction():
            self._unsaved.pop(job.id, None)
            self.rows.save(job)
            self._database.after_commit(lambda: self._announce(job))

    def recover(self, salvage: Callable[[Run], object]) -> None:
        """Close the jobs that the last run of the app left open. `salvage` may save what each had nearly finished."""

        def update(run: Run, _save: bool, values: dict[str, Any]) -> None:
            run.job = replace(run.job, **values)

        for job in self.rows.unfinished():
            with self._database.transaction():
                salvage(run := Run(job, Worker(), {}, update))
                self.rows.save(replace(run.job, seconds_left=None, ended_at=time.time(), **_interruption()))

    def close(self) -> None:
        """The jobs that are still waiting stay saved as they are, and `recover` finds them."""
        with self._database.transaction():
            self._closing = True
            self._entries = {job_id: entry for job_id, entry in self._entries.items() if entry.started}
            for entry in self._entries.values():
                entry.run.stop.set()
        for thread in self._threads:
            thread.join(10)

    def _in_order(self) -> list[_Entry]:
        return sorted(self._entries.values(), key=lambda entry: (not entry.started, entry.run.job.rank))

    def _startable(self) -> list[_Entry]:
        taken: Counter[str] = Counter()
        startable = []
        for entry in self._in_order():
            is_free = all(taken[name] < _CAPACITIES.get(name, 1) for name in entry.resources)
            may_start = not entry.started and is_free and not (self.paused and entry.processes)
            if may_start:
                startable.append(entry)
            # A job that waits keeps later ones from overtaking it, but not from a resource that serves several.
            taken.update(name for name in entry.resources if entry.started or may_start or name not in _CAPACITIES)
        return startable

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

    def _work(self, entry: _Entry) -> None:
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

    def _finish(self, entry: _Entry, **outcome: Any) -> None:
        job = replace(entry.run.job, seconds_left=None, ended_at=time.time(), **outcome)
        is_news = not entry.brief or job.state == "failed" or bool(job.warnings)
        if is_news:
            # It stays in memory until it is on disk: with the disk full, the job must still end and free its resources.
            self._unsaved[job.id] = job
        try:
            with self._database.transaction():
                del self._entries[job.id]
                if is_news:
                    self.rows.save(job)
            self._unsaved.pop(job.id, None)
        except DubroomError:
            self._entries.pop(job.id, None)
        self._announce(job if is_news else None)
        if not self._closing:
            self._dispatch()

    def _update(self, run: Run, save: bool, values: dict[str, Any]) -> None:
        with self._database.transaction():
            before = run.job
            run.job = job = replace(before, **values)
            self._database.after_rollback(lambda: setattr(run, "job", replace(run.job, order=before.order)))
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


def _interruption() -> dict[str, Any]:
    message = tr("Dubroom closed before this job finished. What it had saved is kept: choose Continue in Dubroom.")
    return {"state": "interrupted", "error": Failure(Code.INTERRUPTED, message)}
