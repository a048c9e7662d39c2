"""Projects on disk, with the last ones used in memory. Saving a change writes only the rows that it touches."""

import secrets
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Row, Table, bindparam, delete, func, insert, select, update

from core.errors import Code, DubroomError
from core.events import Events, ProjectChanged, ProjectListChanged
from core.fingerprint import fingerprint
from core.messages import tr
from core.model.change import Change, Pairs, from_nothing
from core.model.history import Actor
from core.model.project import UNNAMED, Dub, DubSettings, Project, ProjectId, ProjectSettings, Speaker
from core.model.segment import DeferredRows, DubRow, Line, Segment
from core.model.series import SeriesId
from core.store import schema
from core.store.database import Database
from core.store.row_cache import RowCache

_IN_MEMORY = 8
_REVIEW_FIELDS = frozenset({"doubtful", "doubts", "author", "approved", "comment"})
_SETTINGS = TypeAdapter(ProjectSettings)
_SPEAKERS = TypeAdapter(list[Speaker])
_LINES = TypeAdapter(list[Line])
_DUB_SETTINGS = TypeAdapter(DubSettings)
_projects, _exports = schema.projects.c, schema.exported_dubs.c
_LANGUAGES = select(func.group_concat(schema.dubs.c.language)).where(schema.dubs.c.project_id == _projects.id)
_EXPORTED_AT = select(func.max(_exports.exported_at)).where(_exports.project_id == _projects.id)
_CARDS = select(
    schema.projects,
    _LANGUAGES.scalar_subquery().label("languages"),
    _EXPORTED_AT.scalar_subquery().label("exported_at"),
    schema.episodes.c.series_id,
).outerjoin(schema.episodes)


@dataclass(frozen=True, slots=True)
class ProjectCard:
    """What a list shows of a project, without loading its lines."""

    id: ProjectId
    revision: int
    settings: ProjectSettings
    languages: tuple[str, ...]
    segment_count: int
    archived: bool
    completed: bool
    """Whether the project has ever been exported."""
    created_at: float
    updated_at: float
    exported_at: float | None
    series_id: SeriesId | None


def new_project_id() -> ProjectId:
    return ProjectId(secrets.token_hex(6))


def dub_content(project: Project) -> str:
    """A fingerprint of what an export of the project's language is made from."""
    settings = replace(project.settings, name="", target_language="", notes="", terms=(), model="", speaker_count=None)
    parts = [(one.voice, one.speed, one.pitch_shift) for one in map(project.dub.part, project.speakers)]
    spellings = [(one.target, one.say_as) for one in project.dub.glossary if one.say_as]
    return fingerprint(to_json((settings, parts, spellings, list(map(_audible, project.segments)))).decode())


def _audible(segment: Segment) -> tuple[object, ...]:
    """All of a line but the marks that a review leaves on it."""
    return tuple(value for name, value in zip(segment._fields, segment, strict=True) if name not in _REVIEW_FIELDS)


class Projects:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._loaded = RowCache[Project](database, _IN_MEMORY)

    def get(self, project_id: str) -> Project:
        with self._database.reading() as connection:
            return self._loaded.get(project_id, lambda: _read(connection, self.card(project_id)))

    def card(self, project_id: str) -> ProjectCard:
        with self._database.reading() as connection:
            row = connection.execute(_CARDS.where(_projects.id == project_id)).first()
        if row is None:
            message = tr("There is no such project. It may have been deleted: list the projects again.")
            raise DubroomError(Code.PROJECT_NOT_FOUND, message, field="projectId")
        return _card(row)

    def cards(self) -> list[ProjectCard]:
        """Every project's card, the newest first."""
        with self._database.reading() as connection:
            rows = connection.execute(_CARDS.order_by(_projects.created_at.desc())).all()
        return [_card(row) for row in rows]

    def ids(self) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(_projects.id)))

    def member_ids(self, project_ids: Collection[str]) -> set[str]:
        """The people of a series who speak in any of these projects."""
        member_id = func.json_extract(schema.speakers.c.value, "$.member_id")
        with self._database.reading() as connection:
            return set(connection.scalars(select(member_id).where(schema.speakers.c.project_id.in_(project_ids))))

    def source_paths(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(_projects.source_path).distinct()))

    def create(self, project: Project, *, archived: bool = False) -> None:
        marks = {"archived": archived, "completed": False, "needs_sweep": False, "created_at": time.time()}
        with self._database.transaction() as connection:
            connection.execute(insert(schema.projects), {"id": project.id, **marks, **_columns(project, True)})
            _write(connection, project.id, from_nothing(project))
            self._loaded.change(project.id, None)
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def save(self, project: Project, change: Change, actor: Actor) -> Project:
        """`project` must have been read in the same transaction. It adds no history entry."""
        changed = change.apply(project)
        with self._database.transaction() as connection:
            columns = _columns(changed, change.settings is not None)
            connection.execute(update(schema.projects).where(_projects.id == project.id), columns)
            _write(connection, project.id, change)
            self._loaded.change(project.id, changed)
            self._database.after_commit(lambda: self._events.publish(ProjectChanged(changed, change, actor)))
        return changed

    def mark(self, project_id: str, **marks: bool) -> None:
        """Set `archived` or `completed`. Neither is an edit."""
        with self._database.transaction() as connection:
            connection.execute(update(schema.projects).where(_projects.id == self.card(project_id).id), marks)
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def mark_exported(self, project: Project, languages: Iterable[str]) -> None:
        """Note that these dubs were exported whole, from this state of the project."""
        stamp = {"project_id": project.id, "revision": project.revision, "exported_at": time.time()}
        rows = [stamp | {"language": tag, "content": dub_content(project.in_language(tag))} for tag in languages]
        with self._database.transaction() as connection:
            self.mark(project.id, completed=True)
            if rows:
                connection.execute(insert(schema.exported_dubs).prefix_with("OR REPLACE"), rows)

    def restate(self, project_id: str, settings: ProjectSettings) -> None:
        """Store more exact settings that mean the same as the project's own. The revision doesn't change."""
        values = {"settings": _SETTINGS.dump_json(settings).decode()}
        with self._database.transaction() as connection:
            connection.execute(update(schema.projects).where(_projects.id == project_id), values)
            self._loaded.change(project_id, None)

    def delete(self, project_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(schema.projects).where(_projects.id == self.card(project_id).id))
            self._database.note_erasure()
            self._loaded.change(project_id, None)
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))


