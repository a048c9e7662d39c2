"""Engines' results, saved as they arrive, under a key that names their job or their input."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select

from core.store import schema
from core.store.database import Database

V = TypeVar("V")
_results = schema.results.c


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, adapter: TypeAdapter[V], values: Iterable[tuple[str, V]]) -> None:
        if rows := [{"key": key, "value": adapter.dump_json(value).decode()} for key, value in values]:
            with self._database.transaction() as connection:
                connection.execute(insert(schema.results), rows)

    def get(self, adapter: TypeAdapter[V], key: str) -> list[V]:
        """In order of arrival."""
        with self._database.transaction() as connection:
            values = connection.scalars(select(_results.value).where(_results.key == key).order_by(_results.id)).all()
        return [adapter.validate_json(value) for value in values]

    def clear(self, key: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(schema.results).where(_results.key == key))
