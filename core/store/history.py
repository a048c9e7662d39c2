"""One undo history for each project, shared by people, assistants and jobs. A new edit drops what was undone."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from sqlalchemy import delete, func, insert, select, update

from core.model.approval import keeping_voices, respecting_approvals
from core.model.change import Change, combined
from core.model.history import Actor, HistoryEntry
from core.model.languages import with_a_current_language
from core.model.project import Project, ProjectSettings, Source
from core.model.segment import SegmentId
from core.model.spans import Span
from core.store import schema
from core.store.database import Database
from core.store.projects import Projects
from core.store.recordings import Recordings
from core.store.stored_changes import STORED_CHANGE, restored, stored

_entries = schema.history.c


class History:
    def __init__(self, database: Database, projects: Projects, recordings: Recordings) -> None:
        self._database = database
        self._projects = projects
        self._recordings = recordings

    def commit(self, project: Project, change: Change, actor: Actor, label: str) -> tuple[Project, int | None]:
        """Save a change as one entry, and return the new project and the entry's id. An empty change saves nothing."""
        if actor.kind == "job":
            change = keeping_voices(project, change, lambda seen: self._recordings.of(seen).recording)
        if not (change := respecting_approvals(project, change, actor)):
            return project, None
        with self._database.transaction() as connection:
            if connection.execute(delete(schema.history).where(_entries.undone_in == project.id)).rowcount:
                self._set_needs_sweep(project.id, True)
            row = {
                "project_id": project.id,
                "label": label,
                "actor_kind": actor.kind,
                "actor_name": actor.name,
                "created_at": time.time(),
                "change": stored(change),
            }
            entry_id = connection.execute(insert(schema.history), row).lastrowid
            return self._projects.save(project, change, actor), entry_id

    def commit_beneath(
        self, project: Project, change_for: Callable[[Project], Change], span: Span, actor: Actor
    ) -> Project:
        """Save a change that undo and redo leave in place, as if it had come before every entry.

        `change_for` is given each state that the history can lead to, and the entries are rewritten to lead from one
        changed state to the next. It adds lines in `span`. An entry that has nothing to do with them stays as it is.
        """
        own = change_for(project)
        query = select(_entries.id, _entries.change, _entries.undone_in).where(_entries.project_id == project.id)
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(_entries.id)).all()
            applied, undone = [row for row in rows if not row.undone_in][::-1], [row for row in rows if row.undone_in]
            for entries, is_undoing in ((applied, True), (undone, False)):
                texts = [row.change for row in entries]
                steps = restored(project, texts, ()) if is_undoing else restored(project, (), texts)
                state, change = project, own
                for row, step in zip(entries, steps, strict=True):
                    step = with_a_current_language(state, step)
                    following = step.apply(state)
                    if _may_interfere(step, change, span):
                        earlier, change = change, change_for(following)
                        step = combined(earlier.apply(state), [earlier.inverse(), step, change])
                        values = {"change": stored(step.inverse() if is_undoing else step)}
                        connection.execute(update(schema.history).where(_entries.id == row.id), values)
                    state = following
            return self._projects.save(project, own, actor)

    def unused_id(self, project: Project) -> int:
        """An id above that of every line that the project has, or that undo or redo could bring back."""
        query = select(_entries.change).where(_entries.project_id == project.id)
        with self._database.transaction() as connection:
            changes = map(STORED_CHANGE.validate_json, connection.scalars(query).all())
        return max(chain(project.transcript, *(change.lines for change in changes)), default=0) + 1

    def entries(self, project_id: str, offset: int = 0, limit: int | None = None) -> list[HistoryEntry]:
        """The newest first."""
        columns = [column for column in _entries if column is not _entries.change]
        query = select(*columns).where(_entries.project_id == project_id).order_by(_entries.id.desc())
        with self._database.reading() as connection:
            rows = connection.execute(query.offset(offset).limit(limit)).all()
        return [
            HistoryEntry(row.id, row.label, Actor(row.actor_kind, row.actor_name), row.created_at, not row.undone_in)
            for row in rows
        ]

    def ends(self, project_id: str) -> tuple[int | None, int | None]:
        """The entries that undo and redo would take next."""
        applied = select(_entries.id).where(_entries.project_id == project_id, _entries.undone_in.is_(None))
        with self._database.reading() as connection:
            return (
                connection.scalar(applied.order_by(_entries.id.desc()).limit(1)),
                connection.scalar(select(func.min(_entries.id)).where(_entries.undone_in == project_id)),
            )

    def has(self, project_id: str, entry_id: int) -> bool:
        query = select(_entries.id).where(_entries.project_id == project_id, _entries.id == entry_id)
        with self._database.reading() as connection:
            return connection.scalar(query) is not None

    def steps(self, project_id: str, last_id: int) -> list[Change]:
        """The changes that lead from now to the state in which just the entries up to `last_id` are applied."""
        undo = select(_entries.change).where(
            _entries.project_id == project_id, _entries.id > last_id, _entries.undone_in.is_(None)
        )
        redo = select(_entries.change).where(_entries.undone_in == project_id, _entries.id <= last_id)
        with self._database.reading() as connection:
            undone = connection.scalars(undo.order_by(_entries.id.desc())).all()
            redone = connection.scalars(redo.order_by(_entries.id)).all()
            project = self._projects.get(project_id)
        return list(restored(project, undone, redone))

    def stored_change(self, project_id: str, entry_id: int) -> str | None:
        """An entry as the JSON of its `StoredChange`."""
        query = select(_entries.change).where(_entries.project_id == project_id, _entries.id == entry_id)
        with self._database.reading() as connection:
            change: str | None = connection.scalar(query)
        return change

    def edited_since(self, project_id: str, since: float) -> set[SegmentId]:
        """The lines that people and assistants have edited after this time, and whose edits still stand."""
        is_theirs = (_entries.project_id == project_id) & (_entries.actor_kind != "job")
        query = select(_entries.change).where(is_theirs, _entries.created_at > since, _entries.undone_in.is_(None))
        with self._database.reading() as connection:
            changes = connection.scalars(query).all()
        return {key for change in changes for key in STORED_CHANGE.validate_json(change).edited_ids}

    def roll(self, project: Project, last_id: int, change: Change, actor: Actor) -> Project:
        """Save `change`, the sum of `steps`, without a new entry."""
        table = schema.history
        with self._database.transaction() as connection:
            later = update(table).where(_entries.project_id == project.id, _entries.id > last_id)
            connection.execute(later, {"undone_in": project.id})
            earlier = update(table).where(_entries.undone_in == project.id, _entries.id <= last_id)
            connection.execute(earlier, {"undone_in": None})
            return self._projects.save(project, change, actor)

    def restate_source(self, project_id: str, old: Source, new: Source) -> None:
        """Describe a source anew in the project and in all of its history, which is no edit."""

        def restated(settings: ProjectSettings) -> ProjectSettings:
            return replace(settings, source=new) if settings.source == old else settings

        changes_settings = func.json_type(_entries.change, "$.settings") == "array"
        query = select(_entries.id, _entries.change).where(_entries.project_id == project_id, changes_settings)
        with self._database.transaction() as connection:
            for entry_id, text in connection.execute(query).all():
                if pair := (change := STORED_CHANGE.validate_json(text)).settings:
                    change = replace(change, settings=(restated(pair[0]), restated(pair[1])))
                    values = {"change": STORED_CHANGE.dump_json(change).decode()}
                    connection.execute(update(schema.history).where(_entries.id == entry_id), values)
            self._projects.restate(project_id, restated(self._projects.card(project_id).settings))

    def clear(self, project_id: str) -> None:
        with self._database.transaction() as connection:
            if connection.execute(delete(schema.history).where(_entries.project_id == project_id)).rowcount:
                self._set_needs_sweep(project_id, True)

    def shortened(self) -> list[str]:
        """Projects that have lost entries since `swept`, and so may have recordings that nothing can bring back."""
        with self._database.reading() as connection:
            return list(connection.scalars(select(schema.projects.c.id).where(schema.projects.c.needs_sweep)))

    def swept(self, project_id: str) -> None:
        self._set_needs_sweep(project_id, False)

    def _set_needs_sweep(self, project_id: str, needed: bool) -> None:
        with self._database.transaction() as connection:
            query = update(schema.projects).where(schema.projects.c.id == project_id)
            connection.execute(query, {"needs_sweep": needed})


def _may_interfere(step: Change, change: Change, span: Span) -> bool:
    """Whether a change that adds lines could differ before and after the step, which is so if they touch one time.

    All of `span` counts, since the change lacks any line that the step has kept out.
    """
    if step.settings or step.speakers or step.dubs or change.speakers or not change.lines:
        return True
    own, others = (
        [row for pairs in one.rows.values() for pair in pairs.values() for row in pair if row] for one in (change, step)
    )
    start_ms, end_ms = min([span[0], *(row.start_ms for row in own)]), max([span[1], *(row.end_ms for row in own)])
    return any(row.start_ms <= end_ms and start_ms <= row.end_ms for row in others)
