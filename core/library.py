"""A library: the projects, recordings, grants and jobs in one folder, and the bus that changes them.

This module puts the parts together, and nothing else in the core imports it. One process owns a library at a time.
Front ends send commands and subscribe to events; the other attributes are for commands.
"""

import shutil
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from core.access.access_requests import AccessRequests
from core.access.grants import Grants
from core.access.leases import Leases
from core.access.outputs import Outputs
from core.commands.bus import Bus
from core.commands.parts import LibraryParts
from core.commands.upkeep import tidy
from core.dubbing.service import Dubbing
from core.engines.engine import Engines
from core.engines.models.failures import FailedDownloads
from core.engines.models.folder import ModelFolder
from core.engines.providers.service import Providers
from core.errors import Code, DubroomError
from core.events import Events
from core.files import write_error
from core.home import models_folder
from core.jobs.queue import JobQueue
from core.jobs.worker import Worker
from core.messages import tr
from core.model.job import BRIEF_VOICING, MODELS
from core.settings import SettingsFile
from core.store.database import Database
from core.store.dub_states import DubStates
from core.store.history import History
from core.store.leftovers import Leftovers
from core.store.projects import Projects
from core.store.recent_changes import RecentChanges
from core.store.recordings import Recordings
from core.store.requests import Requests
from core.store.results import CommandLineAnswers, Results
from core.store.series import SeriesStore


class Library(LibraryParts):
    def __init__(
        self,
        folder: Path,
        *,
        beside: Path | None = None,
        worker: Worker | None = None,
        failed_downloads: FailedDownloads | None = None,
    ) -> None:
        """A command line's private library stands `beside` the user's own, whose settings it reads.

        It may also read keys from the environment. It borrows a `worker` and `failed_downloads` that outlive it, so
        that a model can load before the library opens, and a batch of videos tries each download once.
        """
        self.folder = folder
        with ExitStack() as opened:
            opened.enter_context(_lock(folder))
            self.events = Events()
            self.recent_changes = RecentChanges(self.events)
            self.connections = {}
            self.settings = SettingsFile(beside or folder)
            self.models = ModelFolder(models_folder())
            self.providers = Providers(self.settings, beside is not None, (beside or folder) / "providers")
            self.engines = Engines(self.models, self.providers)
            self.database = opened.enter_context(closing(Database(folder / "library.sqlite")))
            # The upgrade from library 0001 has moved these answers into the database.
            shutil.rmtree(folder / "providers" / "unclaimed", ignore_errors=True)
            self.projects = Projects(self.database, self.events)
            self.recordings = Recordings(folder / "projects", self.engines)
            self.history = History(self.database, self.projects, self.recordings)
            self.series = SeriesStore(self.database, self.events)
            self.dub_states = DubStates(self.database, self.projects, self.recordings)
            self.requests = Requests(self.database)
            self.results = Results(self.database)
            self.answers = self.results.of
            if beside:
                lasting = opened.enter_context(closing(CommandLineAnswers(beside)))
                self.answers = lambda project_id: lasting
            self.leftovers = Leftovers(folder, self.database, self.projects, self.recordings)
            self.grants = Grants(self.database, self.events, self.settings, folder)
            self.outputs = Outputs(self.database, self.grants, self.projects)
            self.access_requests = AccessRequests(self.events)
            self.leases = Leases()
            workers = {
                MODELS: worker or opened.enter_context(closing(Worker())),
                BRIEF_VOICING: opened.enter_context(closing(Worker())),
            }
            self.jobs = JobQueue(self.database, self.events, workers)
            self.dubbing = Dubbing(vars(self), failed_downloads, has_editor=beside is None)
            self.bus = opened.enter_context(closing(Bus(self)))
            opened.callback(self.jobs.close)
            with suppress(DubroomError):  # With the disk full, the library must still open for deleting projects.
                self.outputs.remove_leftovers()
                self.jobs.recover(self.dubbing.salvage)
            # The folders are listed now, before an import can make a folder whose project is yet to be saved.
            sweeper = threading.Thread(target=tidy, args=(self, self.leftovers.abandoned_folders()), name="sweep")
            sweeper.start()
            opened.callback(sweeper.join)
            self._opened = opened.pop_all()

    def close(self) -> None:
        """Jobs that are still running or waiting end as `interrupted`."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def _lock(folder: Path) -> ExitStack:
    held = ExitStack()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        held.enter_context(FileLock(folder / "library.lock", blocking=False, thread_local=False))
    except Timeout:
        message = tr("Another Dubroom is using this library. Switch to it, or wait until it finishes.")
        raise DubroomError(Code.LIBRARY_IN_USE, message) from None
    except OSError as error:
        raise write_error(error, folder) from error
    return held
