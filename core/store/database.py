"""The library's one SQLite connection.

Transactions run one at a time and nest, and a commit is on disk when it returns. What `after_commit` defers happens in
commit order, and only if the outermost transaction succeeds.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError
from sqlalchemy.pool import StaticPool

from core.errors import Code, DubroomError
from core.files import PARTIAL_SUFFIX, rename, write_error
from core.messages import tr
from core.store import schema


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._committed: list[Callable[[], object]] = []
        self._rolled_back: list[Callable[[], object]] = []
        url = URL.create("sqlite", database=str(path))
        # The driver's own transaction handling leaves out reads and table changes, so BEGIN is sent here instead.
        options = {"check_same_thread": False, "isolation_level": None}
        self._engine = create_engine(url, poolclass=StaticPool, connect_args=options, hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        try:
            with self._explained():
                self._connection = self._engine.connect()
            self._bring_up_to_date()
        except BaseException:
            self._engine.dispose()
            raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._lock:
            if self._connection.in_transaction():
                yield self._connection
                return
            self._committed, self._rolled_back = [], []
            try:
                with self._explained(), self._connection.begin():
                    yield self._connection
            except BaseException:
                for callback in self._rolled_back:
                    callback()
                raise
            for callback in self._committed:
                callback()

    def after_commit(self, callback: Callable[[], object]) -> None:
        self._committed.append(callback)

    def after_rollback(self, callback: Callable[[], object]) -> None:
        self._rolled_back.append(callback)

    def compact(self) -> None:
        """Leave nothing of deleted rows in the files. Call it outside a transaction.

        `secure_delete` zeroes a row, but not the copies that moving it between pages has left, nor those in the
        write-ahead log. If the disk has no room to rebuild the file, the log is still emptied.
        """
        with self._lock:
            for statement in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
                with suppress(sqlite3.OperationalError), closing(self._connection.connection.cursor()) as driver:
                    driver.execute(statement)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            self._engine.dispose()

    def _bring_up_to_date(self) -> None:
        with self.transaction() as connection:
            if not inspect(connection).has_table("alembic_version"):
                # Alembic's own recipe for a new database, without the time that importing Alembic takes.
                schema.metadata.create_all(connection, checkfirst=False)
                connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"))
                connection.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": schema.VERSION})
            version: str = connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
        if version > schema.VERSION:
            message = tr("A newer Dubroom wrote this library. Update Dubroom to open it. Nothing was changed.")
            raise DubroomError(Code.LIBRARY_TOO_NEW, message)
        if version < schema.VERSION:
            from core.store.migrations import upgrade  # deferred: Alembic is slow to import, and rarely needed

            self._back_up(version)
            # Alembic alters a SQLite table by dropping and rebuilding it, which would cascade to its children.
            driver = self._connection.connection.cursor()
            driver.execute("PRAGMA foreign_keys = OFF")
            with self.transaction() as connection:
                upgrade(connection)
            driver.execute("PRAGMA foreign_keys = ON")

    def _back_up(self, version: str) -> None:
        """The unfinished copy always has one name, so that the next attempt replaces what a kill has left."""
        backup, partial = (self._path.with_suffix(f".{version}{suffix}") for suffix in (".backup", PARTIAL_SUFFIX))
        partial.unlink(missing_ok=True)
        try:
            with self._explained(), closing(self._connection.connection.cursor()) as driver:
                driver.execute("VACUUM INTO ?", (str(partial),))
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            rename(partial, backup)
        except OSError as error:
            raise write_error(error, backup) from error
        finally:
            partial.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, sqlite3.DatabaseError) as error:
            code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                message = tr("The change was not saved: the disk is full or failing. Free some space and try again.")
                raise DubroomError(Code.DISK_FULL, message) from error
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                message = tr(
                    "The library's database is damaged. Restore {name} from a backup, or move it away to start afresh.",
                    name=self._path.name,
                )
                raise DubroomError(Code.LIBRARY_DAMAGED, message) from error
            raise


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
