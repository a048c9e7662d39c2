"""What a window has to know of a library before the first event arrives."""

from dataclasses import dataclass
from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.events import AccessRequested, QueueChanged
from core.model.job import Job
from core.settings import Settings


@dataclass(frozen=True, slots=True)
class LibraryStatus:
    settings: Settings
    active_jobs: tuple[Job, ...]
    queue: QueueChanged
    access_request: AccessRequested | None
    """An assistant's request for a file, if one is waiting for an answer."""
    folder: Path
    models_folder: Path


class ReadLibraryStatus(Command[LibraryStatus]):
    exclusive = False

    def run(self, context: Context) -> Reply[LibraryStatus]:
        library, jobs = context.library, context.library.jobs
        status = LibraryStatus(
            library.settings.read(),
            tuple(jobs.active()),
            QueueChanged(jobs.waiting(), jobs.paused),
            library.access_requests.pending,
            library.folder,
            library.models.root,
        )
        return Reply(status)
