"""Letting an assistant point the person to a project or a line."""

from core.commands.base import Command, Context, Reply, Tool
from core.commands.fields import ProjectRef, SegmentRef
from core.commands.paging import Item
from core.commands.segments.reading import existing
from core.events import ShowRequested
from core.messages import tr


class ShowInWindow(Command[Item]):
    """Show the user a project, and a line, in Dubroom's window, without taking the keyboard.

    The window shows the project's current language. It doesn't come to the front, and while the user is typing or has
    a dialog open it only offers to go there. Nothing in the project changes.
    """

    tool = Tool("show_in_window", "Show the user", read_only=True)
    exclusive = False

    project_id: ProjectRef
    segment_id: SegmentRef | None = None

    def run(self, context: Context) -> Reply[Item]:
        project = context.library.projects.get(self.project_id)
        data: Item = {"projectId": project.id, "language": project.language or None}
        if self.segment_id is not None:
            (segment,) = existing(project, [self.segment_id], "segmentId")
            data |= {"segmentId": segment.id, "lineNumber": project.segments.number(segment.id)}
        context.library.events.publish(ShowRequested(project.id, self.segment_id, context.actor))
        advice = tr("Tell the user to look at Dubroom's window, where a line goes by its lineNumber.")
        return Reply(data, tr("The window was asked to show it."), revision=project.revision, next=advice)
