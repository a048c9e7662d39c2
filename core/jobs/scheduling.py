"""Which of the queue's jobs may start.

A job names the resources that it needs. It starts once they are free and no job ahead of it is waiting for them, so
jobs that share a resource run in order, and jobs that share none run side by side.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from core.jobs.run import Run
from core.model.job import ENCODING

Task = Callable[[Run], dict[str, Any] | None]
"""A task runs on a thread of its own, and returns the job's result as JSON."""

_CAPACITIES = {ENCODING: 8}
"""Any other resource serves one job at a time."""


@dataclass(slots=True, eq=False)
class Entry:
    run: Run
    task: Task
    resources: frozenset[str]
    brief: bool
    started: bool = False

    @property
    def processes(self) -> bool:
        """Whether it transcribes, translates or voices. Only such a job is held by a pause, or makes Dubroom busy."""
        return not self.brief and self.run.order.processes


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """The running jobs, and then the waiting ones from the next to the last."""
    return sorted(entries, key=lambda entry: (not entry.started, entry.run.job.rank))


def startable(entries: Iterable[Entry], paused: bool) -> list[Entry]:
    taken: Counter[str] = Counter()
    starting = []
    for entry in in_order(entries):
        is_free = all(taken[name] < _CAPACITIES.get(name, 1) for name in entry.resources)
        may_start = not entry.started and is_free and not (paused and entry.processes)
        if may_start:
            starting.append(entry)
        # A job that waits keeps later ones from overtaking it, but not from a resource that serves several.
        taken.update(name for name in entry.resources if entry.started or may_start or name not in _CAPACITIES)
    return starting
