"""What the video tools share: their arguments, their output files, and running as a job."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import ConfigDict, Field

from core.commands.base import Command, Context, Data, Reply
from core.commands.envelope import cost
from core.commands.fields import EXPLAINED
from core.commands.jobs import wait_for_job
from core.commands.video_tools.revocation import while_granted
from core.errors import Code, DubroomError, invalid
from core.files import write_error
from core.jobs.queue import new_job
from core.jobs.run import Run
from core.jobs.worker import Relay, cancelled
from core.media.editing.parts import LongWork
from core.media.formats import MIME_TYPES
from core.media.probe import probe
from core.messages import tr
from core.model.job import ENCODING

T = TypeVar("T")

ANSWER_WITHIN_S = 45
LIST_BUDGET_BYTES = 48_000  # The rest of a reply's 65,536 bytes is for paths and a job's envelope.
_END_SLACK_S = 0.1  # Containers state a length a little beyond their last frame.
_SNAKE_CASE = ConfigDict(alias_generator=None)
_MIME_TYPES: dict[str, str] = {
    **{str(name): kind for name, kind in MIME_TYPES.items()},
    "avi": "video/x-msvideo",
    "aac": "audio/aac",
}

VideoPath = Annotated[str, Field(min_length=1, max_length=4096, description="The full path of a granted video file.")]
Seconds = Annotated[float, Field(ge=0)]
Pixels = Annotated[int, Field(ge=1, le=8192)]
Overwrite = Annotated[bool, Field(description="Replace a file that Dubroom wrote."), EXPLAINED]


class Result(Data):
    model_config = _SNAKE_CASE


class Running(Result):
    """Follow it with get_job_status, which has the result in the end."""

    status: Literal["running"] = "running"
    job_id: str
    queue_position: int | None = Field(default=None, exclude_if=lambda position: position is None)


class Written(Result):
    output_path: str


class VideoTool(Command[Result]):
    model_config = _SNAKE_CASE
    exclusive = False
    input_field: ClassVar[str] = "video_path"
    """The argument that names the files to read."""


class JobTool(VideoTool):
    """A video tool whose work may take long. It is never refused as busy."""

    queue: Annotated[bool, EXPLAINED] = False
    """Answer at once if it must wait. Any work over 45 s answers a job_id for get_job_status.

    That answer is {status: "running", job_id}, with a queue_position while the job waits for others.
    """

    def as_job(
        self,
        context: Context,
        inputs: Sequence[Path],
        work: Callable[[Run], Result],
        file_format: str = "",
        transcribes: str = "",
    ) -> Reply[Result]:
        """Answers with the result, or with the job's id once that takes too long. Giving up before then cancels it.

        The job fails as soon as one of `inputs` loses its grant. Jobs that transcribe the same path share their saved
        batches, so they run one after another.
        """
        jobs = context.library.jobs
        outcome: list[Result | DubroomError] = []

        def task(run: Run) -> dict[str, Any]:
            try:
                with while_granted(context, inputs, self.input_field, run.stop):
                    outcome.append(result := work(run))
            except DubroomError as error:
                # The job keeps only the error's code and message, and the caller needs its details.
                outcome.append(error)
                raise
            if not isinstance(result, Written):
                return result.model_dump(mode="json")
            path = Path(result.output_path)
            described = {"path": str(path), "mimeType": _MIME_TYPES[file_format], "sizeBytes": path.stat().st_size}
            return result.model_dump(mode="json") | described

        job = new_job(self.tool.name if self.tool else "", context.actor, source_path=transcribes)
        jobs.submit(job, task, [ENCODING, *([f"transcript:{transcribes}"] if transcribes else [])])
        # The window follows its job itself.
        if context.actor.kind != "person" and not (self.queue and jobs.position(job.id)):
            job = wait_for_job(context, job.id, ANSWER_WITHIN_S)
        if job.active and context.abandoned.is_set():
            job = jobs.wait(jobs.cancel(job.id).id, ANSWER_WITHIN_S)
        if job.active:
            return Reply(Running(job_id=job.id, queue_position=jobs.position(job.id)), tr("Still running."), "accepted")
        if outcome and isinstance(outcome[0], Result):
            return Reply(outcome[0], tr("Done."), warnings=job.warnings)
        if job.error and not (outcome and job.state == "failed"):
            raise DubroomError(job.error.code, job.error.message)
        raise next((each for each in outcome if isinstance(each, DubroomError)), cancelled())


@dataclass(frozen=True, slots=True)
class Target:
    """An output file that could be written when it was checked."""

    context: Context
    path: Path
    overwrite: bool
    inputs: Sequence[Path]
    field: str = "output_path"

    def checked(self) -> "Target":
        # In a folder that is yet to be made, no file can be in the way.
        if not _missing_folders(self.context, self.path.parent, self.field):
            self.context.library.outputs.check(self.path, self.context.actor, self.overwrite, self.inputs, self.field)
        return self

    def write(self, make: Callable[[Path], T]) -> T:
        """`make` fills a temporary file, which takes the name only if it returns."""
        outputs = self.context.library.outputs
        with (
            made_folder(self.context, self.path.parent, self.field),
            outputs.writing(self.path, self.context.actor, self.overwrite, self.inputs, self.field) as partial,
        ):
            return make(partial)


@contextmanager
def made_folder(context: Context, folder: Path, field: str) -> Iterator[None]:
    """The folders that had to be made go again if the block fails and leaves them empty."""
    missing = _missing_folders(context, folder, field)
    try:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(error, folder) from error
        yield
    except BaseException:
        for each in missing:
            with suppress(OSError):
                each.rmdir()
        raise


def apart_if_long(run: Run, task: Callable[..., T], *arguments: object) -> T:
    """Calls `task(*arguments, progress)`: here if it is brief, and otherwise in the job's worker process."""
    try:
        result = task(*arguments, run.report, brief=True)
    except LongWork:
        result = run.call(task, *arguments, Relay(run.report))
    run.check()  # Closing a large file takes a while, and reports no progress.
    return result


