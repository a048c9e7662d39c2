"""Keeping assistants and jobs away from what a person is editing."""

from pydantic import Field

from core.access.leases import Lease
from core.commands.base import Command, Context, Reply
from core.commands.fields import ProjectRef


class HoldLease(Command[None]):
    """Reserve what a person is typing in or dragging. Each `holder`, such as a widget, has one lease at a time."""

    holder: str
    project_id: ProjectRef
    segment_ids: list[int] = Field(default_factory=list)
    settings: bool = False

    def run(self, context: Context) -> Reply[None]:
        context.library.leases.hold(self.holder, Lease(self.project_id, frozenset(self.segment_ids), self.settings))
        return Reply(None)


class ReleaseLease(Command[None]):
    holder: str

    def run(self, context: Context) -> Reply[None]:
        context.library.leases.release(self.holder)
        return Reply(None)
