"""Saving an edit, and the receipt that says what it changed."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from core.commands.base import Context, Data, Reply
from core.commands.envelope import envelope, room_left, too_large
from core.commands.parts import LibraryParts
from core.errors import Notice, invalid
from core.languages import language_name
from core.messages import tr
from core.model.approval import withdrawn_ids
from core.model.change import Change
from core.model.changed_settings import changed_settings
from core.model.project import Project
from core.model.review import translation_problem

MAX_ROWS = 200
"""The most rows that one assistant edit may change."""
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
    outdated_ids: list[int] = Field(default_factory=list)
    """Lines whose source text changed, and whose translation in some language is now outdated."""
    truncated: bool = False
    """A list holds only its first thousand ids, as after undoing a whole translation."""


def check_rows(context: Context, count: int, field: str) -> None:
    if context.actor.kind != "person" and count > MAX_ROWS:
        message = tr(
            "One batch can change at most {maximum} rows. Split it, and move later lines first.", maximum=MAX_ROWS
        )
        raise invalid(field, message, rule="maximumRows", operationIndex=None, maximum=MAX_ROWS)


def lines_label(action: str, project: Project, change: Change) -> str:
    """A history entry's label, such as "Merge: 2 lines". It names the language if only one of several changes."""
    if len(ids := change.ids_in(project.language)) == 1:
        seen = project if ids[0] in project.transcript else change.apply(project).in_language(project.language)
        label = tr("{action}: line {id}", action=action, id=seen.segments.number(ids[0]))
    else:
        label = tr("{action}: {count} lines", action=action, count=len(ids))
    return f"{label} ({language_name(project.language)})" if len(project.dubs) > 1 and not change.lines else label


def approval_withdrawn(ids: Sequence[int] = ()) -> Notice:
    message = tr("The user had approved some of these lines, and the edit withdraws that. Tell the user.")
    return Notice("approvalWithdrawn", message, tuple(ids[:MAX_ROWS]))


def commit(
    context: Context,
    project: Project,
    change: Change,
    label: str,
    warnings: tuple[Notice, ...] = (),
    language: str | None = None,
) -> Reply[Receipt]:
    """One history entry, unless nothing changes. Call it inside the command's transaction.

    The receipt tells of the recordings in `language`, or else in the one that `project` is seen in.
    """
    library, actor = context.library, context.actor
    library.leases.check(project, change, actor)
    if actor.kind == "assistant" and (withdrawn := withdrawn_ids(project, change)):
        warnings += (approval_withdrawn(withdrawn),)
    after, entry_id = library.history.commit(project, change, actor, label)
    language = project.language if language is None else language
    seen = after.in_language(language if language in after.dubs else after.settings.target_language)
    return receipt(context, project, seen, change, entry_id, warnings)


def receipt(
    context: Context,
    before: Project,
    after: Project,
    change: Change,
    entry_id: int | None,
    warnings: tuple[Notice, ...] = (),
) -> Reply[Receipt]:
    """It tells of the recordings in the language that `after` is seen in."""
    library = context.library
    outdated = _outdated(after, change)
    invalidated = _invalidated(library, before, after, change)
    lists: dict[str, Any] = {
        "applied": [*change.edited_ids, *changed_settings(after, change)],
        "created_ids": change.created_ids,
        "deleted_ids": change.deleted_ids,
        "invalidated_audio_ids": invalidated,
        "outdated_ids": outdated,
    }
    data = Receipt(
        project_id=after.id,
        history_entry_id=entry_id,
        not_applied=[],
        uncertain=[],
        truncated=any(len(values) > _LISTED_IDS for values in lists.values()),
        **{name: values[:_LISTED_IDS] for name, values in lists.items()},
    )
    surviving = [key for key in lists["applied"] if key in after.transcript][:100]
    advice = tr("Check with list_segments and filter.ids {ids}.", ids=surviving) if surviving else ""
    if (surviving or invalidated) and after.language != after.settings.target_language:
        advice += " " + tr("Give language {language}, which is not the current one.", language=after.language)
    if outdated:
        advice += " " + tr("The translations of outdatedIds must be corrected, confirmed or translated again.")
    if invalidated:
        advice += " " + tr("The lines in invalidatedAudioIds need revoice_segments, when the user asks for it.")
    summary = tr("The change is saved.") if after.revision != before.revision else tr("Nothing changed.")
    advice = advice.strip() or tr("Use this revision for the next edit.")
    reply = Reply(data, summary, revision=after.revision, warnings=warnings, next=advice)
    if context.actor.kind == "person":
        # During a first dub, a new voice is heard at once too, since the job returns to earlier lines only at its end.
        touched = set(invalidated if after.unfinished_spans else lists["applied"])
        edited = [segment_id for segment_id in invalidated if segment_id in touched]
        library.dubbing.voice_edited(after, edited)
    elif room_left(envelope(reply)) < 0:
        raise too_large()  # This rolls the edit back.
    return reply


def _invalidated(library: LibraryParts, before: Project, after: Project, change: Change) -> list[int]:
    earlier = before.in_language(after.language) if after.language in before.dubs else None
    old, new = earlier and library.recordings.of(earlier), library.recordings.of(after)
    ids: list[int] = []
    for segment in change.segments_that_may_sound_different(after):
        was = earlier.segments.get(segment.id) if earlier else None
        differs = new.utterance(segment) != (old.utterance(was) if old and was else None)
        if differs and not segment.keep_original and new.voicing(segment).state != "voiced":
            ids.append(segment.id)
    return ids


def _outdated(after: Project, change: Change) -> list[int]:
    reworded = [key for key, (old, new) in change.lines.items() if old and new and old.source_text != new.source_text]

    def is_outdated(key: int) -> bool:
        """It stops at the first such language, so that the others need not be read."""
        languages = dict.fromkeys([after.language, *after.dubs])
        segments = (after.in_language(language).segments.get(key) for language in languages)
        return any(segment and translation_problem(segment) == "outdated" for segment in segments)

    return list(filter(is_outdated, reworded))
