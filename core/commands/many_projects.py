"""Commands for several projects at once, and the states that a list of projects shows."""

from dataclasses import dataclass

from pydantic import Field

from core.commands.base import Command, Context, Reply
from core.commands.dubs.existing_projects import DubProject
from core.commands.fields import ProjectRef
from core.commands.projects.library import erase_project
from core.errors import DubroomError
from core.jobs.queue import MAX_JOBS
from core.model.project import ProjectId
from core.store.dub_states import States


class LanguageStates(Command[dict[ProjectId, States]]):
    """Each project's state in each of its languages. It reads only the projects that have changed since it last ran."""

    exclusive = False

    def run(self, context: Context) -> Reply[dict[ProjectId, States]]:
        return Reply(context.library.dub_states.of(context.library.projects.cards()))


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one of the projects: the job that it got, or why it was refused."""

    project_id: str
    job_id: str | None = None
    error: DubroomError | None = None


class ForEachProject(Command[list[Outcome]]):
    """Does one thing to each project, in the order given. One that refuses is reported, and doesn't stop the others."""

    exclusive = False

    project_ids: list[ProjectRef] = Field(min_length=1, max_length=MAX_JOBS)

    def one(self, context: Context, project_id: str) -> Outcome:
        raise NotImplementedError

    def run(self, context: Context) -> Reply[list[Outcome]]:
        outcomes = []
        for project_id in dict.fromkeys(self.project_ids):
            try:
                outcomes.append(self.one(context, project_id))
            except DubroomError as error:
                outcomes.append(Outcome(project_id, error=error))
        return Reply(outcomes)


class DubProjects(ForEachProject):
    """Queue a Dub of every language of each project. One that lacks nothing gets no job."""

    installed_only: bool = False

    def one(self, context: Context, project_id: str) -> Outcome:
        dub = DubProject(project_id=project_id, every_language=True, installed_only=self.installed_only, queue=True)
        project = dub.project(context)
        if not context.library.dubbing.foresee(project, dub.ordered(context, project)).has_work:
            return Outcome(project_id)
        return Outcome(project_id, dub.run(context).data.job_id)


class ArchiveProjects(ForEachProject):
    archived: bool = True

    def one(self, context: Context, project_id: str) -> Outcome:
        context.library.projects.mark(project_id, archived=self.archived)
        return Outcome(project_id)


class DeleteProjects(ForEachProject):
    """Like `DeleteProject`, but it compacts the database only once."""

    def one(self, context: Context, project_id: str) -> Outcome:
        erase_project(context.library, project_id)
        return Outcome(project_id)

    def run(self, context: Context) -> Reply[list[Outcome]]:
        reply = super().run(context)
        context.library.database.compact()
        return reply
