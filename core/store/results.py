"""Engines' results, saved as they arrive under a key that names their input or their job.

A result belongs to one project and is deleted with it. Work that has no project, such as transcribing a file for an
assistant, leaves results with no owner, which Settings shows and clears.
"""

import threading
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select
from sqlalchemy.exc import IntegrityError

from core.store import schema
from core.store.database import Database

V = TypeVar("V")
_KEYS_AT_ONCE = 500
_LOCK_FILES = 1024
"""Lock files are never deleted, so there are only this many. Different work that shares one merely waits."""
_POLL_S = 0.1
_results = schema.results.c


class OwnedResults:
    """The results of one project or, with no `project_id`, of work on the file at `source_path`."""

    lasting = False

    def __init__(self, database: Database, project_id: str | None, source_path: str = "") -> None:
        self._database = database
        self._owner = {"project_id": project_id, "source_path": source_path}
        self._is_own: ColumnElement[bool] = _results.project_id.is_not_distinct_from(project_id) & (
            _results.source_path == source_path
        )

    def append(self, adapter: TypeAdapter[V], key: str, values: Iterable[V]) -> None:
        self._insert([(key, adapter.dump_json(value)) for value in values])

    def appended(self, adapter: TypeAdapter[V], key: str) -> list[V]:
        """This owner's values under the key, in order of arrival."""
        query = select(_results.value).where(_results.key == key, self._is_own).order_by(_results.id)
        with self._database.reading() as connection:
            values = connection.scalars(query).all()
        return [adapter.validate_json(value) for value in values]

    def clear(self, key: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(schema.results).where(_results.key == key, self._is_own))

    def find(self, keys: Collection[str]) -> dict[str, bytes]:
        """The newest answer under each key, whoever paid for it. This owner gets its own copy of each."""
        listed, found, borrowed = list(keys), dict[str, bytes](), dict[str, bool]()
        for start in range(0, len(listed), _KEYS_AT_ONCE):
            query = select(_results.key, _results.value, self._is_own).order_by(_results.id)
            with self._database.reading() as connection:
                rows = connection.execute(query.where(_results.key.in_(listed[start : start + _KEYS_AT_ONCE]))).all()
            found |= {key: value for key, value, _ in rows}
            borrowed |= {key: not is_own for key, _, is_own in rows}
        self.keep({key: value for key, value in found.items() if borrowed[key]})
        return found

    def keep(self, answers: Mapping[str, bytes]) -> None:
        """An answer that arrives after its project was deleted is dropped."""
        if answers:
            replaced = (_results.key == bindparam("replaced")) & (self._is_own | _results.project_id.is_(None))
            with suppress(IntegrityError), self._database.transaction() as connection:
                connection.execute(delete(schema.results).where(replaced), [{"replaced": key} for key in answers])
                self._insert(list(answers.items()))

    def forget(self, keys: Collection[str]) -> None:
        """Drop every owner's answers under these keys."""
        if keys:
            with self._database.transaction() as connection:
                query = delete(schema.results).where(_results.key == bindparam("gone"))
                connection.execute(query, [{"gone": key} for key in keys])

    def exclusively(self, work: object, stop: threading.Event) -> AbstractContextManager[object]:
        """No lock is needed: one process owns a library, and its queue lets one job at a time use a provider."""
        return nullcontext()

    def _insert(self, values: list[tuple[str, bytes]]) -> None:
        if rows := [{**self._owner, "key": key, "value": value} for key, value in values]:
            with self._database.transaction() as connection:
                connection.execute(insert(schema.results), rows)


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, project_id: str) -> OwnedResults:
        return OwnedResults(self._database, project_id)

    def of_file(self, source_path: str) -> OwnedResults:
        return OwnedResults(self._database, None, source_path)

    def unowned_bytes(self) -> int:
        query = select(func.total(func.length(_results.value))).where(_results.project_id.is_(None))
        with self._database.reading() as connection:
            return int(connection.scalar(query) or 0)

    def clear_unowned(self, source_path: str | None = None) -> None:
        """Delete the results that have no project: all of them, or those that came from one file."""
        of_file = [] if source_path is None else [_results.source_path == source_path]
        with self._database.transaction() as connection:
            connection.execute(delete(schema.results).where(_results.project_id.is_(None), *of_file))

    def compact(self) -> None:
        self._database.compact()


class CommandLineAnswers:
    """What the command line's runs have paid for. Their projects are temporary, so these answers outlive them.

    The database opens at first use, which spares a run that pays for nothing the time.
    """

    lasting = True

    def __init__(self, library: Path) -> None:
        self._library = library
        self._opening = threading.Lock()
        self._database: Database | None = None

    def find(self, keys: Collection[str]) -> dict[str, bytes]:
        return self._results().find(keys)

    def keep(self, answers: Mapping[str, bytes]) -> None:
        self._results().keep(answers)

    def forget(self, keys: Collection[str]) -> None:
        self._results().forget(keys)

    @contextmanager
    def exclusively(self, work: object, stop: threading.Event) -> Iterator[None]:
        """Lock this work against other processes. Two runs that start together would otherwise both pay for it."""
        name = f"{zlib.crc32(repr(work).encode()) % _LOCK_FILES}.lock"
        lock = FileLock(self._library / "command-line-locks" / name, thread_local=False)
        while not (lock.is_locked or stop.is_set()):
            with suppress(Timeout):
                lock.acquire(timeout=_POLL_S)
        try:
            yield
        finally:
            lock.release()

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _results(self) -> OwnedResults:
        with self._opening:
            self._database = self._database or open_command_line_database(self._library)
        return OwnedResults(self._database, None)


def open_command_line_database(library: Path) -> Database:
    """Unlike a library, several processes may have it open."""
    with FileLock(library / "command-line.lock"):
        return Database(command_line_database_path(library))


def command_line_database_path(library: Path) -> Path:
    return library / "command-line.sqlite"
