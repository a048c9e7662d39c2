"""Editing lines."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from core.commands.base import Context, Data, Reply, Tool
from core.commands.fields import FilePath, LineText, Milliseconds, Name, SegmentRef, Shift
from core.commands.idempotency import OnDub, once, replay
from core.commands.receipts import MAX_ROWS, Receipt, check_rows, commit, lines_label
from core.commands.segments.own_takes import overrun_notices, read_takes, save_take, with_takes_fitted
from core.errors import Notice, invalid
from core.media.own_takes import Phrases
from core.messages import mark, tr
from core.model.change import Change, combined
from core.model.edits import SegmentDraft
from core.model.fitting import lengthened
from core.model.limits import MAX_BREAKS_LENGTH, MAX_COMMENT_LENGTH, MAX_LINE_GAIN_DB, MAX_SPEED, MAX_TEXT_LENGTH
from core.model.project import Project
from core.model.review import translation_problem
from core.store.own_takes import TakeFiles

MAX_OPERATIONS = 100
"""The most operations in one assistant batch. A person's find and replace has no such limit."""

TextIndex = Annotated[int, Field(ge=0, le=MAX_TEXT_LENGTH)]


class _Operation(Data):
    label: ClassVar[str]

    @property
    def title(self) -> str:
        return self.label


class SetText(_Operation):
    """spokenText is for pronunciation. A new sourceText outdates translations.

    A new targetText clears spokenText, and is not outdated by a sourceText in the same batch.
    """

    label = mark("Edit text")
    op: Literal["set_text"] = "set_text"
    id: SegmentRef
    source_text: LineText | None = None
    target_text: LineText | None = None
    spoken_text: LineText | None = None
    """What the voice says instead of targetText, for pronunciation. Subtitles never show it. Empty removes it."""

    def apply(self, draft: SegmentDraft) -> None:
        draft.set_text(self.id, self.source_text, self.target_text, self.spoken_text)


class AssignSpeaker(_Operation):
    """To one who exists."""

    label = mark("Change speaker")
    op: Literal["assign_speaker"] = "assign_speaker"
    id: SegmentRef
    speaker_name: Name

    def apply(self, draft: SegmentDraft) -> None:
        draft.assign_speaker(self.id, self.speaker_name)


class Retime(_Operation):
    """Not below 1000 ms. spoken also retimes the original."""

    label = mark("Retime")
    op: Literal["retime"] = "retime"
    id: SegmentRef
    start_ms: Milliseconds
    end_ms: Milliseconds
    spoken: bool = False
    """Also sets when the original was spoken, which times subtitles and ducking."""

    def apply(self, draft: SegmentDraft) -> None:
        draft.retime(self.id, self.start_ms, self.end_ms, self.spoken)


class Move(_Operation):
    """ripple moves all later lines.

    Give either deltaMs or startMs.
    """

    label = mark("Move")
    op: Literal["move"] = "move"
    id: SegmentRef
    delta_ms: Shift | None = None
    start_ms: Milliseconds | None = None
    ripple: bool = False
    """Moves every later line too."""
    spoken: bool = False
    """Also moves when the original was spoken, which times subtitles and ducking."""

    def apply(self, draft: SegmentDraft) -> None:
        draft.move(self.id, self.delta_ms, self.start_ms, self.ripple, self.spoken)


class Add(_Operation):
    """In a gap.

    Its id is the highest plus one.
    """

    label = mark("Add")
    op: Literal["add"] = "add"
    start_ms: Milliseconds
    end_ms: Milliseconds
    speaker_name: Name | None = None
    """The first speaker if left out."""
    source_text: LineText = ""
    target_text: LineText = ""

    def apply(self, draft: SegmentDraft) -> None:
        draft.add(self.start_ms, self.end_ms, self.speaker_name, self.source_text, self.target_text)


class Delete(_Operation):
    label = mark("Delete")
    op: Literal["delete"] = "delete"
    id: SegmentRef

    def apply(self, draft: SegmentDraft) -> None:
        draft.delete(self.id)


class Merge(_Operation):
    """Adjacent lines.

    The earliest keeps its id and speaker.
    """

    label = mark("Merge")
    op: Literal["merge"] = "merge"
    ids: list[SegmentRef] = Field(min_length=2, max_length=MAX_ROWS)

    def apply(self, draft: SegmentDraft) -> None:
        draft.merge(self.ids)


