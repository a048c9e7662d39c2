"""The history that people and assistants share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from core.commands.base import Command, Context, Reply, Tool
from core.commands.envelope import timestamp
from core.commands.fields import ProjectRef, Revision
from core.commands.idempotency import expect
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.receipts import receipt
from core.errors import invalid
from core.messages import tr
from core.model.change import Change, combined
from core.model.differences import Difference, differences
from core.model.languages import with_a_current_language
from core.model.project import Project
from core.store.stored_changes import STORED_CHANGE

_SHOWN_CHARACTERS = 2500
"""Longer texts are cut for assistants, so that any one change fits a reply."""


class ReadDifferences(Command[list[Difference]]):
    """All that one history entry changed."""

    exclusive = False

    project_id: ProjectRef
    entry_id: int

    def run(self, context: Context) -> Reply[list[Difference]]:
        project = context.library.projects.get(self.project_id)
        if not (stored := context.library.history.stored_change(project.id, self.entry_id)):
            raise invalid("entryId", tr("This project's history has no such entry. List it again."))
        return Reply(differences(project, STORED_CHANGE.validate_json(stored)))


class ProjectHistory(Command[Any]):
    """The history that people, assistants and jobs share. show gives entryId's before and after. undo, redo and rollTo
    need expectedRevision. rollTo leaves entryId applied, and 0 undoes all.

    list gives the newest entry first. Undoing an edit brings its old recording back at no cost.
    """

    tool = Tool("project_history", "Undo and redo", destructive=True, idempotent=False)

    project_id: ProjectRef
    action: Literal["list", "undo", "redo", "rollTo", "show"] = "list"
    expected_revision: Revision | None = None
    entry_id: Annotated[int, Field(ge=0, le=2**53)] | None = None
    """0 undoes everything."""
    limit: Limit = 50
    cursor: CursorText = None

    @property
    def exclusive(self) -> bool:  # type: ignore[override]
        """Comparing a large entry is slow, and an entry never changes, so edits needn't wait for that."""
        return self.action != "show"

    def run(self, context: Context) -> Reply[Any]:
        library = context.library
        project = library.projects.get(self.project_id)
        if self.action == "show":
            return self._show(context, project)
        undo_id, redo_id = library.history.ends(project.id)
        if self.action == "list":
            return self._list(context, project, undo_id is not None, redo_id is not None)
        if self.expected_revision is not None:
            expect(context, project, self.expected_revision)
        elif context.actor.kind != "person":
            raise invalid("expectedRevision", tr("{field} is required.", field="expectedRevision"), rule="required")
        entry_id = {"undo": undo_id, "redo": redo_id, "rollTo": self.entry_id}[self.action]
        if self.action == "rollTo" and entry_id != 0 and not (entry_id and library.history.has(project.id, entry_id)):
            raise invalid("entryId", tr("rollTo needs the entryId of an entry in this project's history."))
        last_id = (entry_id or 0) - (self.action == "undo")
        steps = [] if entry_id is None else library.history.steps(project.id, last_id)
        if steps:
            change = with_a_current_language(project, combined(project, steps))
            library.leases.check(project, change, context.actor)
            after = library.history.roll(project, last_id, change, context.actor)
            return receipt(context, project, after, change, entry_id)
        return receipt(context, project, project, Change(), None)

    def _show(self, context: Context, project: Project) -> Reply[Any]:
        found = ReadDifferences(project_id=project.id, entry_id=self.entry_id or 0).run(context).data
        pager = Pager(self.cursor, 0, "differences", project.id, self.entry_id)  # An entry never changes.
        changes, cursor = pager.page(enumerate(map(_described, found[pager.start :]), pager.start), self.limit)
        data = {"entryId": self.entry_id, "changes": changes, "nextCursor": cursor, "total": len(found)}
        summary = tr("Changes in this page: {count}.", count=len(changes))
        advice = more_advice(cursor) or tr("To go back, use undo or rollTo with this revision.")
        return Reply(data, summary, revision=project.revision, next=advice)

    def _list(self, context: Context, project: Project, can_undo: bool, can_redo: bool) -> Reply[Any]:
        pager = Pager(self.cursor, project.revision, "history", project.id)
        items = (
            {
                "id": entry.id,
                "label": entry.label,
                "actor": entry.actor.kind,
                "actorName": entry.actor.name,
                "createdAt": timestamp(entry.created_at),
                "applied": entry.applied,
            }
            for entry in context.library.history.entries(project.id, pager.start, self.limit + 1)
        )
        entries, cursor = pager.page(enumerate(items, pager.start), self.limit)
        data = {"entries": entries, "nextCursor": cursor, "canUndo": can_undo, "canRedo": can_redo}
        summary = tr("History entries in this page: {count}.", count=len(entries))
        advice = tr("To go back, use undo or rollTo with this revision.") if can_undo else ""
        advice = advice or (tr("To go forward, use redo with this revision.") if can_redo else "")
        advice = more_advice(cursor) or advice or tr("There is nothing to undo or redo.")
        return Reply(data, summary, revision=project.revision, next=advice)


def _described(difference: Difference) -> Item:
    item: Item = {
        name: value for name in ("id", "language", "subject", "field") if (value := getattr(difference, name))
    }
    for name, value in (("before", difference.before), ("after", difference.after)):
        if isinstance(value, str) and len(value) > _SHOWN_CHARACTERS:
            value, item["truncated"] = value[:_SHOWN_CHARACTERS], True
        item[name] = {"startMs": value[0], "endMs": value[1]} if isinstance(value, tuple) else value
    return item
