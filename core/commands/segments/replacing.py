"""The edit that a person's find and replace makes."""

from core.commands.segments.operations import SetText
from core.messages import mark
from core.model.edits import SegmentDraft


class ReplaceWords(SetText):
    """Unlike typing, replacing a word doesn't vouch for the rest of an outdated translation."""

    label = mark("Replace text")

    def apply(self, draft: SegmentDraft) -> None:
        draft.replace_words(self.id, self.source_text, self.target_text)
