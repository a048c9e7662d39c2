"""The reads that only the command line needs. None declares a tool, so only a person can send them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import InstanceOf

from core.commands.base import Command, Context, Reply
from core.commands.fields import JobRef, ProjectRef
from core.dubbing.destinations import final_path
from core.dubbing.packages import Package, PackageKind, files_at
from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo
from core.engines.models.folder import known_model
from core.errors import Code, DubroomError, Notice
from core.jobs.worker import cancelled
from core.languages import language_word
from core.media.probe import MediaInfo, probe
from core.messages import tr
from core.model.job import Destination, Job, stage_title
from core.model.project import Source
from core.model.review import Problem, reviewer, translation_problem
from core.model.segment import Segment
from core.model.series import Series
from core.model.speech import speakable
from core.model.timing import Timing, heard_speed, timing
from core.model.verdict import Verdict


class ProbeVideo(Command[MediaInfo]):
    """What a file that the person has named holds. Unlike `DescribePick`, it grants nothing."""

    exclusive = False

    path: Path

    def run(self, context: Context) -> Reply[MediaInfo]:
        return Reply(probe(self.path))


class ReadSeriesFile(Command[Series]):
    """A file's series, which is not added to the library. A file that doesn't exist yet has an empty one."""

    exclusive = False

    path: Path

    def run(self, context: Context) -> Reply[Series]:
        from core.store import series_file  # deferred: few runs have one

        return Reply(series_file.read_or_start(self.path).series)


class NameFiles(Command[tuple[Destination, ...]]):
    """The files that a dub of this video is exported to, each with the options of `like`."""

    exclusive = False

    video_path: Path
    has_picture: bool
    output: Path | None
    """None puts the files beside the video."""
    is_folder: bool
    package: PackageKind | None
    like: InstanceOf[Destination]

    def run(self, context: Context) -> Reply[tuple[Destination, ...]]:
        video, like = self.video_path, self.like
        source, place = Source(str(video), 0, self.has_picture), self.output or video.parent
        names_file = self.output and not self.is_folder
        if self.package:
            return Reply(files_at(place, None if names_file else video.stem, self.package, like, source))
        if names_file:
            return Reply((replace(like, path=str(place)),))
        # Without a package, a name doesn't tell which stem the file holds.
        each = Package("each", replace(like, stem="mix")).files(place, video.stem, source)
        return Reply(tuple(replace(file, stem=like.stem) for file in each))


class FinalPath(Command[Path]):
    """Where an export to `path` would go: with its links resolved, and with its format's extension."""

    exclusive = False

    path: Path
    video_path: Path
    has_picture: bool

    def run(self, context: Context) -> Reply[Path]:
        source = Source(os.path.realpath(self.video_path), 0, self.has_picture)
        return Reply(final_path(context.library.outputs, source, str(self.path), context.actor))


class CheckOutput(Command[None]):
    """Refuses a file that could not be written now, or that is one of `inputs`."""

    exclusive = False

    path: Path
    overwrite: bool
    inputs: list[Path]

    def run(self, context: Context) -> Reply[None]:
        context.library.outputs.check(self.path, context.actor, self.overwrite, self.inputs)
        return Reply(None)


class AwaitJob(Command[Job]):
    """The job once it ends or the time is up. The caller's `progress` hears each stage's title and fraction."""

    exclusive = False

    job_id: JobRef
    seconds: float | None = None

    def run(self, context: Context) -> Reply[Job]:
        def watch(job: Job) -> None:
            if job.stage == "installing" and job.detail:
                context.progress(job.stage_progress, tr("Downloading {model}", model=job.detail))
            elif job.stage != "waiting":
                context.progress(job.stage_progress, stage_title(job.stage))

        seconds = float("inf") if self.seconds is None else self.seconds
        return Reply(context.library.jobs.wait(self.job_id, seconds, context.abandoned, watch))


class ExplainFailure(Command[DubroomError]):
    """Why a job did not succeed. A blocked export's own message gives remedies that only the editor has."""

    exclusive = False

    job_id: JobRef
    languages: list[str]
    """The languages of the file that it was to write next."""

    def run(self, context: Context) -> Reply[DubroomError]:
        job = context.library.jobs.get(self.job_id)
        if not job.error:
            return Reply(cancelled())
        for language in self.languages if job.error.code is Code.EXPORT_BLOCKED else ():
            segments = context.library.projects.get(job.project_id or "").in_language(language).segments
            has_speech = any(speakable(segment.target_text) for segment in segments)
            if not has_speech and "translationFailed" in map(translation_problem, segments):
                message = tr(
                    "No line could be translated into {language}, so nothing was exported. Check --from, or name "
                    "another --translator.",
                    language=language_word(language),
                )
                return Reply(DubroomError(Code.EXPORT_BLOCKED, message))
        return Reply(DubroomError(job.error.code, job.error.message))


@dataclass(frozen=True, slots=True)
class LineReport:
    segment: Segment
    speaker_name: str
    voice: str
    speed: float
    timing: Timing
    problems: list[Problem]
    verdict: Verdict | None


@dataclass(frozen=True, slots=True)
class DubReport:
    source_language: str
    lines: list[LineReport]


class ReviewDub(Command[DubReport]):
    """Every line in one language, with its timing and problems."""

    exclusive = False

    project_id: ProjectRef
    language: str

    def run(self, context: Context) -> Reply[DubReport]:
        project = context.library.projects.get(self.project_id).in_language(self.language)
        voicing = context.library.recordings.of(project).voicing
        problems = reviewer(project, voicing)

        def report(segment: Segment) -> LineReport:
            found = voicing(segment)
            return LineReport(
                segment,
                project.speakers[segment.speaker_id].name,
                project.dub.part(segment.speaker_id).voice,
                heard_speed(segment, found.delivery) if found.delivery else 1.0,
                timing(segment, found.duration_ms or 0),
                problems(segment),
                found.verdict,
            )

        return Reply(DubReport(project.settings.source_language, list(map(report, project.segments))))


class CatalogModels(Command[list[tuple[ModelInfo, bool]]]):
    """Models of the catalog, each with whether it is installed. It refuses an id that the catalog lacks."""

    exclusive = False

    ids: list[str] | None = None
    """None lists them all, the built-in voices too."""

    def run(self, context: Context) -> Reply[list[tuple[ModelInfo, bool]]]:
        models = catalog.all_models() if self.ids is None else map(known_model, self.ids)
        return Reply([(model, context.library.models.is_installed(model.id)) for model in models])


class StandInNotices(Command[list[Notice]]):
    """A warning for each of these engines that `--installed-only` will replace with one that is installed."""

    exclusive = False

    engine_ids: list[str]

    def run(self, context: Context) -> Reply[list[Notice]]:
        is_installed = context.library.models.is_installed
        missing = (one for one in self.engine_ids if catalog.find_model(one) and not is_installed(one))
        messages = (
            tr("{model} is not installed, so the best installed one is used instead.", model=one) for one in missing
        )
        return Reply([Notice("modelFallback", message) for message in messages])


class ConsentText(Command[str]):
    """What the person must agree to before `GiveConsent`. Unlike `ListProviders`, it opens no keyring."""

    exclusive = False

    provider: str

    def run(self, context: Context) -> Reply[str]:
        return Reply(context.library.providers.consent_text(self.provider))
