"""What a `revisionConflict` says has changed, so that its caller need not read the whole project again."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

from core.commands.advice import no_lines_advice, unfinished_advice
from core.commands.parts import LibraryParts
from core.errors import Code, DubroomError
from core.messages import tr
from core.store.recent_changes import RevisionOutline

_LISTED = 100
"""The most ids in each of a conflict's lists."""
_LISTED_CLASHES = 200
"""A batch changes no more lines than this."""
_WIRE_NAMES = {"unfinished": "unfinishedSpans"}
"""The settings that reads give under another name."""


def add_project_details(library: LibraryParts, project_id: str, error: DubroomError) -> None:
    """Give a refusal the project's revision, and the advice or the changes that only the project's state can tell."""
    details = error.details
    card = library.projects.card(project_id)
    details["revision"] = card.revision
    if error.code is Code.EXPORT_BLOCKED and not details.get("blockedSegmentIds"):
        if card.settings.unfinished:
            details["next"] = unfinished_advice(library, project_id)
        elif not card.segment_count:
            details["next"] = no_lines_advice(library, project_id)
    if error.code is not Code.REVISION_CONFLICT or "sinceRevision" not in details:
        return
    missed = library.recent_changes.between(project_id, details["sinceRevision"], details["revision"])
    details["changes"] = _described(missed) if missed else None
    if not missed:
        advice = tr(
            "Dubroom can't tell what has changed since that revision, as after a restart. Read the project again, "
            "without a cursor, and use its new revision."
        )
    elif details.get("field") == "cursor":
        advice = tr("Read again without a cursor, or only what error.changes names.")
    else:
        advice = tr("Read again only what error.changes names, then send the request with this revision.")
    details.setdefault("next", advice)


def changed_ids(missed: Iterable[RevisionOutline], language: str) -> set[int]:
    """The lines that have changed as they are seen in this language."""
    return {key for one in missed for key in chain(one.transcript_ids, one.dub_ids.get(language, ()))}


def clash_details(ids: Collection[int]) -> dict[str, Any]:
    """The details of an edit's conflict. `ids` are the edit's own lines that have changed."""
    if ids:
        advice = tr("Read only error.conflictingIds again, then send the batch with this revision.")
    else:
        advice = tr("None of this batch's lines has changed. Send it again with this revision.")
    advice += " " + tr("With ifLinesUnchanged: true, changes to other lines won't refuse it.")
    return {"conflictingIds": sorted(ids)[:_LISTED_CLASHES], "next": advice}


def _described(missed: Sequence[RevisionOutline]) -> dict[str, Any]:
    created, deleted, edited = set[int](), set[int](), set[int]()
    languages = set[str]()
    for one in missed:
        # A deleted line's id can be given to a new line, or come back with an undo. Either way it counts as edited.
        created, deleted = created | (set(one.created_ids) - deleted), deleted - set(one.created_ids)
        created, deleted = created - set(one.deleted_ids), deleted | set(one.deleted_ids)
        # A language that is added or removed is told of among the settings, and not line by line.
        staying = {tag: ids for tag, ids in one.dub_ids.items() if f"language:{tag}" not in one.settings}
        edited.update(one.transcript_ids, *staying.values())
        languages.update(filter(None, staying))
    lists: dict[str, Collection[Any]] = {
        "editedIds": edited - created - deleted,
        "createdIds": created,
        "deletedIds": deleted,
        "settings": {_WIRE_NAMES.get(name, name) for one in missed for name in one.settings},
    }
    totals = {name: len(values) for name, values in lists.items() if len(values) > _LISTED}
    return {
        "by": sorted({one.actor for one in missed}),
        "languages": sorted(languages),
        **{name: sorted(values)[:_LISTED] for name, values in lists.items()},
        **({"truncated": True, "totals": totals} if totals else {}),
    }
