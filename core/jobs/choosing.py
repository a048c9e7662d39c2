"""Which engine does a step. A named one is never swapped, and no default ever picks a server or a cloud."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from core.engines import catalog
from core.engines.catalog import ModelInfo
from core.engines.folder import not_installed
from core.engines.providers.registry import FIELDS, Kind, engine_named, is_remote
from core.errors import Code, DubroomError, Notice, invalid
from core.events import ModelsChanged
from core.jobs.worker import Relay, Worker
from core.languages import language_word
from core.messages import tr
from core.model.project import ProjectSettings

if TYPE_CHECKING:
    from core.jobs.run import Run
    from core.library import Library


_PATIENCE_SECONDS = 20
"""After failed downloads have taken this long, the network is taken to be down."""


def check_known(engine: str, kind: Kind) -> None:
    if is_remote(engine):
        engine_named(engine, kind)
    elif engine and getattr(catalog.find_model(engine), "kind", None) != kind:
        field = FIELDS[kind]
        raise invalid(field, tr("{field} names nothing that Dubroom has. Choose from its list of models.", field=field))


def check_ready(library: Library, engine: str, kind: Kind, install: bool) -> None:
    """Refuse an engine that could not start now."""
    check_known(engine, kind)
    if is_remote(engine):
        library.providers.check(engine, kind)
    elif not install and not library.models.is_installed(engine):
        raise not_installed(engine)


def recognisers(settings: ProjectSettings) -> list[str]:
    return [settings.model] if settings.model else _ids(catalog.recognisers())


def translators(settings: ProjectSettings, source: str) -> list[str]:
    """The best first. While the source language is unknown, any that translates into the target."""
    named, target = settings.translator, settings.target_language
    if is_remote(named):
        return [named]
    if ranked := [model for model in _ids(catalog.translators_into(target, source)) if named in ("", model)]:
        return ranked
    if named:
        raise catalog.wrong_translator(named, source, target)
    message = tr(
        "No translator on this computer covers {source} → {target}. Use a provider, or translated subtitles.",
        source=language_word(source) or "…",
        target=language_word(target),
    )
    raise DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field="targetLanguage")


def voices(language: str) -> list[str]:
    if ranked := _ids(catalog.voices_for(language)):
        return ranked
    message = tr(
        "No voice on this computer speaks {language}. Use a provider's voice.", language=language_word(language)
    )
    raise DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field="targetLanguage")


def best_ready(library: Library, ranked: Sequence[str], kind: Kind, install: bool) -> str:
    """The one that a job would try first."""
    best = ranked[0]
    if not install:
        best = next((engine for engine in ranked if is_remote(engine) or library.models.is_installed(engine)), best)
    check_ready(library, best, kind, install)
    return best


def obtain(run: Run, ranked: Sequence[str], kind: Kind, count: int = 1) -> list[str]:
    """The best `count` engines that are installed or, where the order allows it, can be."""
    library = run.library
    best = best_ready(library, ranked, kind, run.order.install)
    ready: list[str] = []
    failures: list[tuple[str, DubroomError]] = []
    wasted = 0.0
    with closing(Worker()) as installer:  # the warm worker may be busy, and would keep what converting takes
        for engine in ranked:
            if len(ready) == count:
                break
            if is_remote(engine) or library.models.is_installed(engine):
                ready.append(engine)
            elif run.order.install and wasted < _PATIENCE_SECONDS:
                stage, started = run.job.stage, time.monotonic()
                try:
                    install(run, engine, run.worker if kind == "voice" else installer)
                    ready.append(engine)
                except DubroomError as error:
                    if error.code is not Code.DOWNLOAD_FAILED:
                        raise
                    failures.append((engine, error))
                    wasted += time.monotonic() - started
                run.enter(stage)
    if not ready:
        raise failures[0][1]
    if ready[0] != best:
        message = tr("{wanted} could not be downloaded, so {used} is used instead.", wanted=best, used=ready[0])
        run.warn(Notice("modelFallback", message))
    return ready


def install(run: Run, model_id: str, worker: Worker) -> None:
    run.enter("installing", model_id)
    progress = Relay(lambda done, total: run.report(done / max(total, 1)))
    worker.call(run.stop, run.library.models.install, model_id, progress)
    run.library.events.publish(ModelsChanged())


def _ids(models: Sequence[ModelInfo]) -> list[str]:
    return [model.id for model in models]
