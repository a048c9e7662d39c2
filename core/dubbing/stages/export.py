"""Exporting. It uses the recordings that exist, and never translates or voices."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.access.backgrounds import background_of
from core.access.grants import Grants
from core.access.outputs import Outputs
from core.access.sources import source_path
from core.dubbing.clips import cut_notices
from core.dubbing.destinations import holds_sound
from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step
from core.dubbing.stages.export_checks import allowance_notice, check_options, sound_notices
from core.dubbing.stages.export_writer import ExportWriter
from core.engines.in_worker import in_worker
from core.errors import Code, DubroomError, Notice
from core.jobs.run import Run
from core.jobs.worker import Worker
from core.logs import explained
from core.messages import tr
from core.model.caption_style import PRESETS
from core.model.job import BATCH_EXPORT, ENCODING, Destination, Order
from core.model.project import Project
from core.store.database import Database
from core.store.projects import Projects
from core.store.recordings import Recordings
from core.store.results import Results


@dataclass(frozen=True, slots=True)
class Export(Stage):
    reported_as = "exporting"
    share = 6
    per_language = False

    database: Database
    projects: Projects
    recordings: Recordings
    results: Results
    grants: Grants
    outputs: Outputs
    inventory: Callable[[], Inventory]

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.exports:
            return None
        for destination in order.exports:
            check_options(project, destination)
        dubs = any(map(holds_sound, order.exports))
        warnings = allowance_notice(project, inventory.allowance, order.require_full_dub) if dubs else ()
        warnings += tuple(one for each in order.exports for one in sound_notices(project, each, inventory))
        if not order.processes:  # Otherwise it is not yet known where the lines end, and the writer warns.
            clips = filter(holds_sound, order.exports)
            warnings += tuple(one for each in clips for one in cut_notices(project, each, inventory))
        resources = (ENCODING, BATCH_EXPORT) if order.in_batch else (ENCODING,)
        return Step(project, warnings=tuple(dict.fromkeys(warnings)), resources=resources)

    def check(self, step: Step, order: Order) -> None:
        if any(map(holds_sound, order.exports)):
            source_path(self.grants, step.project.settings.source)
            background_of(self.grants, step.project.settings)
        if order.processes and (burning := [one for one in order.exports if one.burn]):
            _check_fonts(step.project, burning)

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        """Each file is struck from the order once it is written. With several, the result lists them as `files`."""
        project = step.project
        destinations = [one for one in run.order.exports if handover.failures.keys().isdisjoint(one.languages)]
        files: list[dict[str, Any]] = list((run.job.result or {}).get("files", ()))
        results = self.results.of(project.id)
        writer = ExportWriter(run, project, self.recordings, self.grants, self.outputs, self.inventory(), results)
        for index, destination in enumerate(destinations):
            run.work_on("", index, len(destinations))
            try:
                written = writer.write(destination)
            except Exception as fault:
                if not files:
                    raise
                error, account = explained(fault), _account(files, run.order.exports)
                if error.code is Code.CANCELLED:
                    run.warn(Notice("partlyWritten", account))
                raise DubroomError(error.code, f"{error.message} {account}", **error.details) from fault
            files.append(written | {"languages": list(destination.languages)})
            is_one = len(files) == len(run.order.exports) == 1
            with self.database.transaction():
                run.update(result=written if is_one else written | {"files": list(files)})
                run.narrow(exports=tuple(one for one in run.order.exports if one != destination))
                if holds_sound(destination) and not destination.is_clip:
                    self.projects.mark_exported(project, destination.languages)
        if files and run.order.exports:  # A language failed before its files were reached.
            run.warn(Notice("partlyWritten", _account(files, run.order.exports)))


def _account(files: Sequence[dict[str, Any]], left: Sequence[Destination]) -> str:
    return tr(
        "Written: {written}. Not written: {left}.",
        written=", ".join(Path(one["path"]).name for one in files),
        left=", ".join(Path(one.path).name for one in left),
    )


def _check_fonts(project: Project, burning: Sequence[Destination]) -> None:
    """Refuse missing fonts before a dub is made and perhaps paid for. Only a worker may load Qt's fonts."""
    languages = {tag for one in burning if one.burn != "source" for tag in one.languages}
    languages |= {project.settings.source_language for one in burning if one.burn != "translated"}
    name = burning[0].caption_style
    style = PRESETS[name] if name else project.settings.caption_style
    with closing(Worker()) as worker:
        worker.call(
            threading.Event(), in_worker, "core.media.burning.fonts", "check_languages", sorted(languages), style
        )
