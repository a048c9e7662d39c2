"""A dubbing job: whichever of transcribe, translate, voice, fit and export its order asks for, in that order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.engines.providers.registry import is_remote
from core.engines.transcribe.languages import whisper_code
from core.errors import Code, DubroomError, Notice, invalid
from core.jobs import casting, choosing, exporting, tasks, transcribing, translating, voicing
from core.jobs.run import Run
from core.jobs.sources import source_path
from core.languages import language_word, same_language
from core.media.formats import SUBTITLE_FORMATS, format_of
from core.media.probe import probe
from core.messages import tr
from core.model.history import Actor
from core.model.job import Job, Order, Stage
from core.model.project import Project

if TYPE_CHECKING:
    from core.library import Library

_SHORT_VIDEO_MS = 180_000
"""Up to here, the moment saved by loading models a stage early is worth the memory."""


@dataclass(frozen=True, slots=True)
class Forecast:
    """The engines that an order would use, and what its owner should know first."""

    model: str = ""
    translator: str = ""
    """Empty while it depends on a language that is yet to be detected."""
    voices: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()


def foresee(library: Library, project: Project, order: Order) -> Forecast:
    """Raise whatever can be known to fail before the long work, apart from the destination."""
    settings, model, translator = project.settings, "", ""
    notices: list[Notice | None] = []
    if order.transcribe:
        if probe(source_path(library, settings.source)).audio_track(settings.audio_track) is None:
            raise DubroomError(Code.NO_AUDIO, tr("The video has no sound. Give its lines as a subtitle file."))
        model = choosing.best_ready(library, choosing.recognisers(settings), "recogniser", order.install)
        if is_remote(model):
            notices.append(library.providers.billing(model, "recogniser", None, settings.source.duration_ms))
        elif settings.source_language:
            whisper_code(settings.source_language)
    advice = tr("Set it in edit_project's settings, then try again.")
    if (order.translate or order.voice) and not settings.target_language:
        raise invalid("targetLanguage", tr("The project has no target language. Choose one first."), next=advice)
    rows = voicing.selected(project, order.translate)
    rows = list(filter(translating.lacks_translation, rows)) if order.translate == "missing" else rows
    source = settings.source_language
    if order.translate and (rows or order.transcribe) and not same_language(source, settings.target_language):
        if not source and not order.transcribe:
            raise invalid("sourceLanguage", tr("The project has no source language. Choose one first."), next=advice)
        best = choosing.best_ready(library, choosing.translators(settings, source), "translator", order.install)
        translator = best if source or settings.translator else ""
        if is_remote(best):
            characters = None if order.transcribe else sum(len(row.source_text) for row in rows)
            notices.append(library.providers.billing(best, "translator", characters, None))
    voices = _foresee_voices(library, project, order)
    for voice, characters in voices.items():
        if is_remote(voice):
            notices.append(library.providers.billing(voice, "voice", characters, None))
        else:
            notices.append(casting.foreign_voice_notice(voice, settings.target_language))
    if _dubs(order):
        _check_mix(library, project)
        exporting.allowance_notice(library, project, order.require_full_dub)
    return Forecast(model, translator, tuple(voices), tuple(dict.fromkeys(filter(None, notices))))


def start(
    library: Library, operation: str, actor: Actor, project: Project, order: Order, warnings: tuple[Notice, ...] = ()
) -> Job:
    """Accept an order that `foresee` has passed. `project` is the state that later edits are told from."""
    shares: dict[Stage, float] = {
        "transcribing": 60 * order.transcribe,
        "translating": 14 * bool(order.translate),
        "voicing": 20 * bool(order.voice),
        "exporting": 6 * bool(order.export),
    }
    weights = {stage: share for stage, share in shares.items() if share}
    task = partial(_dub, accepted=project)
    return library.jobs.start(
        operation, actor, task, leased=True, project_id=project.id, order=order, weights=weights, warnings=warnings
    )


def _dub(run: Run, accepted: Project) -> dict[str, Any] | None:
    library, order, project = run.library, run.order, accepted
    translators: dict[str, str] = {}
    if order.transcribe:
        _make_room(run, "translator", "voice")
        transcribing.transcribe(run, accepted, partial(_ready_translator, run, accepted, translators))
        project = run.project()
        if _dubs(order):
            exporting.allowance_notice(library, project, order.require_full_dub)
    if order.voice and order.fit and order.install:
        voicing.improve_cast(run)
    if order.translate:
        _make_room(run, "recogniser")
        _ready_voices(run)
        translating.translate(run, project, translators)
    if order.voice:
        _make_room(run, "recogniser", *(["translator"] if order.translate else []))
        whole = order.fit or order.transcribe or order.translate
        voiced = voicing.voice(run, run.project() if whole else accepted)
        if order.export and not any(is_remote(speaker.voice) for speaker in run.project().speakers.values()):
            voiced |= voicing.voice(run, run.project())  # a line edited meanwhile would block the export
        if order.fit:
            voicing.fit(run, voiced)
    if order.export:
        return exporting.export(
            run, run.project() if order.transcribe or order.translate or order.voice else accepted, order.export
        )
    return None


def _make_room(run: Run, *kinds: str) -> None:
    """Memory peaks at the largest stage, not at their sum. A model loads again in well under a second."""
    if not run.worker.for_many_videos:
        run.worker.warm(tasks.unload, kinds)


def _ready_translator(run: Run, project: Project, translators: dict[str, str], language: str) -> None:
    """As soon as the language is known, so that a pair with no translator fails before the rest is transcribed."""
    if not run.order.translate:
        return
    if same_language(language, project.settings.target_language):
        message = tr(
            "The video is already in {language}, so its lines are only voiced.", language=language_word(language)
        )
        run.warn(Notice("sameLanguage", message))
        return
    (translators[language],) = choosing.obtain(run, choosing.translators(project.settings, language), "translator")
    if not is_remote(translators[language]) and project.settings.source.duration_ms < _SHORT_VIDEO_MS:
        run.worker.warm(tasks.load_translator, translators[language], run.library.models)
    if run.order.voice:
        run.worker.warm(
            tasks.measure_source, exporting.mix_plan(run.library, project, Path(project.settings.source.path))
        )


def _ready_voices(run: Run) -> None:
    """While the translator works, which on a few lines leaves a core idle."""
    project = run.project()
    voices = dict.fromkeys(project.speakers[row.speaker_id].voice for row in project.segments if run.order.voice)
    for voice in list(voices)[: 3 if project.settings.source.duration_ms < _SHORT_VIDEO_MS else 1]:
        if not is_remote(voice):
            run.worker.warm(tasks.load_voice, voice, run.library.models)
    if _dubs(run.order):
        run.worker.preload("core.media.export")


def _foresee_voices(library: Library, project: Project, order: Order) -> dict[str, int | None]:
    """Each voice, with the characters that it has to say where they are known."""
    voices: dict[str, int | None] = {}
    if order.voice and (order.transcribe or order.translate):
        voices = dict.fromkeys(speaker.voice for speaker in project.speakers.values())
    elif order.voice:
        for one in set(
            voicing.missing(library.recordings.of(project), voicing.selected(project, order.voice)).values()
        ):
            voices[one.voice] = (voices.get(one.voice) or 0) + len(one.text)
    for voice in voices:
        ranked = [voice] if voice else choosing.voices(project.settings.target_language)
        choosing.best_ready(library, ranked, "voice", order.install)
    return voices


def _dubs(order: Order) -> bool:
    return order.export is not None and format_of(Path(order.export.path)) not in SUBTITLE_FORMATS


def _check_mix(library: Library, project: Project) -> None:
    path = source_path(library, project.settings.source)
    if project.settings.audio_mode == "separate":
        from core.media.mixer import check_separable  # deferred: it loads NumPy

        check_separable(probe(path), project.settings.audio_track)
