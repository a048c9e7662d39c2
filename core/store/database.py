"""The library's SQLite database, with one connection that writes and one that reads.

Transactions run one at a time and nest, and a commit is on disk when it returns. What `after_commit` defers happens in
commit order, and only if the outermost transaction succeeds.

A read never waits for the work of a transaction, however slow that is. It sees the last commit, and waits only while
the next one is being written and announced. Slow work still belongs outside a transaction, because edits wait for it.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError
from sqlalchemy.pool import NullPool

from core.errors import Code, DubroomError
from core.files import PARTIAL_SUFFIX, rename, write_error
from core.messages import tr
from core.store import schema


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._write_lock, self._read_lock = threading.RLock(), threading.RLock()
        self._writing_thread: int | None = None
        self._reading_thread: int | None = None
        self._held = ExitStack()
        self._committed: list[Callable[[], object]] = []
        self._rolled_back: list[Callable[[], object]] = []
        url = URL.create("sqlite", database=str(path))
        # The driver's own transaction handling leaves out reads and table changes, so BEGIN is sent here instead.
        options = {"check_same_thread": False, "isolation_level": None}
        engine = create_engine(url, poolclass=NullPool, connect_args=options, hide_parameters=True)
        event.listen(engine, "connect", _configure)
        with ExitStack() as opened, self._explained():
            self._writer = opened.enter_context(engine.connect())
            event.listen(self._writer, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
            self._bring_up_to_date()
            self._reader = opened.enter_context(engine.connect())
            self._reader.connection.execute("PRAGMA query_only = ON")
            self._opened = opened.pop_all()

    @property
    def is_writing(self) -> bool:
        """Whether the calling thread is inside a transaction, or inside one of its callbacks."""
        return self._writing_thread == threading.get_ident()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A view that no commit changes while the block runs, so keep the block short.

        Inside a transaction, it is that transaction's own view.
        """
        if self.is_writing:
            with self.transaction() as connection:
                yield connection
        elif self._reading_thread == threading.get_ident():
            yield self._reader
        else:
            with self._read_lock, self._explained(), self._reader.begin():
                try:
                    self._reading_thread = threading.get_ident()
                    yield self._reader
                finally:
                    self._reading_thread = None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        if self._reading_thread == threading.get_ident():
            raise RuntimeError("A transaction inside a read could deadlock with another thread's commit.")
        with self._write_lock, ExitStack() as held:
            if self._writer.in_transaction():
                yield self._writer
                return
            held.callback(setattr, self, "_writing_thread", self._writing_thread)
            self._writing_thread, self._held = threading.get_ident(), held
            self._committed, self._rolled_back = [], []
            committed, rolled_back = self._committed, self._rolled_back
            try:
                with self._explained(), self._writer.begin():
                    yield self._writer
                    self.hold_reads()  # The rows, the caches and the events must all change at one moment.
            except BaseException:
                for callback in rolled_back:
                    callback()
                raise
            for callback in committed:
                callback()

    def hold_reads(self) -> None:
        """Make reads wait from now until this transaction has ended.

        Call it before changing a value in memory, if a thread that sees the value may expect to find the rows too.
        """
        self._held.enter_context(self._read_lock)

    def after_commit(self, callback: Callable[[], object], *, first: bool = False) -> None:
        """Reads wait for the callback, so it must be quick."""
        self._committed.insert(0 if first else len(self._committed), callback)

    def after_rollback(self, callback: Callable[[], object], *, first: bool = False) -> None:
        self._rolled_back.insert(0 if first else len(self._rolled_back), callback)

    def note_erasure(self) -> None:
        """Call it in a transaction that `compact` must follow. The note outlives a kill that comes between the two."""
        with self.transaction() as connection:
            connection.exec_driver_sql("PRAGMA user_version = 1")

    def needs_compacting(self) -> bool:
        with self.reading() as connection:
            return bool(connection.exec_driver_sql("PRAGMA user_version").scalar())

    def compact(self) -> None:
        """Leave nothing of deleted rows in the files. Call it outside a transaction. Reads go on meanwhile.

        `secure_delete` zeroes a row, but not the copies that moving it between pages has left, nor those in the
        write-ahead log. If the disk has no room to rebuild the file, the log is still emptied.
        """
        with self._write_lock, closing(self._writer.connection.cursor()) as driver:
            with suppress(sqlite3.OperationalError):
                driver.execute("VACUUM")
                driver.execute("PRAGMA user_version = 0")
            with suppress(sqlite3.OperationalError):
                driver.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._opened.close()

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
            driver = self._writer.connection.cursor()
            driver.execute("PRAGMA foreign_keys = OFF")
            with self.transaction() as connection:
                upgrade(connection)
            driver.execute("PRAGMA foreign_keys = ON")

    def _back_up(self, version: str) -> None:
        """The unfinished copy always has one name, so that the next attempt replaces what a kill has left."""
        backup, partial = (self._path.with_suffix(f".{version}{suffix}") for suffix in (".backup", PARTIAL_SUFFIX))
        partial.unlink(missing_ok=True)
        try:
            with self._explained(), closing(self._writer.connection.cursor()) as driver:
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
