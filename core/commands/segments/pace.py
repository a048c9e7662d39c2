"""Giving hurried lines more room."""

from dataclasses import replace

from pydantic import Field

from core.commands.base import Context, Data, Reply, Tool
from core.commands.fields import SegmentRef
from core.commands.idempotency import OnDub, once
from core.commands.receipts import MAX_ROWS, Receipt, check_rows, commit, receipt
from core.commands.segments.reading import existing
from core.messages import tr
from core.model.change import Change
from core.model.fitting import even_out
from core.model.segment import Segment
from core.model.timing import timing


class StretchedWindow(Data):
    id: int
    start_ms: int
    end_ms: int
    acceleration_before: float
    acceleration_after: float


class EvenOutReceipt(Receipt):
    preview: bool
    ids: list[int]
    """The lines that were considered."""
    changes: list[StretchedWindow]


class EvenOutAcceleration(OnDub[EvenOutReceipt]):
    """Stretch hurried, voiced lines into nearby pauses, free, as one undo step. Preview, then apply the same ids with a
    new requestKey. Without ids, the 200 fastest.

    It measures the recordings, so voice the lines first. Windows only grow, and lines that aren't selected stay as
    boundaries. A preview writes nothing.
    """

    tool = Tool("even_out_acceleration", "Even out the pace")

    ids: list[SegmentRef] | None = Field(default=None, min_length=1, json_schema_extra={"maxItems": MAX_ROWS})
    """Left out, the 200 fastest lines that are not approved."""
    preview: bool = False

    def run(self, context: Context) -> Reply[EvenOutReceipt]:
        key = "" if self.preview else self.request_key
        return once(context, key, self.inputs(), EvenOutReceipt, lambda: self._edit(context))

    def _edit(self, context: Context) -> Reply[EvenOutReceipt]:
        project = self.project(context)
        limit = None if context.actor.kind == "person" else MAX_ROWS
        check_rows(context, len(self.ids or ()), "ids")
        voicing = context.library.recordings.of(project).voicing
        rows = existing(project, self.ids) if self.ids else [row for row in project.segments if not row.approved]
        found = {row.id: voicing(row) for row in rows}
        lengths = {key: one.duration_ms for key, one in found.items() if one.duration_ms}
        if not self.ids:
            fast = sorted(
                (row for row in rows if lengths.get(row.id, 0) > row.available_ms),
                key=lambda row: row.available_ms / lengths[row.id],
            )
            lengths = {row.id: lengths[row.id] for row in fast[:limit]}
        change = even_out(project, lengths)
        changes = [
            StretchedWindow(
                id=key,
                start_ms=after.start_ms,
                end_ms=after.end_ms,
                acceleration_before=round(timing(before, lengths[key]).required_acceleration, 3),
                acceleration_after=round(timing(Segment.of(before.line, after), lengths[key]).required_acceleration, 3),
            )
            for key, (_, after) in change.rows.get(project.language, {}).items()
            if after and (before := project.segments.get(key))
        ]
        if self.preview:
            saved = replace(
                receipt(context, project, project, Change(), None),
                summary=tr("Lines that would get more room: {count}.", count=len(changes)),
                next=tr("To apply this, send the same ids without preview and with a new requestKey.")
                if changes
                else tr("There is nothing to apply."),
            )
        else:
            saved = commit(context, project, change, tr("Even out the pace"))
        ids = self.ids or sorted(map(int, lengths))
        data = EvenOutReceipt(**dict(saved.data), preview=self.preview, ids=ids, changes=changes)
        advice = saved.next
        if not changes and any(lengths.get(row.id, 0) > row.available_ms for row in rows):
            advice += " " + tr("No pause has room. To slow a line down, shorten its text to its budgetChars.")
        if any(one.state == "needsVoice" for one in found.values()):
            advice += " " + tr("Lines without a recording were left out: they need revoice_segments first.")
        return Reply(data, saved.summary, revision=saved.revision, next=advice)
