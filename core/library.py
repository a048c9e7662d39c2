"""A library: the projects, recordings, grants and jobs in one folder, and the bus that changes them.

One process owns a library at a time. Front ends send commands and subscribe to events; the other attributes are for
commands and jobs.
"""

import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from core.access.asking import AccessRequests
from core.access.grants import Grants
from core.access.leases import Leases
from core.access.outputs import Outputs
from core.commands.bus import Bus
from core.engines.folder import ModelFolder
from core.engines.providers.service import Providers
from core.errors import Code, DubroomError
from core.events import Events
from core.files import write_error
from core.home import models_folder
from core.jobs.jobs import Jobs
from core.jobs.quick import QuickVoices
from core.jobs.worker import Worker
from core.messages import tr
from core.settings import SettingsFile
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects
from core.store.recordings import Recordings
from core.store.requests import Requests
from core.store.results import Results


class Library:
    def __init__(self, folder: Path, *, beside: Path | None = None, worker: Worker | None = None) -> None:
        """A command line's private library stands `beside` the user's own, whose settings it reads.

        It may also read keys from the environment, and borrow a `worker` that outlives it.
        """
        self.folder = folder
        with ExitStack() as opened:
            opened.enter_context(_lock(folder))
            self.events = Events()
            self.settings = SettingsFile(beside or folder)
            self.models = ModelFolder(models_folder())
            self.providers = Providers(self.settings, beside is not None, (beside or folder) / "providers")
            self.database = Database(folder / "library.sqlite")
            opened.callback(self.database.close)
            self.projects = Projects(self.database, self.events)
            self.history = History(self.database, self.projects)
            self.recordings = Recordings(folder / "projects", self.models.version)
            self.requests = Requests(self.database)
            self.results = Results(self.database)
            self.grants = Grants(self.database, self.events, self.settings, folder)
            self.outputs = Outputs(self.database, self.grants, self.projects)
            self.access_requests = AccessRequests(self.events)
            self.leases = Leases()
            self._worker = worker or opened.enter_context(closing(Worker()))
            self.quick_voices = QuickVoices(self)
            opened.callback(self.quick_voices.close)
            self.bus = Bus(self)
            opened.callback(self.bus.close)
            self.jobs = Jobs(self, self._worker)
            opened.callback(self.jobs.close)
            with suppress(DubroomError):  # with the disk full, the library must still open for deleting projects
                self.outputs.remove_leftovers()
                self.jobs.recover()
            sweeper = threading.Thread(target=self._sweep_recordings, name="sweep recordings")
            sweeper.start()
            opened.callback(sweeper.join)
            self._opened = opened.pop_all()

    def unload_models(self) -> None:
        """Windows won't delete or replace a model that an idle worker still has mapped."""
        for worker in (self._worker, self.quick_voices.worker):
            worker.close_if_idle()

    def close(self) -> None:
        """Jobs that are still running end as `interrupted`."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _sweep_recordings(self) -> None:
        for project_id in self.history.shortened():
            with suppress(DubroomError, OSError):
                with self.database.transaction():
                    project = self.projects.get(project_id)
                    ways = [self.history.steps(project_id, last_id) for last_id in (0, 2**62)]
                unused = self.recordings.unused(project, *ways)  # slow, so edits go on meanwhile
                with self.database.transaction():
                    idle = not any(job.project_id == project_id for job in self.jobs.active())
                    if idle and self.projects.get(project_id).revision == project.revision:
                        for path in unused:
                            path.unlink()
                        self.history.swept(project_id)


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