class Split(_Operation):
    """Give a character index, or both halves' texts.

    With neither, a text is cut at the nearest break between words. The second half gets a new id.
    """

    label = mark("Split")
    op: Literal["split"] = "split"
    id: SegmentRef
    at_ms: Milliseconds
    source_index: TextIndex | None = None
    """How many characters stay in the first part. Left out, the nearest break between words."""
    target_index: TextIndex | None = None

    def apply(self, draft: SegmentDraft) -> None:
        draft.split(self.id, self.at_ms, self.source_index, self.target_index)


class NewTake(_Operation):
    """Another reading, when next voiced.

    Undo brings the last one back.
    """

    label = mark("New take")
    op: Literal["new_take"] = "new_take"
    id: SegmentRef

    def apply(self, draft: SegmentDraft) -> None:
        draft.new_take(self.id)


class OwnTake(_Operation):
    """A person's recording.

    It is heard in place of the voice, and no job replaces it.
    """

    op: Literal["own_take"] = "own_take"
    id: SegmentRef
    action: Literal["import", "confirm", "remove"] = "import"
    """confirm accepts it for changed text. remove gives the voice back."""
    path: FilePath | None = None
    """The granted sound file to import, of up to 5 minutes."""

    @property
    def title(self) -> str:
        titles = {
            "import": mark("Import a take"),
            "confirm": mark("Confirm the take"),
            "remove": mark("Remove the take"),
        }
        return titles[self.action]

    def apply(self, draft: SegmentDraft, address: str = "") -> None:
        """`address` is that of the file's take, once it is saved."""
        if (self.action == "import") != bool(self.path):
            raise draft.refusal("path", "required", tr("Give a path to import a take, and only then."))
        if self.action == "confirm":
            draft.confirm_own_take(self.id)
        else:
            draft.set_own_take(self.id, address)


class KeepOriginal(_Operation):
    """Plays the original sound."""

    op: Literal["keep_original"] = "keep_original"
    id: SegmentRef
    keep: bool = True

    @property
    def title(self) -> str:
        return mark("Keep the original sound") if self.keep else mark("Stop keeping the original sound")

    def apply(self, draft: SegmentDraft) -> None:
        draft.keep_original(self.id, self.keep)


class SetDelivery(_Operation):
    """Needs no new voice. Speed 0 is automatic."""

    label = mark("Change speed or volume")
    op: Literal["set_delivery"] = "set_delivery"
    id: SegmentRef
    speed: Annotated[float, Field(ge=0, le=MAX_SPEED)] | None = None
    """From 0.5, or 0 for automatic. A slower line's window grows into the pause after it."""
    volume_db: Annotated[float, Field(ge=-MAX_LINE_GAIN_DB, le=MAX_LINE_GAIN_DB)] | None = None

    def apply(self, draft: SegmentDraft) -> None:
        draft.set_delivery(self.id, self.speed, self.volume_db)


class Confirm(_Operation):
    """Accepts outdated translations.

    They then count as right for their new source text.
    """

    label = mark("Confirm the translation")
    op: Literal["confirm"] = "confirm"
    ids: list[SegmentRef] = Field(min_length=1, json_schema_extra={"maxItems": MAX_ROWS})

    def apply(self, draft: SegmentDraft) -> None:
        for segment_id in self.ids:
            draft.confirm(segment_id)


class SetCaptionBreaks(_Operation):
    """The text, with a newline after each row and two between captions.

    An empty text makes the breaks automatic again.
    """

    label = mark("Change caption breaks")
    op: Literal["set_caption_breaks"] = "set_caption_breaks"
    id: SegmentRef
    target_breaks: Annotated[str, Field(max_length=MAX_BREAKS_LENGTH)] | None = None
    source_breaks: Annotated[str, Field(max_length=MAX_BREAKS_LENGTH)] | None = None

    def apply(self, draft: SegmentDraft) -> None:
        draft.set_caption_breaks(self.id, self.source_breaks, self.target_breaks)


class SetComment(_Operation):
    """For reviewers.

    It replaces the line's comment, and an empty text clears that.
    """

    op: Literal["set_comment"] = "set_comment"
    id: SegmentRef
    comment: Annotated[str, Field(max_length=MAX_COMMENT_LENGTH)]

    @property
    def title(self) -> str:
        return mark("Comment") if self.comment.strip() else mark("Clear the comment")

    def apply(self, draft: SegmentDraft) -> None:
        draft.set_comment(self.id, self.comment)


Operation = Annotated[
    SetText
    | AssignSpeaker
    | Retime
    | Move
    | Add
    | Delete
    | Merge
    | Split
    | NewTake
    | OwnTake
    | KeepOriginal
    | SetDelivery
    | Confirm
    | SetCaptionBreaks
    | SetComment,
    Field(discriminator="op"),
]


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
