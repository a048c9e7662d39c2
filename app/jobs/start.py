"""Starting a job on a project. Its plan is shown first, unless it is free and has no download or licence to heed."""

from functools import partial

from PySide6.QtWidgets import QWidget

from app.dialogs.languages import ask_language
from app.dialogs.plan import PlanDialog, must_download, needs_agreement
from app.formatting import warnings_text
from app.session import Session
from core.commands.base import Reply
from core.commands.dubs.existing_projects import DubProject, Process, RetranscribeProject
from core.commands.dubs.plans import PlanJob, PlanSummary
from core.commands.projects.settings import EditProject, SettingsPatch
from core.errors import DubroomError
from core.messages import tr
from core.model.project import Project


def dub_project(session: Session, parent: QWidget, project: Project, every_language: bool = False) -> None:
    """Dub the language that `project` is seen in, or all. A project that has none is asked for one first."""
    command = DubProject(project_id=project.id, language=project.language or None, every_language=every_language)

    def start(_edited: object = None) -> None:
        start_after_plan(session, parent, command)

    def set_language(tag: str) -> None:
        edit = EditProject(project_id=project.id, settings=SettingsPatch(target_language=tag))
        session.send(edit, start, owner=parent)

    if project.language:
        start()
    else:
        ask_language(session, parent, tr("Dub into which language?"), tr("Dub"), set_language)


def start_after_plan(session: Session, parent: QWidget, command: Process) -> None:
    is_dub, use_installed = isinstance(command, DubProject), None
    if isinstance(command, DubProject) and not command.installed_only:
        use_installed = partial(start_after_plan, session, parent, command.model_copy(update={"installed_only": True}))

    def refused(error: DubroomError) -> None:
        # The retry plans again, because a plan that was refused has not shown its costs.
        session.report(error, partial(start_after_plan, session, parent, command), command.project_id, use_installed)

    def start() -> None:
        session.send(command, on_error=lambda error: session.report(error, start, command.project_id, use_installed))

    def planned(reply: Reply[PlanSummary]) -> None:
        plan = reply.data
        if not plan.has_work:
            done = tr("Every line is already translated and voiced.") if is_dub else tr("These lines lack nothing.")
            session.notify(warnings_text(plan.warnings) or done)
        elif needs_agreement(plan):
            PlanDialog(parent, _question(command), plan, _answer(command, plan), start, use_installed).open()
        else:
            start()

    session.send(PlanJob(command=command), planned, refused, owner=parent)


def _question(command: Process) -> str:
    if isinstance(command, DubProject):
        return tr("Dub every language?") if command.every_language else tr("Dub the project?")
    return tr("Transcribe again?") if isinstance(command, RetranscribeProject) else tr("Start the job?")


def _answer(command: Process, plan: PlanSummary) -> str:
    if isinstance(command, DubProject):
        return tr("Download and dub") if must_download(plan) else tr("Dub")
    return tr("Download and start") if must_download(plan) else tr("Start")
