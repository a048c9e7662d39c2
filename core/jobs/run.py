"""A running job, as its task sees it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from core.errors import Notice
from core.jobs.worker import Worker, cancelled
from core.messages import tr
from core.model.job import Job, Order, Stage
from core.model.project import Project

if TYPE_CHECKING:
    from core.library import Library

P = ParamSpec("P")
R = TypeVar("R")

_REPORT_SECONDS = 0.1
_SAVE_SECONDS = 5
LISTED_IDS = 500


class Run:
    def __init__(self, library: Library, job: Job, worker: Worker, weights: Mapping[Stage, float]) -> None:
        self.library = library
        self.job = job
        self.worker = worker
        self.stop = threading.Event()
        self._owned = ExitStack()
        self._weights = weights
        self._fractions: dict[Stage, float] = {}
        self._entered = self._reported = self._saved = time.monotonic()

    @property
    def order(self) -> Order:
        return self.job.order or Order()

    def project(self) -> Project:
        return self.library.projects.get(self.job.project_id or "")

    def call(self, task: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """In the worker process. Wrap a progress callback in `Relay`."""
        (result,) = self.worker.exchange(self.stop, task, args, kwargs, self.warn)
        return result  # type: ignore[no-any-return]

    def stream(self, task: Callable[P, Iterator[R]], *args: P.args, **kwargs: P.kwargs) -> Iterator[R]:
        return self.own(self.worker.exchange(self.stop, task, args, kwargs, self.warn))

    def own(self, results: Iterator[R]) -> Iterator[R]:
        """End these with the job. A traceback would keep a suspended generator, and so its engine, busy for good."""
        if isinstance(results, Generator):
            self._owned.callback(results.close)
        return results

    def close(self) -> None:
        self.stop.set()
        self._owned.close()

    def check(self) -> None:
        if self.stop.is_set():
            raise cancelled()

    def enter(self, stage: Stage, detail: str = "") -> None:
        self.check()
        self.update(stage=stage, stage_progress=self._fractions.get(stage, 0.0), detail=detail, **self.lap())

    def report(self, fraction: float) -> None:
        """How much of the current stage is done. Raises once the job is cancelled."""
        self.check()
        self.advance(fraction)

    def advance(self, fraction: float) -> None:
        """Like `report`, but never raises: for loops that must go on saving results that were paid for."""
        now, job = time.monotonic(), self.job
        self._fractions[job.stage] = fraction = min(1.0, max(0.0, fraction))
        if now - self._reported < _REPORT_SECONDS and fraction < 1:
            return
        done = sum(weight * self._fractions.get(stage, 0.0) for stage, weight in self._weights.items())
        progress = max(job.progress, done / sum(self._weights.values()))
        spent, share = now - self._entered, fraction
        if job.stage in self._weights:
            spent, share = spent + sum(job.stage_seconds.get(stage, 0.0) for stage in self._weights), progress
        left = round(spent * (1 - share) / share) if share > 0.03 and spent > 2 else None
        self._reported = now
        self.update(
            save=now - self._saved > _SAVE_SECONDS, progress=progress, stage_progress=fraction, seconds_left=left
        )

    def warn(self, *notices: Notice) -> None:
        short = (replace(notice, segment_ids=notice.segment_ids[:LISTED_IDS]) for notice in notices)
        if notices:
            self.update(warnings=tuple(dict.fromkeys((*self.job.warnings, *short))))

    def narrow(self, **remaining: Any) -> None:
        """Strike finished work from the order. Call it in the transaction that saves the work."""
        self.update(order=replace(self.order, **remaining))

    def update(self, *, save: bool = True, **values: Any) -> None:
        if save:
            self._saved = time.monotonic()
        self.library.jobs.update(self, save, values)

    def lap(self) -> dict[str, Any]:
        """The job's `stage_seconds`, with the time since the last lap counted."""
        seconds, now = dict(self.job.stage_seconds), time.monotonic()
        seconds[self.job.stage] = seconds.get(self.job.stage, 0.0) + now - self._entered
        self._entered = now
        return {"stage_seconds": seconds}


def stale_notice(segment_ids: list[int]) -> tuple[Notice, ...]:
    message = tr("Some lines were edited while the job ran. The edits were kept, and its results for them discarded.")
    return (Notice("staleResultsDiscarded", message, tuple(sorted(segment_ids))),) if segment_ids else ()
