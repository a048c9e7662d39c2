"""Each language's state, kept so that a list of projects need not read their lines.

A kept state counts only for the revision and the recordings that it was worked out from. An export counts for as long
as nothing that it was made from changes, and again once such a change is undone.
"""

from collections.abc import Iterable
from contextlib import suppress

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from core.errors import DubroomError
from core.model.dub_state import DubState, dub_state
from core.model.project import Project, ProjectId
from core.store import schema
from core.store.database import Database
from core.store.projects import ProjectCard, Projects, dub_content
from core.store.recordings import Recordings

States = dict[str, DubState]
"""A project's state in each of its languages."""

_STATES = TypeAdapter(States)
_exports = schema.exported_dubs.c


class DubStates:
    def __init__(self, database: Database, projects: Projects, recordings: Recordings) -> None:
        self._database = database
        self._projects = projects
        self._recordings = recordings

    def of(self, cards: Iterable[ProjectCard]) -> dict[ProjectId, States]:
        """Call it outside a transaction: it reads each project that has changed. One that is deleted is left out."""
        with self._database.reading() as connection:
            kept = {row.project_id: row for row in connection.execute(select(schema.dub_states))}
        found, fresh = {}, []
        for card in cards:
            stamp = f"{card.revision}:{self._recordings.changed_ns(card.id)}:{card.exported_at}"
            if (row := kept.get(card.id)) and row.stamp == stamp:
                found[card.id] = _STATES.validate_json(row.value)
                continue
            with suppress(DubroomError):
                found[card.id] = self._work_out(self._projects.get(card.id))
                fresh.append({"project_id": card.id, "stamp": stamp, "value": to_json(found[card.id]).decode()})
        if fresh:
            # If the disk is full, or a project was deleted meanwhile, the states are worked out again the next time.
            with suppress(DubroomError, IntegrityError), self._database.transaction() as connection:
                connection.execute(insert(schema.dub_states).prefix_with("OR REPLACE"), fresh)
        return found

    def _work_out(self, project: Project) -> States:
        with self._database.reading() as connection:
            rows = connection.execute(select(schema.exported_dubs).where(_exports.project_id == project.id))
            exports = {row.language: row for row in rows}

        def state(seen: Project) -> DubState:
            row = exports.get(seen.language)
            if row and (row.revision == seen.revision or row.content == dub_content(seen)):
                return DubState("exported")
            return dub_state(seen, self._recordings.of(seen).unopened_presence)

        return {language: state(project.in_language(language)) for language in project.languages}
