"""What a project needs separated, and how its mix gets the result, for the preview and the export alike."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from core.engines.in_worker import in_worker
from core.engines.models.folder import ModelFolder
from core.engines.models.packages import SPLEETER
from core.engines.separate.interface import VOICE_LOWERED, SeparateRequest
from core.jobs.run import Run
from core.media.plans import MixPlan, Separation, Span
from core.model.project import Project, ProjectSettings
from core.model.speech import speakable


def wants_separation(settings: ProjectSettings) -> bool:
    return settings.audio_mode in ("auto", "separate") and not settings.background


def model_version(settings: ProjectSettings, models: ModelFolder) -> str | None:
    """None unless the project is separated and the model is installed."""
    return models.version(SPLEETER) if wants_separation(settings) and models.is_installed(SPLEETER) else None


def separate_request(project: Project, source: Path, cache: Path, allowance: int | None) -> SeparateRequest:
    """It covers every line, with or without a recording, so that one result serves each language."""
    speech = tuple(Span(row.spoken_start_ms, row.spoken_end_ms) for row in project.segments.rows(0, allowance))
    return SeparateRequest(SPLEETER, source, project.settings.audio_track, cache, speech)


def with_background(plan: MixPlan, project: Project, models: ModelFolder, run: Run | None = None) -> MixPlan:
    """The plan with what its background needs. The mix of a job's `run` separates whatever the cache lacks."""
    settings, version = project.settings, model_version(project.settings, models)
    if run and any(notice.code == VOICE_LOWERED for notice in run.job.warnings):
        version = None
    if not (version or settings.background):
        return plan
    rows = (row for row in project.segments if speakable(row.source_text) and not row.keep_original)
    spoken = {Span(row.spoken_start_ms, row.spoken_end_ms) for row in rows}
    remake = partial(
        in_worker, "core.engines.separate.device", "remake", SPLEETER, models, settings.audio_mode == "auto"
    )
    separation = Separation(version, remake if run else None) if version else None
    return replace(plan, separation=separation, undubbed=tuple(spoken.difference(plan.speech)))
