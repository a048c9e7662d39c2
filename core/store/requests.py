"""Request keys, which let a caller that lost a reply ask again without the work being done twice."""

from sqlalchemy import insert, select

from core.errors import Code, DubroomError
from core.messages import tr
from core.store import schema
from core.store.database import Database

_requests = schema.requests.c


class Requests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, key: str, inputs: str) -> str | None:
        """The reply saved under this key. Refuses the key if it came with other inputs."""
        with self._database.transaction() as connection:
            row = connection.execute(select(schema.requests).where(_requests.key == key)).first()
        if row is None:
            return None
        if row.fingerprint != inputs:
            message = tr("This requestKey was already used with other input. Use a new key for a new request.")
            raise DubroomError(Code.REQUEST_CONFLICT, message, field="requestKey")
        return str(row.reply)

    def knows(self, inputs: str) -> bool:
        with self._database.transaction() as connection:
            return connection.scalar(select(_requests.key).where(_requests.fingerprint == inputs).limit(1)) is not None

    def save(self, key: str, inputs: str, reply: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(insert(schema.requests), {"key": key, "fingerprint": inputs, "reply": reply})
