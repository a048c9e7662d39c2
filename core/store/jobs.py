"""The stored jobs, each as one row of JSON."""

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, insert, select

from core.model.job import ACTIVE_STATES, Job
from core.store import schema
from core.store.database import Database

_JOB = TypeAdapter(Job)
_jobs = schema.jobs.c
_IS_UNOWNED = _jobs.project_id.is_(None) & _jobs.state.not_in(ACTIVE_STATES)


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

    def interrupted(self) -> list[Job]:
        return self._select([_jobs.state == "interrupted"])

    def unowned_bytes(self) -> int:
        """The size of the ended jobs that have no project, whose results may hold a file's transcript."""
        with self._database.reading() as connection:
            return int(connection.scalar(select(func.total(func.length(_jobs.value))).where(_IS_UNOWNED)) or 0)

    def clear_unowned(self, source_path: str | None = None) -> None:
        """Delete the ended jobs that have no project: all of them, or those that worked on one file."""
        of_file = [] if source_path is None else [func.json_extract(_jobs.value, "$.source_path") == source_path]
        with self._database.transaction() as connection:
            connection.execute(delete(schema.jobs).where(_IS_UNOWNED, *of_file))

    def recent(self, project_id: str | None, limit: int) -> list[Job]:
        return self._select([_jobs.project_id == project_id] if project_id else [], limit)

    def _select(self, conditions: list[ColumnElement[bool]], limit: int | None = None) -> list[Job]:
        query = select(_jobs.value).where(*conditions).order_by(_jobs.created_at.desc()).limit(limit)
        with self._database.reading() as connection:
            return [_JOB.validate_json(value) for value in connection.scalars(query).all()]
