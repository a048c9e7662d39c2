"""Values that were parsed from the database's rows, kept in memory.

The cache follows the database's own rules. What a transaction changes is seen by that transaction at once, by other
threads when it commits, and by nobody if it is rolled back.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from core.store.database import Database

V = TypeVar("V")


class RowCache(Generic[V]):
    def __init__(self, database: Database, capacity: int) -> None:
        self._database = database
        self._capacity = capacity
        self._committed: OrderedDict[str, V] = OrderedDict()
        self._uncommitted: dict[str, V | None] = {}
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], V]) -> V:
        with self._database.reading():  # Nothing can be committed between loading a value and keeping it.
            if self._database.is_writing and key in self._uncommitted:
                self._uncommitted[key] = value = self._uncommitted[key] or load()
            else:
                self._keep(key, value := self._committed.get(key) or load())
            return value

    def change(self, key: str, value: V | None) -> None:
        """Call it in every transaction that writes the key's rows. With None, the value is loaded again if needed."""
        if not self._uncommitted:
            self._database.after_commit(self._commit, first=True)
            self._database.after_rollback(self._uncommitted.clear, first=True)
        self._uncommitted[key] = value

    def _commit(self) -> None:
        for key, value in self._uncommitted.items():
            self._keep(key, value)
        self._uncommitted.clear()

    def _keep(self, key: str, value: V | None) -> None:
        with self._lock:
            if value is None:
                self._committed.pop(key, None)
                return
            self._committed[key] = value
            self._committed.move_to_end(key)
            if len(self._committed) > self._capacity:
                self._committed.popitem(last=False)
