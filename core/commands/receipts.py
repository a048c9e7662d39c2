"""Saving an edit, and the receipt that says what it changed."""

from dataclasses import fields
from typing import Any

from pydantic.alias_generators import to_camel

from core.commands.base import Context, Data, Reply
from core.commands.envelope import envelope, room_left, too_large
from core.errors import Notice, invalid
from core.library import Library
from core.messages import tr
from core.model.change import Change
from core.model.project import Project
from core.model.segment import Segment

MAX_ROWS = 200
"""That one edit of an assistant's may touch."""
_LISTED_IDS = 1000


class Receipt(Data):
    project_id: str
    history_entry_id: int | None
    """None when nothing changed."""
    applied: list[int | str]
    """The ids of the segments that changed, then the settings and speakers that did."""
    not_applied: list[int]
    uncertain: list[int]
    """Always empty, like `not_applied`: a batch is saved whole or not at all."""
    created_ids: list[int]
    deleted_ids: list[int]
    invalidated_audio_ids: list[int]
    """Lines that have something new to say, or a new voice, and no recording of it."""
    truncated: bool = False
    """A list holds only its first thousand ids, as after undoing a whole translation."""


def check_rows(context: Context, count: int, field: str) -> None:
    if context.actor.kind != "person" and count > MAX_ROWS:
        message = tr(
            "One batch can change at most {maximum} rows. Split it, and move later lines first.", maximum=MAX_ROWS
        )
        raise invalid(field, message, rule="maximumRows", operationIndex=None, maximum=MAX_ROWS)


def commit(
    context: Context, project: Project, change: Change, label: str, warnings: tuple[Notice, ...] = ()
) -> Reply[Receipt]:
    """One history entry, unless nothing changes. Call it inside the command's transaction."""
    library, actor = context.library, context.actor
    library.leases.check(project.id, change, actor)
    after, entry_id = library.history.commit(project, change, actor, label)
    return receipt(context, project, after, change, entry_id, warnings)


def receipt(
    context: Context,
    before: Project,
    after: Project,
    change: Change,
    entry_id: int | None,
    warnings: tuple[Notice, ...] = (),
) -> Reply[Receipt]:
    library = context.library
    invalidated = _invalidated(library, before, after, change)
    lists: dict[str, Any] = {
        "applied": [*change.segments, *_other_writes(change)],
        "created_ids": change.created_ids,
        "deleted_ids": change.deleted_ids,
        "invalidated_audio_ids": invalidated,
    }
    data = Receipt(
        project_id=after.id,
        history_entry_id=entry_id,
        not_applied=[],
        uncertain=[],
        truncated=any(len(values) > _LISTED_IDS for values in lists.values()),
        **{name: values[:_LISTED_IDS] for name, values in lists.items()},
    )
    surviving = [key for key, (_, row) in change.segments.items() if row][:100]
    advice = tr("Check with list_segments and filter.ids {ids}.", ids=surviving) if surviving else ""
    if outdated := [key for key, (old, new) in change.segments.items() if old and new and _outdates(old, new)][:100]:
        advice += " " + tr("The source text of {ids} changed and their translation didn't: check it.", ids=outdated)
    if invalidated:
        advice += " " + tr("The lines in invalidatedAudioIds need revoice_segments, when the user asks for it.")
    summary = tr("The change is saved.") if after is not before else tr("Nothing changed.")
    advice = advice.strip() or tr("Use this revision for the next edit.")
    reply = Reply(data, summary, revision=after.revision, warnings=warnings, next=advice)
    if context.actor.kind == "person":
        edited = [segment_id for segment_id in invalidated if segment_id in change.segments]
        library.database.after_commit(lambda: library.quick_voices.voice_soon(after.id, edited))
    elif room_left(envelope(reply)) < 0:
        raise too_large()  # which rolls the edit back
    return reply


def _invalidated(library: Library, before: Project, after: Project, change: Change) -> list[int]:
    old, new = library.recordings.of(before), library.recordings.of(after)
    ids: list[int] = []
    for row in change.lines_that_may_sound_different(after):
        was = before.segments.get(row.id)
        differs = new.utterance(row) != (old.utterance(was) if was else None)
        if differs and not row.keep_original and new.voicing(row).state != "voiced":
            ids.append(row.id)
    return ids


def _outdates(before: Segment, after: Segment) -> bool:
    return before.source_text != after.source_text and before.target_text == after.target_text != ""


def _other_writes(change: Change) -> list[str]:
    writes = []
    if change.settings:
        old, new = change.settings
        writes = [to_camel(one.name) for one in fields(old) if getattr(old, one.name) != getattr(new, one.name)]
    return writes + [f"speaker:{one.name}" for pair in change.speakers.values() if (one := pair[1] or pair[0])]