def granted_input(context: Context, path: str, field: str = "video_path") -> Path:
    return context.library.grants.readable(path, field)


def granted_output(context: Context, path: str, field: str = "output_path") -> Path:
    return context.library.outputs.permitted(path, context.actor, field)


def chosen_format(output: Path, extensions: Mapping[str, str], named: str | None, field: str, default: str) -> str:
    """From the argument `field` if it was `named`, and else from the output's extension. The two must agree."""
    implied = extensions.get(output.suffix.lower().removeprefix("."))
    # A name such as "frame_1.5" has no extension.
    if output.suffix and implied is None and not output.suffix[1:].isdigit():
        choices = ", ".join(f".{each}" for each in extensions)
        message = tr("This tool can't write that kind of file. End output_path in {choices}.", choices=choices)
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message, field="output_path")
    if named and implied and named != implied:
        message = tr(
            "{field} is {named}, but output_path ends in {suffix}. Change one to match the other.",
            field=field,
            named=named,
            suffix=output.suffix,
        )
        raise invalid(field, message)
    return named or implied or default


def duration_s(path: Path) -> float:
    return probe(path).duration_ms / 1000


def check_time(field: str, time_s: float, path: Path) -> None:
    if time_s > duration_s(path):
        raise _past_the_end(field, duration_s(path))


def checked_span(path: Path, start: float, end: float | None) -> tuple[float, float]:
    duration = duration_s(path)
    if end is not None and end <= start:
        raise invalid("end", tr("end must be after start, which is {start} s.", start=start), exclusiveMinimum=start)
    if start >= duration:
        message = tr("start must be before the video's end, at {duration} s.", duration=duration)
        raise invalid("start", message, exclusiveMaximum=duration)
    if end is not None and end > duration + _END_SLACK_S:
        raise _past_the_end("end", duration)
    return start, min(end or duration, duration)


def megabytes(path: Path) -> float:
    return round(path.stat().st_size / 2**20, 3)


def within_reply_budget(items: Iterable[T], as_json: Callable[[T], object]) -> list[T]:
    """As many of the first items as a reply has room for."""
    kept, room = [], LIST_BUDGET_BYTES
    for item in items:
        if (room := room - cost(as_json(item))) < 0:
            break
        kept.append(item)
    return kept


def _missing_folders(context: Context, folder: Path, field: str) -> list[Path]:
    """Innermost first. Refuses to make one above a grant, as when the granted drive has been unplugged."""
    missing = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    for each in missing:
        if not context.library.grants.exports_folder().is_relative_to(each):
            granted_output(context, str(each), field)
    return missing


def _past_the_end(field: str, duration: float) -> DubroomError:
    message = tr("{field} is past the video's end: it must be at most {duration} s.", field=field, duration=duration)
    return invalid(field, message, maximum=duration)
