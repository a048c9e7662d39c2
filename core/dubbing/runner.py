"""Carries out an order, step by step. Downloading, loading and unloading models happen here, and follow the plan."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from core.dubbing.destinations import holds_sound
from core.dubbing.installing import install
from core.dubbing.inventory import Inventory
from core.dubbing.mix_plan import mix_plan
from core.dubbing.orders import order_left, removal_notices, without_removed_languages
from core.dubbing.plan import DRAFT_STAGES, STAGES, languages_of, plan, plan_step
from core.dubbing.stages.base import Handover, Stage, Step
from core.dubbing.stages.cast import Cast
from core.dubbing.stages.export import Export
from core.dubbing.stages.translate import Translate
from core.engines.engine import RECOGNISER, TRANSLATOR, Engine, unload_all_but
from core.engines.in_worker import in_worker
from core.errors import Code, DubroomError, Notice
from core.events import Events
from core.jobs.run import Run
from core.jobs.worker import Worker
from core.languages import language_name
from core.model.job import MODELS, Order
from core.model.project import Project
from core.store.projects import Projects
from core.store.recordings import Recordings

_MOST_LOADED_EARLY = 3
_MOST_LINES_TO_LOOK_AHEAD = 2000
"""With more lines, planning the next step early takes longer than loading its models."""


@dataclass(frozen=True, slots=True)
class Runner:
    stages: Mapping[type[Stage], Stage]
    inventory: Callable[[], Inventory]
    projects: Projects
    recordings: Recordings
    events: Events

    def carry_out(self, run: Run, accepted: Project) -> None:
        """A job that starts at once takes its first step from `accepted`, so no later edit is overwritten."""
        handover: Handover = Handover(
            cache(partial(self._language_heard, run, accepted.id)),
            lambda draft: self._cast_draft(run, handover, draft),
            lambda draft, ids, place: self._dub_draft(run, handover, draft, ids, place),
            partial(self._resume_hearing, run),
        )
        snapshot = None if run.waited else accepted
        if run.waited:
            self._catch_up(run, self.projects.get(accepted.id))
            if run.order.transcribe or run.order.find_speakers or run.order.name_speakers:
                # The video before this one left about 200 MB in the worker, which unloading its models doesn't free.
                run.worker.close_if_idle()
        for stage in STAGES:
            languages = languages_of(stage, snapshot or self.projects.get(accepted.id), run.order)
            for index, language in enumerate(languages):
                project = snapshot or self.projects.get(accepted.id)
                if language not in project.dubs or (stage.per_language and language in handover.failures):
                    continue
                run.check()
                run.work_on(language if stage.per_language else "", index, len(languages))
                with _apart(run, handover):
                    if step := self._ready(run, stage, project.in_language(language), run.order):
                        snapshot = None
                        self._take(run, stage, step, handover)
            self._strike(run, stage, snapshot or self.projects.get(accepted.id))
        for language, error in handover.failures.items():
            raise DubroomError(error.code, f"{language_name(language)}: {error.message}", **error.details)

    def _catch_up(self, run: Run, project: Project) -> None:
        """The project may have changed while the job waited, and with it what the job has to do and will cost."""
        run.warn(*removal_notices(run.order, project))
        run.update(order=order_left(run.job, run.order, project))
        run.warn(*plan(project, run.order, self.inventory()).costs)

    def _strike(self, run: Run, stage: type[Stage], project: Project) -> None:
        """Take the finished stage out of the order, and any language that has been removed meanwhile."""
        if notices := removal_notices(run.order, project):
            run.work_on("", 0, 1)
            run.warn(*notices)
        if (rest := without_removed_languages(run.order.without(stage.fulfils), project)) != run.order:
            run.update(order=rest)
        if rest.exports:
            # A dub that must be full fails as soon as the transcript proves too long, before more is paid for.
            plan_step(Export, project, rest, self.inventory())

    def _take(self, run: Run, stage: type[Stage], step: Step, handover: Handover) -> None:
        run.warn(*step.warnings)
        if stage.reported_as:
            self._load_models(run, stage, step, run.order)
            run.enter(stage.reported_as)
        if stage is Translate and run.order.fit:
            self._measure_source(run, step.project)
        self.stages[stage].run(run, step, handover)
        if stage.reported_as:
            run.advance(1)

    def _cast_draft(self, run: Run, handover: Handover, draft: Project) -> None:
        if language := _language_of_portions(run, handover, draft):
            run.work_on(language, 0, 1)
            with _apart(run, handover):
                if step := self._ready(run, Cast, draft.in_language(language), replace(run.order, transcribe=False)):
                    self._take(run, Cast, step, handover)

    def _dub_draft(
        self, run: Run, handover: Handover, draft: Project, ids: tuple[int, ...], place: tuple[float, float]
    ) -> tuple[Project, list[Notice]]:
        """If one of several languages fails, its lines come blank."""
        notices: list[Notice] = []
        if not (ids and (language := _language_of_portions(run, handover, draft))):
            return draft, notices
        asked, draft = run.order, draft.in_language(language)
        order = replace(
            asked,
            transcribe=False,
            translate=ids if asked.translate else (),
            voice=ids if asked.voice else (),
            exports=(),
        )
        run.work_on(language, place[0], place[1] * len(asked.languages))
        with _apart(run, handover):
            for stage in DRAFT_STAGES:
                if step := self._ready(run, stage, draft, order):
                    if stage.reported_as:
                        self._load_models(run, stage, step, order)
                        run.enter(stage.reported_as)
                    change, own = self.stages[stage].in_draft(run, step)
                    notices += (
                        asked.about(language if stage.per_language else "", one) for one in (*step.warnings, *own)
                    )
                    draft = change.apply(draft).in_language(language)
        run.work_on("", 0, 1)
        return draft, notices

    def _resume_hearing(self, run: Run, project: Project) -> None:
        """Models load in a fraction of a second, so the stages take turns in memory as they do in any other job."""
        unload_all_but(run, [RECOGNISER.name])
        if run.order.voice:
            self._measure_source(run, project)  # This comes only now, so that the first lines don't wait for it.

    def _ready(self, run: Run, stage: type[Stage], project: Project, order: Order) -> Step | None:
        """The stage's step, with its engines installed. After a failed download, it is planned again."""
        doing = run.job.stage
        while step := plan_step(stage, project, order, self.inventory()):
            engines = [use.engine for use in step.uses.values()]
            if all(self._obtain(run, engine) for engine in engines):
                for engine in engines:
                    engine.check()
                break
        if run.job.stage != doing:
            run.enter(doing)
        return step

    def _obtain(self, run: Run, engine: Engine[Any, Any]) -> bool:
        if not (model := engine.download):
            return True
        inventory, started = self.inventory(), time.monotonic()
        try:
            # The warm worker may be busy recognising, and would keep the memory that converting a large model takes.
            with closing(Worker()) as own:
                worker = run.worker if model.kind == "voice" else own
                install(run, worker, inventory.engines.models, model.id, self.events)
        except DubroomError as error:
            # A dub can do without a separator, whatever keeps it from being installed.
            if error.code is not Code.DOWNLOAD_FAILED and (model.kind != "separator" or error.code is Code.CANCELLED):
                raise
            inventory.failed_downloads.note(model, error, time.monotonic() - started)
            return False
        return True

    def _load_models(self, run: Run, stage: type[Stage], step: Step, order: Order) -> None:
        """Unload what the step doesn't need, so that memory peaks at the largest stage and not at their sum.

        The next step's models load meanwhile, because translating a few lines leaves a core idle.
        """
        own = [use.engine for use in step.uses.values()]
        looks_ahead = not order.transcribe and len(step.project.transcript) <= _MOST_LINES_TO_LOOK_AHEAD
        upcoming = self._upcoming(stage, step.project, order) if looks_ahead else []
        if any(engine.resource == MODELS for engine in own):
            unload_all_but(run, [engine.kind.name for engine in (*own, *upcoming)])
        # Loading holds Python's lock, so the step's own model goes first and can work while the others load.
        for engine in [*own[:1], *upcoming[:_MOST_LOADED_EARLY]] if upcoming else ():
            engine.load(run)
        if own and not order.transcribe and any(map(holds_sound, order.exports)):
            run.worker.preload("core.media.export")

    def _upcoming(self, stage: type[Stage], project: Project, order: Order) -> list[Engine[Any, Any]]:
        """The engines of the next step that has any, in the same language."""
        for later in STAGES[STAGES.index(stage) + 1 :]:
            if later.per_language and (step := plan_step(later, project, order, self.inventory())) and step.uses:
                return [use.engine for use in step.uses.values()]
        return []

    def _language_heard(self, run: Run, project_id: str, language: str) -> None:
        """Settle the translators now, so that a pair that has none fails before the rest is transcribed."""
        project = self.projects.get(project_id)
        project = replace(project, settings=replace(project.settings, source_language=language))
        for target in languages_of(Translate, project, run.order):
            if step := self._ready(run, Translate, project.in_language(target), run.order):
                run.warn(*(run.order.about(target, notice) for notice in step.warnings))
                if any(use.engine.resource == MODELS for use in step.uses.values()):
                    # Its model would not fit beside the recogniser's, but importing takes most of the time anyway.
                    run.worker.preload(TRANSLATOR.device_module)

    def _measure_source(self, run: Run, project: Project) -> None:
        """The preview's and the export's loudness both need the source's sound measured, which takes one core."""
        source = mix_plan(project, Path(project.settings.source.path), self.recordings, 0)
        run.warm(in_worker, "core.media.mixer", "prepare", source)


def _language_of_portions(run: Run, handover: Handover, project: Project) -> str:
    """The language on screen, if the job dubs into it. The others follow once the transcript is whole."""
    languages = [one for one in run.order.languages if one in project.dubs and one not in handover.failures]
    return project.language if project.language in languages else next(iter(languages), "")


@contextmanager
def _apart(run: Run, handover: Handover) -> Iterator[None]:
    """Run one step. If it fails in one of several languages, the others go on."""
    language = run.job.language
    try:
        yield
    except DubroomError as error:
        if not language or len(run.order.languages) < 2 or error.code is Code.CANCELLED:
            raise
        handover.failures[language] = error
    run.release()
