"""Request keys: idempotency keys that let a caller that lost a reply ask again without the work being done twice."""

from sqlalchemy import insert, select, update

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
        with self._database.reading() as connection:
            row = connection.execute(select(schema.requests).where(_requests.key == key)).first()
        if row is None:
            return None
        if row.fingerprint != inputs:
            message = tr("This requestKey was already used with other input. Use a new key for a new request.")
            raise DubroomError(Code.REQUEST_CONFLICT, message, field="requestKey")
        if not row.reply:
            message = tr("This requestKey's project has been deleted. Use a new key for a new request.")
            raise DubroomError(Code.PROJECT_NOT_FOUND, message, field="requestKey")
        return str(row.reply)

    def knows(self, inputs: str) -> bool:
        with self._database.reading() as connection:
            return connection.scalar(select(_requests.key).where(_requests.fingerprint == inputs).limit(1)) is not None

    def save(self, key: str, inputs: str, reply: str, project_id: str) -> None:
        row = {"key": key, "fingerprint": inputs, "reply": reply, "project_id": project_id}
        with self._database.transaction() as connection:
            connection.execute(insert(schema.requests), row)

    def erase(self, project_id: str) -> None:
        """Empty a deleted project's replies. Their keys stay taken, so a late retry can't start paid work again."""
        with self._database.transaction() as connection:
            connection.execute(update(schema.requests).where(_requests.project_id == project_id), {"reply": ""})
