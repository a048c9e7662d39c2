"""Dubbing many projects after one plan, and reporting those of many projects that a command refused."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from app.dialogs.plan import PlanDialog, must_download, needs_agreement
from app.dialogs.refusals import remediable_error, report_refusals
from app.session import Session
from core.commands.base import Reply
from core.commands.dubs.bulk_plans import PlanProjects
from core.commands.dubs.plans import PlanSummary
from core.commands.many_projects import DubProjects, Outcome
from core.messages import tr

Names = Mapping[str, str]
"""Projects' names by their ids, in the order in which they are to be handled."""


def dub_projects(session: Session, parent: QWidget, names: Names) -> None:
    def start(ids: list[str], installed_only: bool = False) -> None:
        def queued(reply: Reply[list[Outcome]]) -> None:
            if count := sum(one.job_id is not None for one in reply.data):
                session.notify(tr("Dubs queued: {count}.", count=count))
            elif not any(one.error for one in reply.data):
                session.notify(tr("Every line is already translated and voiced."))
            report_outcomes(session, parent, names, reply.data, partial(start, installed_only=installed_only))

        session.send(DubProjects(project_ids=ids, installed_only=installed_only), queued, owner=parent)

    def planned(reply: Reply[PlanSummary]) -> None:
        if needs_agreement(plan := reply.data):
            title = tr("Dub {count} projects?", count=len(names)) if len(names) > 1 else tr("Dub the project?")
            answer = tr("Download and dub") if must_download(plan) else tr("Dub")
            PlanDialog(parent, title, plan, answer, partial(start, [*names]), partial(start, [*names], True)).open()
        else:
            start([*names])

    session.send(PlanProjects(project_ids=[*names]), planned, owner=parent)


def report_outcomes(
    session: Session, parent: QWidget, names: Names, outcomes: Sequence[Outcome], retry: Callable[[list[str]], object]
) -> None:
    """Report the projects that were refused. `retry` is given their ids once a remedy has been applied."""
    errors = {one.project_id: one.error for one in outcomes if one.error}
    again = partial(retry, [*errors])
    if len(outcomes) == len(errors) == 1:
        ((project_id, error),) = errors.items()
        session.report(error, again, project_id=project_id)
    elif remediable := remediable_error([*errors.values()]):
        session.report(remediable, again)
    elif errors:
        report_refusals(parent, [(names[key], error) for key, error in errors.items()])
