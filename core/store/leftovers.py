"""What the library holds that belongs to no project, and so is not deleted with one."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from core.store.database import Database
from core.store.jobs import JobRows
from core.store.projects import Projects
from core.store.recordings import Recordings, is_disposable, is_precious
from core.store.results import Results, command_line_database_path, open_command_line_database


@dataclass(frozen=True, slots=True)
class LeftoverSizes:
    """The size of each kind of leftover, in bytes."""

    results: int
    """The video tools' results and transcripts, and providers' answers that no project claimed."""
    command_line: int
    """The command line's unfinished runs, its records of finished files, and the answers that it paid for."""
    recordings: int
    """Paid recordings and own takes whose project is gone."""

    @property
    def total(self) -> int:
        return self.results + self.command_line + self.recordings


class Leftovers:
    def __init__(self, folder: Path, database: Database, projects: Projects, recordings: Recordings) -> None:
        self._folder = folder
        self._database = database
        self._projects = projects
        self._recordings = recordings

    def sizes(self) -> LeftoverSizes:
        with self._command_line_results() as paid:
            command_line = paid.unowned_bytes() if paid else 0
        return LeftoverSizes(
            Results(self._database).unowned_bytes() + JobRows(self._database).unowned_bytes(),
            command_line + _size(self._folder / "runs") + _size(self._folder / "finished"),
            sum(map(_size, self._kept_strays())),
        )

    def clear(self) -> None:
        """Delete every leftover. A command-line run that is under way keeps its folder."""
        self.clear_results()
        self._database.compact()
        with self._command_line_results() as paid:
            if paid:
                paid.clear_unowned()
                paid.compact()
        for folder in (self._folder / "finished", *self._kept_strays()):
            shutil.rmtree(folder, ignore_errors=True)
        for run in (self._folder / "runs").glob("*/"):
            with suppress(Timeout, OSError):
                with FileLock(run / "library.lock", blocking=False):
                    pass
                shutil.rmtree(run)

    def clear_results(self, source_path: str | None = None) -> None:
        """Delete the results and jobs that have no project: all of them, or those that hold one file's words."""
        with self._database.transaction():
            Results(self._database).clear_unowned(source_path)
            JobRows(self._database).clear_unowned(source_path)
            self._database.note_erasure()

    def abandoned_folders(self) -> list[Path]:
        """The recordings that can go as the library opens.

        Paid ones and own takes wait for a person to clear them, as restoring the database may bring their project back.
        """
        strays = self._without_project(self._recordings.folders())
        return [one for one in strays if is_disposable(one) or not any(map(is_precious, one.glob("recordings/*")))]

    def _kept_strays(self) -> list[Path]:
        """The folders that have no project, apart from those of an import or a deletion that is under way."""
        # An import saves its project before it takes the folder's mark away, so the marks must be read first.
        return self._without_project([one for one in self._recordings.folders() if not is_disposable(one)])

    def _without_project(self, folders: list[Path]) -> list[Path]:
        project_ids = self._projects.ids()
        return [folder for folder in folders if folder.name not in project_ids]

    @contextmanager
    def _command_line_results(self) -> Iterator[Results | None]:
        if not command_line_database_path(self._folder).exists():
            yield None
            return
        with closing(open_command_line_database(self._folder)) as database:
            yield Results(database)


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # A run may be deleting its own files.
            total += path.stat().st_size if path.is_file() else 0
    return total
