"""Every line's times and speaker as arrays, from which a timeline that is zoomed far out draws its strips."""

from collections.abc import Collection, Iterable
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from app.workspace.document import Document
from core.model.project import Project


class Overview:
    """The arrays are in the order of the lines. `refresh` makes them again only if the project has changed."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._project: Project | None = None
        self._has_problem: NDArray[np.bool_] | None = None
        document.states_changed.connect(self._forget_problems)

    def refresh(self) -> None:
        if (project := self._document.shown) is self._project:
            return
        rows = project.dubs[project.language].rows.ordered
        lines = [project.transcript[row.id] for row in rows]
        self._project, self._has_problem = project, None
        (self._ids,), (self.speaker_ids,) = _columns(rows, "id").T, _columns(lines, "speaker_id").T
        self.windows_ms = _columns(rows, "start_ms", "end_ms")
        self.spoken_ms = _columns(lines, "spoken_start_ms", "spoken_end_ms")

    @property
    def has_problem(self) -> NDArray[np.bool_]:
        if self._has_problem is None:
            self._has_problem = self.is_among([key for key, state in self._document.states.items() if state.problems])
        return self._has_problem

    def is_among(self, ids: Collection[int]) -> NDArray[np.bool_]:
        return np.isin(self._ids, np.fromiter(ids, float, len(ids)))

    def _forget_problems(self) -> None:
        self._has_problem = None


def _columns(rows: Iterable[object], *fields: str) -> NDArray[np.float64]:
    return np.column_stack([np.fromiter(map(attrgetter(name), rows), float) for name in fields])
