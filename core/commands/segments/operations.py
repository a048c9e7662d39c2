"""The operations that a batch of line edits is made of."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from core.commands.base import Data
from core.commands.fields import ADDED_LATER, FilePath, LineText, Milliseconds, Name, SegmentRef, Shift
from core.commands.receipts import MAX_ROWS
from core.messages import mark, tr
from core.model.edits import SegmentDraft
from core.model.limits import MAX_BREAKS_LENGTH, MAX_COMMENT_LENGTH, MAX_LINE_GAIN_DB, MAX_SPEED, MAX_TEXT_LENGTH

TextIndex = Annotated[int, Field(ge=0, le=MAX_TEXT_LENGTH)]
_HalfText = Annotated[str, Field(max_length=(MAX_TEXT_LENGTH - 1) // 2)]
HalfTexts = Annotated[
    Annotated[list[_HalfText], Field(min_length=2, max_length=2)] | None,
    ADDED_LATER,
    Field(description="The texts of the first half and the second, in place of an index."),
]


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
    source_texts: HalfTexts = None
    target_texts: HalfTexts = None

    def apply(self, draft: SegmentDraft) -> None:
        sides = (("source", self.source_index, self.source_texts), ("target", self.target_index, self.target_texts))
        for side, index, texts in sides:
            if texts and index is not None:
                first, second = f"{side}Index", f"{side}Texts"
                message = tr("Give {first} or {second}, and not both.", first=first, second=second)
                raise draft.refusal(second, "exactlyOne", message)
        # The line first gets both halves' words as one text, and is then cut between them.
        source, target = (" ".join(texts) if texts else None for _, _, texts in sides)
        if self.source_texts or self.target_texts:
            draft.set_text(self.id, source, target, None)
        source_index, target_index = (len(texts[0]) if texts else index for _, index, texts in sides)
        draft.split(self.id, self.at_ms, source_index, target_index)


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
    """A person's recording, imported from path.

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
    """Plays the original sound, unless keep is false."""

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
