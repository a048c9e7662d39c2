"""Makes one output, in a private library under `runs/`.

The library is named by the source and the options, and kept until the run succeeds, for two weeks at most. So a run
never waits for the editor or leaves it a grant, and the same command takes up an interrupted run where it stopped.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from app.cli import finished
from app.cli.outputs import Output, stamp
from app.cli.report import Report, report_of
from app.cli.terminal import ProgressBars, agrees
from core.commands.access import GrantPath
from core.commands.dubs.continuing import ContinueJob
from core.commands.dubs.starting import StartDub
from core.dubbing.destinations import final_path
from core.errors import Code, DubroomError, invalid
from core.home import library_folder
from core.jobs.worker import Worker
from core.library import Library
from core.messages import tr
from core.model.history import PERSON
from core.model.job import Job, stage_title
from core.model.project import Source

_KEPT_SECONDS = 14 * 86_400


def make(output: Output, worker: Worker) -> Report:
    recipe = output.recipe()
    folder = _runs_folder() / recipe
    worth_keeping = folder.exists()
    try:
        with _private_library(folder, worker) as library:
            os.utime(folder)  # pruning counts from the last attempt
            path = _final_path(library, output)
            _check_project_file(library, output, path)
            job = _job_that_wrote(library, path) or _start(library, output)
            worth_keeping = True
            try:
                job = _follow(library, job)
                report = _record(library, job, output, recipe)
            except KeyboardInterrupt:
                # The job may have put its file in place just now, and the next run must know that file for its own.
                library.jobs.close()
                if last := _job_that_wrote(library, path):
                    _record(library, last, output, recipe)
                raise
            _save_project(library, job, output, path)
            worth_keeping = False
            return report
    except DubroomError as error:
        worth_keeping = (worth_keeping and error.code is not Code.NO_SPEECH) or error.code is Code.LIBRARY_IN_USE
        raise
    finally:
        if not worth_keeping:
            shutil.rmtree(folder, ignore_errors=True)


def prune_runs(worker: Worker) -> None:
    """Delete the runs that nobody has taken up for two weeks."""
    for folder in _runs_folder().glob("*/"):
        with suppress(DubroomError, OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                # Opening refuses a run that is in use, and deletes the part file of one that was killed.
                _private_library(folder, worker).close()
                shutil.rmtree(folder)


def _runs_folder() -> Path:
    return library_folder() / "runs"


def _private_library(folder: Path, worker: Worker) -> Library:
    try:
        return Library(folder, beside=library_folder(), worker=worker)
    except DubroomError as error:
        if error.code not in (Code.LIBRARY_DAMAGED, Code.LIBRARY_TOO_NEW):
            raise
    shutil.rmtree(folder)  # it held only a run that can be made again
    return Library(folder, beside=library_folder(), worker=worker)


def _final_path(library: Library, output: Output) -> Path | None:
    """With its links resolved, and the extension that the export will give it."""
    source = Source(os.path.realpath(output.video), 0, output.has_picture)
    return final_path(library, source, str(output.path), PERSON) if output.path else None


def _check_project_file(library: Library, output: Output, final: Path | None) -> None:
    if not output.project_file:
        return
    # Neither file need exist yet, so names are compared, and without case, which many file systems ignore.
    taken = {os.path.realpath(path).casefold() for path in (output.path, final) if path}
    if os.path.realpath(output.project_file).casefold() in taken:
        raise invalid("output", tr("--save-project names the same file as the dub. Give the project another name."))
    library.outputs.check(output.project_file, PERSON, output.overwrite, output.inputs)


def _record(library: Library, job: Job, output: Output, recipe: str) -> Report:
    report = report_of(library, job, output)
    if job.result:
        finished.remember(Path(job.result["path"]), output.video, recipe, report)
    return report


def _save_project(library: Library, job: Job, output: Output, final: Path | None) -> None:
    if output.project_file:
        from core.commands.projects.files import SaveProjectFile  # deferred: few runs need it

        library.outputs.check(output.project_file, PERSON, output.overwrite, [*output.inputs, *filter(None, [final])])
        path = str(output.project_file)
        library.bus.call(SaveProjectFile(project_id=job.project_id or "", path=path, overwrite=output.overwrite))


def _job_that_wrote(library: Library, path: Path | None) -> Job | None:
    """The last job, if it wrote `path`. A run may be stopped between the end of its job and its own end."""
    job = next(iter(library.jobs.recent(limit=1)), None)
    written = stamp(path) if path else None
    if job and job.result and written and (job.result["path"], job.result["sizeBytes"]) == (str(path), written[0]):
        return job
    return None


def _start(library: Library, output: Output) -> Job:
    bus = library.bus
    for path in output.inputs:
        bus.call(GrantPath(path=str(path)))
    destination = {"outputPath": output.path and str(output.path), "overwrite": output.overwrite}
    earlier = next((job for job in library.jobs.recent(limit=1) if job.can_continue), None)
    command = (
        bus.parse(ContinueJob, {"jobId": earlier.id} | destination)
        if earlier
        else bus.parse(StartDub, output.choices | destination)
    )
    while True:
        try:
            return library.jobs.get(bus.call(command).data.job_id)
        except DubroomError as error:
            if error.code is not Code.EXTERNAL_AI_CONSENT_REQUIRED:
                raise
            from core.commands.providers import GiveConsent  # deferred: few runs need it

            if not agrees(library.providers.consent_text(error.details["provider"])):
                raise
            bus.call(GiveConsent(provider=error.details["provider"]))


def _follow(library: Library, job: Job) -> Job:
    """Show a job until it ends, and raise its error if it fails."""
    bars = ProgressBars()

    def show(job: Job) -> None:
        if job.stage != "waiting":
            bars.show(f"{stage_title(job.stage)} {job.detail}".strip(), job.stage_progress)

    try:
        job = library.jobs.wait(job.id, float("inf"), watch=show)
    finally:
        bars.close()
    if job.error:
        raise DubroomError(job.error.code, job.error.message)
    return job
