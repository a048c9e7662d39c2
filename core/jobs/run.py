"""A running job, as its task sees it."""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from core.errors import Notice
from core.jobs.worker import Worker, cancelled
from core.model.job import Job, Order, StageName

P = ParamSpec("P")
R = TypeVar("R")

_REPORT_SECONDS = 0.1
_SAVE_SECONDS = 5
LISTED_IDS = 500


class Run:
    def __init__(
        self,
        job: Job,
        worker: Worker,
        weights: Mapping[StageName, float],
        update: Callable[["Run", bool, dict[str, Any]], None],
    ) -> None:
        """`update` is given each change to the job, and whether it must be saved."""
        self.job = job
        self.worker = worker
        self.stop = threading.Event()
        self.enough = threading.Event()
        """While this is set, a stream from the worker ends after its next result."""
        self.waited = False
        """Whether the job stood in the queue before it began."""
        self._update = update
        self._owned = ExitStack()
        self._part: tuple[float, float] = (0, 1)
        self._weights = weights
        self._fractions: dict[StageName, float] = {}
        self._entered = self._reported = self._saved = time.monotonic()

    @property
    def order(self) -> Order:
        return self.job.order or Order(())

    def call(self, task: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Call a task in the worker process. Wrap a progress callback in `Relay`."""
        (result,) = self.worker.exchange(self.stop, task, args, kwargs, self.warn)
        return result  # type: ignore[no-any-return]

    def stream(self, task: Callable[P, Iterator[R]], *args: P.args, **kwargs: P.kwargs) -> Iterator[R]:
        return self.own(self.worker.exchange(self.stop, task, args, kwargs, self.warn, self.enough))

    def warm(self, task: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        self.worker.warm(task, *args, **kwargs)

    def own(self, results: Iterator[R]) -> Iterator[R]:
        """End these with the job. A traceback would keep a suspended generator, and so its engine, busy for good."""
        if isinstance(results, Generator):
            self._owned.callback(results.close)
        return results

    def begin(self) -> None:
        self._entered = time.monotonic()
        self.update(state="running", stage="waiting" if self.job.order else "processing")

    def release(self) -> None:
        """End the engines' work that nobody is reading any longer, so that a provider is sent no more."""
        self._owned.close()

    def close(self) -> None:
        self.stop.set()
        self.release()

    def check(self) -> None:
        if self.stop.is_set():
            raise cancelled()

    def work_on(self, language: str, index: float, count: float) -> None:
        """The next stage is one of `count` equal parts, and its warnings are about this language."""
        self._part = (index, count)
        self.update(save=False, language=language)

    def enter(self, stage: StageName, detail: str = "") -> None:
        self.check()
        self.update(stage=stage, stage_progress=self._fractions.get(stage, 0.0), detail=detail, **self.lap())

    def report(self, fraction: float) -> None:
        """How much of the current stage is done. Raises once the job is cancelled."""
        self.check()
        self.advance(fraction)

    def advance(self, fraction: float) -> None:
        """Like `report`, but never raises: for loops that must go on saving results that were paid for."""
        now, job = time.monotonic(), self.job
        index, count = self._part if job.stage in self._weights else (0, 1)
        self._fractions[job.stage] = fraction = min(1.0, (index + min(1.0, max(0.0, fraction))) / count)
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
        """A warning that the job has given before, about other lines, gains these lines."""
        lines: dict[Notice, tuple[int, ...]] = {}
        for notice in (*self.job.warnings, *(self.order.about(self.job.language, one) for one in notices)):
            bare = replace(notice, segment_ids=())
            lines[bare] = tuple(dict.fromkeys((*lines.get(bare, ()), *notice.segment_ids)))[:LISTED_IDS]
        if notices:
            self.update(warnings=tuple(replace(bare, segment_ids=ids) for bare, ids in lines.items()))

    def narrow(self, **remaining: Any) -> None:
        """Strike finished work from the order. Call it in the transaction that saves the work."""
        self.update(order=replace(self.order, **remaining))

    def update(self, *, save: bool = True, **values: Any) -> None:
        if save:
            self._saved = time.monotonic()
        self._update(self, save, values)

    def lap(self) -> dict[str, Any]:
        """The job's `stage_seconds`, with the time since the last lap counted."""
        seconds, now = dict(self.job.stage_seconds), time.monotonic()
        seconds[self.job.stage] = seconds.get(self.job.stage, 0.0) + now - self._entered
        self._entered = now
        return {"stage_seconds": seconds}
