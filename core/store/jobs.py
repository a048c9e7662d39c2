"""Jobs as rows."""

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, insert, select

from core.model.job import ACTIVE_STATES, Job
from core.store import schema
from core.store.database import Database

_JOB = TypeAdapter(Job)
_jobs = schema.jobs.c


class JobRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, job: Job) -> None:
        row = {"id": job.id, "project_id": job.project_id, "state": job.state, "created_at": job.created_at}
        with self._database.transaction() as connection:
            value = _JOB.dump_json(job).decode()
            connection.execute(insert(schema.jobs).prefix_with("OR REPLACE"), {**row, "value": value})

    def get(self, job_id: str) -> Job | None:
        return next(iter(self._select([_jobs.id == job_id])), None)

    def unfinished(self) -> list[Job]:
        return self._select([_jobs.state.in_(ACTIVE_STATES)])

    def recent(self, project_id: str | None, limit: int) -> list[Job]:
        return self._select([_jobs.project_id == project_id] if project_id else [], limit)

    def _select(self, conditions: list[ColumnElement[bool]], limit: int | None = None) -> list[Job]:
        query = select(_jobs.value).where(*conditions).order_by(_jobs.created_at.desc()).limit(limit)
        with self._database.transaction() as connection:
            return [_JOB.validate_json(value) for value in connection.scalars(query).all()]
