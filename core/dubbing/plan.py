"""The one plan: what an order will do, with which engines, downloads, costs and warnings.

It is a pure function of the project, the order and what is installed. Dialogs and assistants are shown its value. A job
plans each step with the same function just before it runs it, so it differs only by what has been learnt since: the
language and the speakers that recognition found, an edit, or a download that failed.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Download, Stage, Step, Use
from core.dubbing.stages.cast import Cast
from core.dubbing.stages.check import Check
from core.dubbing.stages.export import Export
from core.dubbing.stages.find_speakers import FindSpeakers
from core.dubbing.stages.fit import Fit
from core.dubbing.stages.separate import Separate
from core.dubbing.stages.series import KeepParts, NameSpeakers, TakeParts
from core.dubbing.stages.transcribe import Transcribe
from core.dubbing.stages.translate import Translate
from core.dubbing.stages.voice import Voice
from core.engines.engine import Engine
from core.engines.models.catalog import ModelKind
from core.errors import Code, DubroomError, Notice
from core.messages import tr
from core.model.job import Order, StageName
from core.model.project import Project, ProjectSettings

STAGES: tuple[type[Stage], ...] = (
    *(Transcribe, FindSpeakers, NameSpeakers),
    *(TakeParts, Cast, KeepParts),
    *(Separate, Translate, Voice, Fit, Check, Export),
)
"""In the order in which they run. Each runs in every language before the next begins, so a model loads once."""
DRAFT_STAGES = (Separate, Translate, Voice, Fit)
"""Those that each portion of a first dub goes through before it joins the project."""


@dataclass(frozen=True, slots=True)
class Plan:
    project: Project
    order: Order
    steps: tuple[tuple[type[Stage], Step], ...]

    @property
    def has_work(self) -> bool:
        """Separating counts only while its model is to be fetched: the preview and the export complete the rest."""
        fetches = any(engine.download for engine in self.engines("separator"))
        return fetches or any(stage.reported_as for stage, _ in self.steps if stage is not Separate)

    @property
    def downloads(self) -> list[Download]:
        """Each once, though several voices may share it."""
        models = {model.packages: model for use in self._uses() if (model := use.engine.download)}
        possible = [download for _, step in self.steps for download in step.possible_downloads]
        return [*(Download(model.name, model.size_bytes) for model in models.values()), *possible]

    @property
    def costs(self) -> tuple[Notice, ...]:
        """What each provider will bill for each kind of work, over all the languages."""
        groups: dict[tuple[str, ModelKind], list[Use]] = {}
        for use in self._uses():
            groups.setdefault((use.engine.resource, use.engine.kind.name), []).append(use)
        costs = (uses[0].engine.cost(_characters(uses), uses[0].duration_ms) for uses in groups.values())
        return tuple(dict.fromkeys(filter(None, costs)))

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """The costs, and then whatever else the order's owner should know first."""
        own = (
            self.order.about(step.project.language if stage.per_language else "", notice)
            for stage, step in self.steps
            for notice in step.warnings
        )
        return tuple(dict.fromkeys((*self.costs, *own)))

    @property
    def resources(self) -> set[str]:
        own = {project_resource(self.project.id)} if self.order.processes else set()
        return (
            own | {use.engine.resource for use in self._uses()} | {r for _, step in self.steps for r in step.resources}
        )

    @property
    def weights(self) -> dict[StageName, float]:
        """Each stage's share of the progress."""
        planned = {stage for stage, _ in self.steps}
        counts = {stage: len(self.order.languages) if stage.per_language else 1 for stage in planned}
        return {stage.reported_as: stage.share * count for stage, count in counts.items() if stage.reported_as}

    def engines(self, kind: ModelKind) -> list[Engine[Any, Any]]:
        """Those that are settled, in the order of their first use."""
        return list({use.engine.id: use.engine for use in self._uses() if use.engine.kind.name == kind}.values())

    def _uses(self) -> Iterator[Use]:
        return (use for _, step in self.steps for use in step.uses.values())


def plan(project: Project, order: Order, inventory: Inventory, without: Collection[type[Stage]] = ()) -> Plan:
    """Raises whatever is certain to fail."""
    steps, foreseen = [], project
    for stage in (stage for stage in STAGES if stage not in without):
        for language in languages_of(stage, project, order):
            if step := plan_step(stage, foreseen.in_language(language), order, inventory):
                steps.append((stage, step))
                if step.change:
                    foreseen = replace(step.change.apply(foreseen), revision=project.revision)
    return Plan(project, order, tuple(steps))


def plan_step(stage: type[Stage], project: Project, order: Order, inventory: Inventory) -> Step | None:
    step = stage.plan(project, order, inventory)
    for use in step.uses.values() if step else ():
        check_confirmed(project.settings, use.engine)
    return step


def languages_of(stage: type[Stage], project: Project, order: Order) -> list[str]:
    """The languages to run a stage in. One that was removed since the order was given is left out."""
    if not stage.per_language:
        return [project.settings.target_language]
    return [language for language in order.languages if language in project.dubs]


def project_resource(project_id: str) -> str:
    """Jobs that change one project run one after another."""
    return f"project:{project_id}"


def check_confirmed(settings: ProjectSettings, engine: Engine[Any, Any]) -> None:
    if engine.id in settings.unconfirmed_engines:
        message = tr(
            "This project came from a file, which chose {engine}. It would be sent your content, and may charge you. "
            "Allow the file's engines in Dubroom, or choose others.",
            engine=engine.name,
        )
        raise DubroomError(Code.ENGINE_NOT_CONFIRMED, message, engines=list(settings.unconfirmed_engines))


def _characters(uses: list[Use]) -> int | None:
    amounts = [use.characters for use in uses]
    return None if None in amounts else sum(filter(None, amounts))
