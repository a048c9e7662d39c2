"""The private libraries under `runs/`, one for each video that is being worked on.

A library is named by the source and the options, and kept until the run succeeds, for two weeks at most. So a run
never waits for the editor or leaves it a grant, and the same command takes up an interrupted run where it stopped.
"""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from app.cli.attempt import Attempt
from app.cli.outputs import Request
from app.cli.report import Outcomes
from app.cli.series import SharedSettings
from core.engines.models.failures import FailedDownloads
from core.errors import Code, DubroomError
from core.home import library_folder
from core.jobs.worker import Worker
from core.library import Library

_KEPT_SECONDS = 14 * 86_400
_HOPELESS = (Code.NO_SPEECH, Code.EXPORT_BLOCKED)
"""Continuing would only fail again, so the next run starts afresh."""


@dataclass(frozen=True, slots=True)
class Runs:
    """One command's runs, which try each download once."""

    worker: Worker
    shared: SharedSettings
    failed_downloads: FailedDownloads = field(default_factory=FailedDownloads)

    def make(self, request: Request, outcomes: Outcomes, save_project: bool) -> None:
        """Make the outputs that `outcomes` lacks, and add each to it. What stops them all is raised."""
        folder = _runs_folder() / request.recipe(request.languages)
        worth_keeping = folder.exists()
        try:
            with self._private_library(folder) as library, self.shared.series_in(library.bus):
                os.utime(folder)  # Pruning counts from the last attempt.
                attempt = Attempt(library.bus, request, outcomes, save_project)
                attempt.start()
                worth_keeping = True
                attempt.finish()
                worth_keeping = False
        except DubroomError as error:
            worth_keeping = (worth_keeping and error.code not in _HOPELESS) or error.code is Code.LIBRARY_IN_USE
            raise
        finally:
            # What the later stages leave behind in the worker would add 200 MB to the next video's recognition.
            self.worker.close_if_idle()
            if not worth_keeping:
                shutil.rmtree(folder, ignore_errors=True)

    def prune(self) -> None:
        """Delete the runs that nobody has taken up for two weeks."""
        for folder in _runs_folder().glob("*/"):
            with suppress(DubroomError, OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    # Opening refuses a run that is in use, and deletes the part file of one that was killed.
                    self._private_library(folder).close()
                    shutil.rmtree(folder)

    def _private_library(self, folder: Path) -> Library:
        def opened() -> Library:
            return Library(folder, beside=library_folder(), worker=self.worker, failed_downloads=self.failed_downloads)

        try:
            return opened()
        except DubroomError as error:
            if error.code not in (Code.LIBRARY_DAMAGED, Code.LIBRARY_TOO_NEW):
                raise
        shutil.rmtree(folder)  # It held only a run that can be made again.
        return opened()


def _runs_folder() -> Path:
    return library_folder() / "runs"
