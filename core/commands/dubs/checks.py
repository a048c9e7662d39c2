"""Listening back to a project's recordings, and accepting those that it flags."""

from typing import Annotated, Any

from pydantic import Field

from core.commands.base import Command, Context, Reply, Tool
from core.commands.dubs.existing_projects import Process
from core.commands.fields import ADDED_LATER, DubLanguage, ProjectRef, SegmentRef
from core.commands.idempotency import seen_in
from core.commands.jobs import JOB_KEYS
from core.commands.paging import Item
from core.commands.segments.reading import existing
from core.errors import Notice, invalid
from core.events import RecordingsChanged
from core.jobs.run import LISTED_IDS
from core.messages import tr
from core.model.job import Order
from core.model.project import Project
from core.model.verdict import VerdictOutcome
from core.store.verdicts import keep_verdict, recorded_lines

_Ids = Annotated[list[SegmentRef], Field(min_length=1, max_length=100_000)]


class CheckSegments(Process):
    """Listen back to recordings, as a free job, and flag those that don't say their text as misread, for
    review_project. With ids, accept: true clears that flag instead.

    It runs on this computer, and skips recordings that are already checked. The revision doesn't change.
    """

    tool = Tool("check_segments", "Listen back", top_level=JOB_KEYS)

    ids: _Ids | None = None
    """Left out, every line."""
    accept: bool | None = None
    """With ids, and no job: true clears misread from lines that the user finds good, and false restores it."""
    every_language: Annotated[bool | None, ADDED_LATER] = None
    """Check every line of all the project's languages, in one job."""

    def order(self, context: Context, project: Project) -> Order:
        if self.every_language and (self.ids or self.language):
            other = "ids" if self.ids else "language"
            raise invalid(other, tr("Give {first} or {second}, and not both.", first="everyLanguage", second=other))
        ids = tuple(one.id for one in existing(project, self.ids or ()))
        return Order(tuple(project.languages) if self.every_language else (project.language,), check=ids or "missing")

    def notices(self, context: Context, project: Project) -> tuple[Notice, ...]:
        if self.follows_others(context):
            return ()
        dubs = map(project.in_language, project.languages) if self.every_language else [project]
        unvoiced = set[int]()
        for dub in dubs:
            unvoiced.update(context.library.recordings.of(dub).missing(existing(dub, self.ids or ()) or dub.segments))
        ids = tuple(sorted(unvoiced))
        message = tr("Some of these lines have no recording yet, so they can't be checked. Voice them first.")
        return (Notice("nothingToCheck", message, ids[:LISTED_IDS]),) if ids else ()

    def run(self, context: Context) -> Reply[Any]:
        if self.accept is None:
            return super().run(context)
        if not self.ids:
            raise invalid("ids", tr("Give the ids of the lines to accept."))
        self.project(context)  # This refuses a caller who has read other words than the lines now have.
        lines = AcceptReadings(project_id=self.project_id, language=self.language, ids=self.ids, accepted=self.accept)
        return lines.run(context)


class AcceptReadings(Command[Item]):
    """Take the flag off misread lines, or put it back. It holds for the recording, so a new take is checked anew."""

    exclusive = False

    project_id: ProjectRef
    language: DubLanguage = None
    ids: _Ids
    accepted: bool

    def run(self, context: Context) -> Reply[Item]:
        library = context.library
        project = seen_in(library.projects.get(self.project_id), self.language)
        before: VerdictOutcome = "misread" if self.accepted else "accepted"
        after: VerdictOutcome = "accepted" if self.accepted else "misread"
        changed = []
        for line in list(recorded_lines(library.recordings.of(project), existing(project, self.ids))):
            if line.verdict and line.verdict.outcome == before:
                keep_verdict(line.path, line.verdict._replace(outcome=after))
                changed.append(line.segment.id)
        library.events.publish(RecordingsChanged(project.id, project.language, tuple(changed)))
        summary = tr("Lines changed: {count}.", count=len(changed))
        advice = tr("Call review_project to see what still needs attention.")
        return Reply({"projectId": project.id, "changedIds": changed}, summary, revision=project.revision, next=advice)
