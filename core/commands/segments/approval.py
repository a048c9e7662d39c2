"""Approving lines. Only a person can, because it is how a person signs off an assistant's or an engine's work."""

from pydantic import Field

from core.commands.base import Context, Reply
from core.commands.fields import SegmentRef
from core.commands.idempotency import OnDub
from core.commands.receipts import Receipt, commit, lines_label
from core.commands.segments.reading import existing
from core.errors import Notice
from core.messages import tr
from core.model.approval import can_be_approved, with_approval
from core.model.change import with_rows


class ApproveLines(OnDub[Receipt]):
    ids: list[SegmentRef] = Field(min_length=1)
    approved: bool = True

    def run(self, context: Context) -> Reply[Receipt]:
        project = self.project(context)
        segments = [one for one in existing(project, self.ids) if one.approved != self.approved]
        wordless = {one.id for one in segments if self.approved and not can_be_approved(one)}
        change = with_rows(project, (with_approval(one, self.approved) for one in segments if one.id not in wordless))
        message = tr("Lines with no translation can't be approved. Translate them, or keep their original sound.")
        warnings = (Notice("nothingToApprove", message, tuple(sorted(wordless))),) if wordless else ()
        action = tr("Approve") if self.approved else tr("Withdraw the approval")
        return commit(context, project, change, lines_label(action, project, change), warnings)
