"""Fitting: the lines that were just voiced, and any that nobody has timed, are put in step. A person's timing stays."""

from collections.abc import Collection
from dataclasses import dataclass

from core.access.leases import Leases
from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step
from core.dubbing.stages.translate import outdated_notice
from core.jobs.run import Run
from core.messages import tr
from core.model.change import Change
from core.model.fitting import fit
from core.model.history import JOB
from core.model.job import Order
from core.model.project import Project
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
        held = self.leases.segment_ids(project)
        change = self._fitted(project, voiced, held)  # This is slow for a long video, so edits go on meanwhile.
        with self.database.transaction():
            now = self.projects.get(project.id)
            if project.language not in now.dubs:
                return
            now = now.in_language(project.language)
            if (now.revision, self.leases.segment_ids(now)) != (project.revision, held):
                change = self._fitted(now, voiced, self.leases.segment_ids(now))
            self.history.commit(now, change, JOB, tr("Fit the voices"))

    def _fitted(self, project: Project, voiced: Collection[int], held: Collection[int]) -> Change:
        # A line that is slowed has been fitted before, though its window may not have changed.
        ids = {one.id for one in project.segments if one.id in voiced or (one.untimed and one.slowest == 1)}
        return fit(project, ids - set(held), self.recordings.of(project).recording)
