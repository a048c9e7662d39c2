"""Editing lines."""

from itertools import chain
from typing import Annotated

from pydantic import Field

from core.commands.base import Context, Reply, Tool
from core.commands.conflicts import changed_ids, clash_details
from core.commands.fields import ADDED_LATER, EXPLAINED
from core.commands.idempotency import OnDub, once, replay, seen_in
from core.commands.receipts import Receipt, check_rows, commit, lines_label
from core.commands.segments.operations import (
    Confirm,
    Merge,
    Move,
    Operation,
    OwnTake,
    Retime,
    SetDelivery,
)
from core.commands.segments.own_takes import overrun_notices, read_takes, save_take, with_takes_fitted
from core.errors import Code, DubroomError, Notice, invalid
from core.media.own_takes import Phrases
from core.messages import tr
from core.model.change import Change, combined
from core.model.edits import SegmentDraft
from core.model.fitting import lengthened
from core.model.project import Project
from core.model.review import translation_problem
from core.store.own_takes import TakeFiles
from core.store.recent_changes import RevisionOutline

MAX_OPERATIONS = 100
"""The most operations in one assistant batch. A person's find and replace has no such limit."""


class EditSegments(OnDub[Receipt]):
    """Edit up to 200 lines, free, as one undo step, saved whole or not at all. Windows can't overlap, and two
    operations can't write the same part of a line. Nothing is translated or voiced. Source text, speakers and structure
    are shared by all languages. Leave approved lines unless asked: an edit withdraws the approval.

    Windows must lie inside the video, and are checked once the batch ends. The receipt's invalidatedAudioIds are the
    lines that now need revoice_segments. Only the user can approve a line, and a comment is the one edit that leaves it
    approved.
    """

    tool = Tool("edit_segments", "Edit lines", destructive=True)

    operations: list[Operation] = Field(min_length=1, json_schema_extra={"maxItems": MAX_OPERATIONS})
    if_lines_unchanged: Annotated[bool | None, ADDED_LATER, EXPLAINED] = None
    """Accept an older revision if this batch's own lines have not changed since, as while a job translates.

    The batch is still refused if a speaker whom it names has been renamed, or if it names no language and the
    current one has changed. A ripple move depends on every line.
    """

    @property
    def exclusive(self) -> bool:  # type: ignore[override]
        """Files are decoded before the transaction opens, so that other edits go on meanwhile."""
        return not self._imports()

    def run(self, context: Context) -> Reply[Receipt]:
        if context.actor.kind != "person" and len(self.operations) > MAX_OPERATIONS:
            message = tr("One batch can have at most {maximum} operations. Split it.", maximum=MAX_OPERATIONS)
            raise invalid("operations", message, rule="maximumLength", operationIndex=None, maximum=MAX_OPERATIONS)
        key, inputs, imports = self.request_key, self.inputs(), self._imports()
        if imports and (earlier := replay(context, key, inputs, Receipt)):
            return earlier  # The files may have gone since.
        takes = read_takes(context, imports)

        def edit() -> Reply[Receipt]:
            project = self.project(context)
            with TakeFiles(context.library.recordings.of(project)) as files:
                return self._edit(context, project, files, takes)

        return once(context, key, inputs, Receipt, edit)

    def project(self, context: Context) -> Project:
        """A conflict says whether this batch's own lines are among those that changed."""
        try:
            return super().project(context)
        except DubroomError as error:
            if error.code is not Code.REVISION_CONFLICT:
                raise
            project = context.library.projects.get(self.project_id)
            missed = context.library.recent_changes.between(project.id, self.expected_revision, project.revision)
            if not missed or any(map(self._is_misdirected_by, missed)):
                raise
            project = seen_in(project, self.language)
            clashing = self._own_lines(changed_ids(missed, project.language))
            if self.if_lines_unchanged and not clashing:
                return project
            error.details |= clash_details(clashing)
            raise

    def _is_misdirected_by(self, missed: RevisionOutline) -> bool:
        """Whether the batch may now mean another language or another speaker than its sender did."""
        has_switched = self.language is None and "targetLanguage" in missed.settings
        return has_switched or any(getattr(one, "speaker_name", None) in missed.lost_names for one in self.operations)

    def _own_lines(self, ids: set[int]) -> set[int]:
        """Those of these lines that the batch depends on."""
        if any(isinstance(one, Move) and one.ripple for one in self.operations):
            return ids
        named = (
            one.ids if isinstance(one, Merge | Confirm) else [one.id] for one in self.operations if one.op != "add"
        )
        return ids.intersection(chain.from_iterable(named))

    def _imports(self) -> dict[int, str]:
        """The files to import, by the index of their operation."""
        takes = ((index, one) for index, one in enumerate(self.operations) if isinstance(one, OwnTake))
        return {index: one.path for index, one in takes if one.action == "import" and one.path}

    def _edit(self, context: Context, project: Project, files: TakeFiles, takes: dict[int, Phrases]) -> Reply[Receipt]:
        draft = SegmentDraft(project, "person" if context.actor.kind == "person" else "assistant", files)
        for draft.operation, operation in enumerate(self.operations):
            if isinstance(operation, OwnTake) and (phrases := takes.get(draft.operation)):
                operation.apply(draft, save_take(files, project, operation.id, phrases))
            else:
                operation.apply(draft)
        change = draft.finish()
        retaken = self._retaken(project)
        # A window that this batch sets is meant as it is given.
        timed = {one.id for one in self.operations if isinstance(one, Retime | Move)}
        change = with_takes_fitted(context, project, change, retaken - timed)
        change = self._with_room_for_speeds(context, project, change)
        check_rows(context, len(change.ids_in(project.language)), "operations")
        labels = {operation.title for operation in self.operations}
        action = tr(labels.pop()) if len(labels) == 1 else tr("Edit")
        warnings = self._half_translated(project, change) + overrun_notices(context, project, change, retaken)
        return commit(context, project, change, lines_label(action, project, change), warnings)

    def _retaken(self, project: Project) -> set[int]:
        """The lines that get an own take, or lose one."""
        return {
            one.id
            for one in self.operations
            if isinstance(one, OwnTake)
            and (one.path or (one.action == "remove" and (row := project.segments.get(one.id)) and row.own_take))
        }

    def _with_room_for_speeds(self, context: Context, project: Project, change: Change) -> Change:
        """A window that stayed as it was would hurry a slowed line up again."""
        if not (ids := [one.id for one in self.operations if isinstance(one, SetDelivery) and one.speed]):
            return change
        after = change.apply(project).in_language(project.language)
        voicing = context.library.recordings.of(after).voicing
        durations_ms = {one.id: voicing(one).duration_ms or 0 for one in filter(None, map(after.segments.get, ids))}
        return combined(project, [change, lengthened(after, durations_ms)])

    def _half_translated(self, project: Project, change: Change) -> tuple[Notice, ...]:
        """Such a line is outdated, and this says why."""
        ids = []
        for merge in (operation for operation in self.operations if isinstance(operation, Merge)):
            parts = list(filter(None, map(project.segments.get, merge.ids)))
            if any(not part.has_words and translation_problem(part) for part in parts) and any(
                part.target_text for part in parts
            ):
                ids += [part.id for part in parts if part.id not in change.deleted_ids]
        message = tr("Only part of the merged line is translated. Translate it again, or complete it.")
        return (Notice("partlyTranslated", message, tuple(ids)),) if ids else ()
