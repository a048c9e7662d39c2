"""Fitting: the lines that were just voiced, and any that nobody has timed, are put in step. A person's timing stays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from core.access.leases import Leases
from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step
from core.dubbing.stages.translate import outdated_notice
from core.errors import Notice
from core.jobs.run import Run
from core.messages import tr
from core.model.change import Change, combined, with_rows
from core.model.fitting import fit
from core.model.history import JOB
from core.model.job import Order
from core.model.project import Project
from core.model.segment import DubRow
from core.model.windows import blank_rows
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects
from core.store.recordings import Recordings


@dataclass(frozen=True, slots=True)
class Fit(Stage):
    fulfils = ("fit",)

    database: Database
    projects: Projects
    history: History
    recordings: Recordings
    leases: Leases

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        """As a Dub's last step in a language, it also warns of the lines that are still outdated."""
        return Step(project, warnings=tuple(filter(None, [outdated_notice(project, order)]))) if order.fit else None

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        project, voiced = step.project, handover.voiced.get(step.project.language, set())
        held, early = self.leases.segment_ids(project), handover.fitted.get(project.language, {})
        # This is slow for a long video, so edits go on meanwhile.
        change = self._fitted(project, voiced, held, early)
        with self.database.transaction():
            now = self.projects.get(project.id)
            if project.language not in now.dubs:
                return
            now = now.in_language(project.language)
            if (now.revision, self.leases.segment_ids(now)) != (project.revision, held):
                change = self._fitted(now, voiced, self.leases.segment_ids(now), early)
            self.history.commit(now, change, JOB, tr("Fit the voices"))

    def in_draft(self, run: Run, step: Step) -> tuple[Change, tuple[Notice, ...]]:
        return self._fitted(step.project, (), (), {}), ()

    def _fitted(
        self, project: Project, voiced: Collection[int], held: Collection[int], early: Mapping[int, DubRow]
    ) -> Change:
        """The `early` rows are fitted afresh, so that the result doesn't depend on where their portions were cut."""
        reset = _unfitted(project, {key: row for key, row in early.items() if key not in held})
        blank = reset.apply(project).in_language(project.language)
        # A line that is slowed has been fitted before, though its window may not have changed.
        ids = {one.id for one in blank.segments if one.id in voiced or (one.untimed and one.slowest == 1)}
        return combined(project, [reset, fit(blank, ids - set(held), self.recordings.of(project).recording)])


def _unfitted(project: Project, fitted: Mapping[int, DubRow]) -> Change:
    """Give these rows the time in which they were spoken, if nobody has timed them since and that time is free."""
    rows = project.dubs[project.language].rows

    def is_as_fitted(row: DubRow) -> bool:
        then = fitted.get(row.id)
        return bool(then and (then.start_ms, then.end_ms) == (row.start_ms, row.end_ms) and not row.approved)

    lines = [project.transcript[row.id] for row in rows.ordered if is_as_fitted(row)]
    wanted = {one.id: one for one in blank_rows(lines, project.settings.source.duration_ms)}
    # A row that keeps its window may in turn be in the way of the next.
    while blocked := [
        key
        for key, one in wanted.items()
        if any(met.id not in wanted for met in rows.between(one.start_ms, one.end_ms))
    ]:
        for key in blocked:
            del wanted[key]
    segments = (one for one in project.segments if one.id in wanted)
    return with_rows(
        project,
        (one._replace(start_ms=wanted[one.id].start_ms, end_ms=wanted[one.id].end_ms, slowest=1.0) for one in segments),
    )
