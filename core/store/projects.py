"""Projects on disk, with the last ones used in memory. Saving a change writes only the rows that it touches."""

import secrets
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, Table, bindparam, delete, insert, select, update

from core.errors import Code, DubroomError
from core.events import Events, ProjectChanged, ProjectListChanged
from core.messages import tr
from core.model.change import Change, Pairs
from core.model.history import Actor
from core.model.project import Project, ProjectId, ProjectSettings, Speaker
from core.model.segment import Segment, Segments
from core.store import schema
from core.store.database import Database

_IN_MEMORY = 8
_SETTINGS = TypeAdapter(ProjectSettings)
_SPEAKER = TypeAdapter(Speaker)
_SEGMENT = TypeAdapter(Segment)
_projects = schema.projects.c

V = TypeVar("V")


@dataclass(frozen=True, slots=True)
class ProjectCard:
    """What a list shows of a project, without loading its lines."""

    id: ProjectId
    revision: int
    settings: ProjectSettings
    segment_count: int
    archived: bool
    completed: bool
    """It has been exported."""
    created_at: float
    updated_at: float


def new_project_id() -> ProjectId:
    return ProjectId(secrets.token_hex(6))


class Projects:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._loaded: OrderedDict[str, Project] = OrderedDict()

    def get(self, project_id: str) -> Project:
        with self._database.transaction() as connection:
            project = self._loaded.get(project_id)
            if project is None:
                card = self.card(project_id)
                speakers = _read(connection, schema.speakers, project_id, _SPEAKER)
                segments = Segments(_read(connection, schema.segments, project_id, _SEGMENT))
                project = Project(card.id, card.revision, card.settings, {one.id: one for one in speakers}, segments)
            self._remember(project)
            return project

    def card(self, project_id: str) -> ProjectCard:
        with self._database.transaction() as connection:
            row = connection.execute(select(schema.projects).where(_projects.id == project_id)).first()
        if row is None:
            message = tr("There is no such project. It may have been deleted: list the projects again.")
            raise DubroomError(Code.PROJECT_NOT_FOUND, message, field="projectId")
        return _card(row)

    def cards(self) -> list[ProjectCard]:
        """The newest first."""
        with self._database.transaction() as connection:
            rows = connection.execute(select(schema.projects).order_by(_projects.created_at.desc())).all()
        return [_card(row) for row in rows]

    def source_paths(self) -> list[str]:
        with self._database.transaction() as connection:
            return list(connection.scalars(select(_projects.source_path).distinct()))

    def create(self, project: Project, *, archived: bool = False) -> None:
        marks = {"archived": archived, "completed": False, "needs_sweep": False, "created_at": time.time()}
        with self._database.transaction() as connection:
            connection.execute(insert(schema.projects), {"id": project.id, **marks, **_columns(project, True)})
            speakers: Pairs[int, Speaker] = {key: (None, speaker) for key, speaker in project.speakers.items()}
            _write(connection, schema.speakers, project.id, speakers, _SPEAKER)
            segments: Pairs[int, Segment] = {row.id: (None, row) for row in project.segments}
            _write(connection, schema.segments, project.id, segments, _SEGMENT)
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def save(self, project: Project, change: Change, actor: Actor) -> Project:
        """`project` must have been read in the same transaction. The history is the caller's business."""
        changed = change.apply(project)
        with self._database.transaction() as connection:
            columns = _columns(changed, change.settings is not None)
            connection.execute(update(schema.projects).where(_projects.id == project.id), columns)
            _write(connection, schema.speakers, project.id, change.speakers, _SPEAKER)
            _write(connection, schema.segments, project.id, change.segments, _SEGMENT)
            self._remember(changed)
            self._database.after_rollback(lambda: self._loaded.pop(project.id, None))
            self._database.after_commit(lambda: self._events.publish(ProjectChanged(changed, change, actor)))
        return changed

    def mark(self, project_id: str, **marks: bool) -> None:
        """Set `archived` or `completed`. Neither is an edit."""
        with self._database.transaction() as connection:
            connection.execute(update(schema.projects).where(_projects.id == self.card(project_id).id), marks)
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def delete(self, project_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(schema.projects).where(_projects.id == self.card(project_id).id))
            self._loaded.pop(project_id, None)
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def _remember(self, project: Project) -> None:
        self._loaded[project.id] = project
        self._loaded.move_to_end(project.id)
        if len(self._loaded) > _IN_MEMORY:
            self._loaded.popitem(last=False)


def _card(row: Row[*tuple[Any, ...]]) -> ProjectCard:
    settings = _SETTINGS.validate_json(row.settings)
    return ProjectCard(
        row.id, row.revision, settings, row.segment_count, row.archived, row.completed, row.created_at, row.updated_at
    )


def _columns(project: Project, with_settings: bool) -> dict[str, object]:
    columns = {"revision": project.revision, "segment_count": len(project.segments), "updated_at": time.time()}
    if not with_settings:
        return {**columns}
    settings = project.settings
    return {**columns, "settings": _SETTINGS.dump_json(settings).decode(), "source_path": settings.source.path}


def _read(connection: Connection, table: Table, project_id: str, adapter: TypeAdapter[V]) -> list[V]:
    values = connection.scalars(select(table.c.value).where(table.c.project_id == project_id).order_by(table.c.id))
    return [adapter.validate_json(value) for value in values.all()]


def _write(connection: Connection, table: Table, project_id: str, rows: Pairs[Any, V], adapter: TypeAdapter[V]) -> None:
    if gone := [{"gone": key} for key, (_, after) in rows.items() if after is None]:
        connection.execute(delete(table).where(table.c.project_id == project_id, table.c.id == bindparam("gone")), gone)
    if values := [
        {"project_id": project_id, "id": key, "value": adapter.dump_json(after).decode()}
        for key, (_, after) in rows.items()
        if after is not None
    ]:
        connection.execute(insert(table).prefix_with("OR REPLACE"), values)