def _card(row: Row[*tuple[Any, ...]]) -> ProjectCard:
    settings = _SETTINGS.validate_json(row.settings)
    languages = tuple(sorted(set(row.languages.split(",")) - {UNNAMED}))
    marks = row.archived, row.completed, row.created_at, row.updated_at, row.exported_at, row.series_id
    return ProjectCard(row.id, row.revision, settings, languages, row.segment_count, *marks)


def _columns(project: Project, with_settings: bool) -> dict[str, object]:
    columns: dict[str, object] = {
        "revision": project.revision,
        "segment_count": len(project.transcript),
        "updated_at": time.time(),
    }
    if with_settings:
        settings = project.settings
        columns |= {"settings": _SETTINGS.dump_json(settings).decode(), "source_path": settings.source.path}
    return columns


def _read(connection: Connection, card: ProjectCard) -> Project:
    def array(table: Table, **key: str) -> str:
        """The table's values as one JSON array, which parses several times as fast as a row at a time."""
        values = connection.scalar(select(func.group_concat(table.c.value)).filter_by(project_id=card.id, **key))
        return f"[{values or ''}]"

    speakers = sorted(_SPEAKERS.validate_json(array(schema.speakers)), key=lambda speaker: speaker.id)
    lines = {line.id: line for line in _LINES.validate_json(array(schema.lines))}
    query = select(schema.dubs.c.language, schema.dubs.c.value).filter_by(project_id=card.id).order_by("language")
    dubs = {
        language: Dub(
            _DUB_SETTINGS.validate_json(settings),
            DeferredRows(partial(_dub_rows, array(schema.dub_rows, language=language))),
        )
        for language, settings in connection.execute(query).all()
    }
    return Project(card.id, card.revision, card.settings, {one.id: one for one in speakers}, lines, dubs)


def _dub_rows(array: str) -> Iterator[DubRow]:
    return starmap(DubRow, from_json(array))


def _write(connection: Connection, project_id: str, change: Change) -> None:
    rows = {(language, key): pair for language, pairs in change.rows.items() for key, pair in pairs.items()}
    _write_table(connection, schema.dub_rows, project_id, rows)
    for table, pairs in ((schema.speakers, change.speakers), (schema.lines, change.lines), (schema.dubs, change.dubs)):
        _write_table(connection, table, project_id, {(key,): pair for key, pair in pairs.items()})


def _write_table(connection: Connection, table: Table, project_id: str, rows: Pairs[Any, Any]) -> None:
    """Each key of `rows` is the rest of the table's primary key, after the project's id."""
    names = [column.name for column in table.primary_key]
    keyed = [(dict(zip(names, (project_id, *key), strict=True)), new) for key, (_, new) in rows.items()]
    if gone := [key for key, new in keyed if new is None]:
        connection.execute(delete(table).filter_by(**{name: bindparam(name) for name in names}), gone)
    if values := [key | {"value": to_json(new).decode()} for key, new in keyed if new]:
        connection.execute(insert(table).prefix_with("OR REPLACE"), values)
