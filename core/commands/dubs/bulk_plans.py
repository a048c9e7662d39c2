"""One plan for the dubs of many projects, as a dialog shows it before a person queues them."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from core.commands.base import Command, Context, Reply
from core.commands.dubs.existing_projects import DubProject
from core.commands.dubs.plans import PlanSummary, works_with_installed
from core.commands.fields import ProjectRef
from core.dubbing.plan import Plan
from core.dubbing.stages.base import Download
from core.dubbing.stages.transcribe import Transcribe
from core.engines.providers.registry import KINDS
from core.errors import DubroomError, Notice


class PlanProjects(Command[PlanSummary]):
    """What `DubProjects` would download and cost. A project that it would refuse is left out.

    Of the warnings, only those about a voice's licence are kept. The others are each project's own.
    """

    exclusive = False

    project_ids: list[ProjectRef]

    def run(self, context: Context) -> Reply[PlanSummary]:
        plans, downloads, can_skip = list[Plan](), Counter[Download](), True
        for project_id in self.project_ids:
            with suppress(DubroomError):
                dub = DubProject(project_id=project_id, every_language=True, queue=True)
                project = dub.project(context)
                plan = context.library.dubbing.foresee(project, dub.ordered(context, project))
                if plan.has_work:
                    plans.append(plan)
                    downloads |= Counter(plan.downloads)  # What several projects need is downloaded once.
                    can_skip = can_skip and (not plan.downloads or works_with_installed(context, project, plan.order))
        engines = {
            kind: list(dict.fromkeys(engine.name for plan in plans for engine in plan.engines(kind))) for kind in KINDS
        }
        licences = dict.fromkeys(one for plan in plans for one in plan.warnings if one.code == "voiceLicence")
        costs = _costs(plans) if plans else ()
        return Reply(PlanSummary(bool(plans), engines, list(downloads.elements()), costs, tuple(licences), can_skip))


def _costs(plans: list[Plan]) -> tuple[Notice, ...]:
    """A plan adds up characters by itself. It has only one video to recognise, so the lengths are added up here."""
    steps = [step for plan in plans for step in plan.steps]
    heard = [use for stage, step in steps if stage is Transcribe for use in step.uses.values()]
    recognition = (
        engine.cost(None, sum(use.duration_ms or 0 for use in heard if use.engine.id == engine.id))
        for engine in {use.engine.id: use.engine for use in heard}.values()
    )
    rest = replace(plans[0], steps=tuple(step for step in steps if step[0] is not Transcribe))
    return (*filter(None, recognition), *rest.costs)
