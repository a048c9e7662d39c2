"""What the command line reads from its private library. Only a person can send these."""

import os
from dataclasses import dataclass
from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.fields import JobRef, ProjectRef
from core.dubbing.destinations import final_path
from core.model.job import Job, stage_title
from core.model.project import Source
from core.model.review import Problem, reviewer
from core.model.segment import Segment
from core.model.timing import Timing, heard_speed, timing
from core.model.verdict import Verdict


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
            if job.stage != "waiting":
                context.progress(job.stage_progress, f"{stage_title(job.stage)} {job.detail}".strip())

        seconds = float("inf") if self.seconds is None else self.seconds
        return Reply(context.library.jobs.wait(self.job_id, seconds, context.abandoned, watch))


@dataclass(frozen=True, slots=True)
class ReviewedLine:
    segment: Segment
    speaker_name: str
    voice: str
    speed: float
    timing: Timing
    problems: list[Problem]
    verdict: Verdict | None


@dataclass(frozen=True, slots=True)
class ReviewedDub:
    source_language: str
    lines: list[ReviewedLine]


class ReviewDub(Command[ReviewedDub]):
    """Every line in one language, with its timing and problems."""

    exclusive = False

    project_id: ProjectRef
    language: str

    def run(self, context: Context) -> Reply[ReviewedDub]:
        project = context.library.projects.get(self.project_id).in_language(self.language)
        voicing = context.library.recordings.of(project).voicing
        problems = reviewer(project, voicing)
        lines = [
            ReviewedLine(
                segment,
                project.speakers[segment.speaker_id].name,
                project.dub.part(segment.speaker_id).voice,
                heard_speed(segment, delivery) if (delivery := voicing(segment).delivery) else 1.0,
                timing(segment, voicing(segment).duration_ms or 0),
                problems(segment),
                voicing(segment).verdict,
            )
            for segment in project.segments
        ]
        return Reply(ReviewedDub(project.settings.source_language, lines))


class ConsentText(Command[str]):
    """What the person must agree to before `GiveConsent`. Unlike `ListProviders`, it opens no keyring."""

    exclusive = False

    provider: str

    def run(self, context: Context) -> Reply[str]:
        return Reply(context.library.providers.consent_text(self.provider))
