"""Giving lines from subtitles to a project in whose video no speech was recognised."""

from dataclasses import replace

from core.commands.base import Command, Context, Reply
from core.commands.fields import JobRef
from core.commands.projects.choices import Choices
from core.commands.receipts import Receipt, commit
from core.errors import invalid
from core.messages import tr
from core.model.change import difference


class UseSubtitles(Command[Receipt]):
    """Take the lines from subtitles in place of a stopped job's transcription. The job can then be continued."""

    exclusive = False

    job_id: JobRef
    choices: Choices
    """Only the choices about subtitles count. The project keeps its own settings."""

    def run(self, context: Context) -> Reply[Receipt]:
        from core.commands.dubs.from_subtitles import with_subtitles  # deferred: most projects start from speech.

        library = context.library
        job = library.jobs.get(self.job_id)
        project = library.projects.get(job.project_id) if job.project_id else None
        if not (job.can_continue and job.order and project) or project.transcript:
            raise invalid("jobId", tr("This job no longer waits for lines."))
        choices = self.choices.model_copy(update={"voice": job.order.named_voice})
        made, warnings, find_speakers = with_subtitles(library, choices, project)
        with library.database.transaction():
            if library.projects.card(project.id).revision != project.revision:
                raise invalid("jobId", tr("The project changed while the subtitles were read. Try again."))
            reply = commit(context, project, difference(project, made), tr("Use subtitles"), warnings)
            library.jobs.revise(replace(job, order=replace(job.order, find_speakers=find_speakers)))
            return reply
