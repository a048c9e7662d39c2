"""What a plan may count on, and which engine does a step.

A named engine is never swapped unless the person says so, and no default ever picks a server or a cloud.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from babel.lists import format_list

from core.engines.engine import RECOGNISER, TRANSLATOR, Engine, EngineKind, Engines, Request, Result
from core.engines.models import catalog
from core.engines.models.failures import FailedDownloads, FailureReason, failed_trial
from core.engines.models.folder import not_installed
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.translate.interface import TranslateRequest, Translation
from core.errors import Code, DubroomError, Notice
from core.languages import language_word
from core.media.probe import MediaInfo
from core.messages import current_language, mark, tr
from core.model.job import Order
from core.model.project import Project
from core.model.series import Series
from core.store.recordings import ProjectRecordings

_NOT_DOWNLOADED = mark("{wanted} could not be downloaded, so {used} is used instead.")
_FALLBACKS: dict[str, str] = {
    FailureReason.NOT_PUBLISHED: mark("Mozilla has released no {wanted} model, so {used} is used instead."),
    FailureReason.FAILED_TRIAL: mark("{wanted} failed its trial and was set aside, so {used} is used instead."),
}


@dataclass(frozen=True, slots=True)
class Inventory:
    """Planning only reads through it."""

    engines: Engines
    failed_downloads: FailedDownloads
    recordings: Callable[[Project], ProjectRecordings]
    allowance: int | None
    """How many lines an export dubs, in a limited edition."""
    media: Callable[[str], MediaInfo | None] = lambda _path: None
    """What a granted file holds, or None if it can't be read now."""
    series: Callable[[str], Series | None] = lambda _project_id: None
    """The series that a project is an episode of."""
    heard_recording: Callable[[str], str | None] = lambda _project_id: None
    """The file in which an episode's series last listened to its speakers."""

    def obstacle(self, engine: Engine[Any, Any], order: Order) -> DubroomError | None:
        """Why the engine is neither installed nor to be had under this order."""
        if not (model := engine.download):
            return None
        if not order.install:
            return not_installed(engine.id)
        return (
            failed_trial(engine.id) if self.engines.models.is_set_aside(model) else self.failed_downloads.error(model)
        )

    def best(
        self, kind: EngineKind[Request, Result], ranked: Sequence[str], order: Order
    ) -> tuple[Engine[Request, Result], tuple[Notice, ...]]:
        """The first engine that can be had, with warnings that say why each better one could not."""
        obstacles: dict[str, DubroomError] = {}
        for engine in (self.engines.get(kind, engine_id) for engine_id in ranked):
            if not (obstacle := self.obstacle(engine, order)):
                return engine, fallback_notices(obstacles, engine) if order.install else ()
            obstacles[engine.id] = obstacle
        # That a publisher lacks the pair is no help to someone whose download of the next best failed.
        obstacle = min(obstacles.values(), key=lambda one: one.details.get("reason") == FailureReason.NOT_PUBLISHED)
        raise DubroomError(obstacle.code, obstacle.message, **obstacle.details)

    def recogniser(self, named: str, order: Order) -> tuple[Engine[TranscribeRequest, Heard], tuple[Notice, ...]]:
        if self.stands(RECOGNISER, named, order):
            return self.best(RECOGNISER, [named], order)
        return self.best(RECOGNISER, [one.id for one in catalog.recognisers(self.engines.models.is_installed)], order)

    def translator(
        self, named: str, source: str, target: str, order: Order
    ) -> tuple[Engine[TranslateRequest, list[Translation]], tuple[Notice, ...]]:
        """While the source language is unknown, any that translates into the target."""
        ranked = [model.id for model in catalog.translators_into(target, source)]
        if self.stands(TRANSLATOR, named, order):
            if catalog.find_model(named) and named not in ranked:
                raise catalog.wrong_translator(named, source, target)
            return self.best(TRANSLATOR, [named], order)
        if not ranked:
            message = tr(
                "No translator on this computer covers {source} → {target}. Use a provider, or translated subtitles.",
                source=language_word(source) or "…",
                target=language_word(target),
            )
            raise DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field="targetLanguage")
        return self.best(TRANSLATOR, ranked, order)

    def stands(self, kind: EngineKind[Any, Any], named: str, order: Order) -> bool:
        """Whether an engine is named, and the person has not let an installed one take its place."""
        return bool(named) and not (order.substitute and self.engines.get(kind, named).download)


def fallback_notices(obstacles: Mapping[str, DubroomError], used: Engine[Any, Any]) -> tuple[Notice, ...]:
    """One for each reason why the engines with these ids were passed over."""
    passed_over: dict[str, list[str]] = {}
    for engine_id, obstacle in obstacles.items():
        passed_over.setdefault(_FALLBACKS.get(obstacle.details.get("reason", ""), _NOT_DOWNLOADED), []).append(
            engine_id
        )
    return tuple(
        Notice("modelFallback", tr(message, wanted=format_list(ids, locale=current_language()), used=used.id))
        for message, ids in passed_over.items()
    )
