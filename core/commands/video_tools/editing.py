"""The tools that make a video from one or more others."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from core.commands.base import Context, Reply, Tool
from core.commands.fields import EXPLAINED, FilePath
from core.commands.video_tools import errors
from core.commands.video_tools.base import (
    JobTool,
    Overwrite,
    Pixels,
    Result,
    Seconds,
    Target,
    VideoPath,
    Written,
    apart_if_long,
    checked_span,
    chosen_format,
    duration_s,
    granted_input,
    granted_output,
    megabytes,
)
from core.errors import DubroomError, Notice, invalid
from core.jobs.run import Run
from core.media.editing import edits, reshaping
from core.media.editing.reshaping import FilterName, Reshaping
from core.media.pictures.reader import require_picture
from core.media.probe import Picture
from core.messages import tr

Operation = Literal["resize", "crop", "rotate", "trim", "filter", "convert"]
Edit = Callable[..., Sequence[Notice]]
"""One of `edits`, with the arguments before its destination already given."""

OPERATION_ARGUMENTS: dict[Operation, tuple[str, ...]] = {
    "resize": ("width", "height"),
    "crop": ("width", "height", "x", "y"),
    "rotate": ("angle",),
    "trim": ("start", "end"),
    "filter": ("filter_type", "amount"),
    "convert": (),
}
_FORMATS = {"mp4": "mp4", "m4v": "mp4", "mov": "mov", "avi": "avi", "webm": "webm", "mkv": "mkv"}
_LARGEST_SIDE = 16384  # The encoders take no larger picture.
_LONGEST_STEM = 60  # This many characters of any script fit a file system's 255 bytes.


class WrittenVideo(Written):
    duration: float
    width: int
    height: int
    file_size_mb: float
    processing_time: float


class _Editing(JobTool):
    def make(self, context: Context, edit: Edit, target: Target, file_format: str) -> Reply[Result]:
        def work(run: Run) -> Result:
            began = time.monotonic()
            run.warn(*target.write(lambda partial_file: apart_if_long(run, edit, partial_file, file_format)))
            picture = require_picture(target.path)
            return WrittenVideo(
                output_path=str(target.path),
                duration=duration_s(target.path),
                width=picture.width,
                height=picture.height,
                file_size_mb=megabytes(target.path),
                processing_time=round(time.monotonic() - began, 3),
            )

        return self.as_job(context, target.inputs, work, file_format)


class ProcessVideo(_Editing):
    """Make a new video by one operation: resize (width, height; one keeps the aspect), crop (also x, y), rotate (angle,
    clockwise), trim (start, end, in seconds), filter (filter_type, amount) or convert (output_format).

    Sizes and positions are those of the picture as a player shows it. A trim is frame-exact and encodes only its edges;
    a conversion copies the streams that the new container takes. Sound, subtitles, chapters and tags are kept.
    """

    tool = Tool("video_process", "Process a video", destructive=True, idempotent=False, video_error=errors.PROCESSING)

    video_path: VideoPath
    operation: Operation
    """What to do."""
    output_path: Annotated[FilePath | None, EXPLAINED] = None
    """Left out, beside the input if that folder is granted, or else in the exports folder."""
    width: Pixels | None = None
    """For resize and crop, in pixels. A resize with only one side given keeps the aspect."""
    height: Pixels | None = None
    """For resize and crop, in pixels. A crop with a side left out runs to the picture's edge."""
    x: Annotated[int, Field(ge=0)] | None = None
    """For crop: pixels from the left edge. 0 if left out."""
    y: Annotated[int, Field(ge=0)] | None = None
    """For crop: pixels from the top edge. 0 if left out."""
    angle: float | None = None
    """For rotate: degrees clockwise, negative for anticlockwise. The frame grows to hold the whole picture."""
    start: Seconds | None = None
    """For trim: the first second to keep. The video's start if left out."""
    end: Seconds | None = None
    """For trim: the second to stop at. The video's end if left out."""
    filter_type: FilterName | None = None
    """For filter: which one."""
    amount: Annotated[Annotated[float, Field(ge=-5, le=5)] | None, EXPLAINED] = None
    """A filter's strength: 1 by default, 0 for none. Below 0 lowers brightness or contrast."""
    output_format: Literal["mp4", "avi", "mov", "webm"] | None = None
    """The container, needed for convert. If left out: that of output_path's extension, or else the input's."""
    overwrite: Overwrite = False

    def run(self, context: Context) -> Reply[Result]:
        source = granted_input(context, self.video_path)
        output = None if self.output_path is None else granted_output(context, self.output_path)
        self._check_arguments()
        own = _FORMATS.get(source.suffix.lower().removeprefix("."), "mp4")
        file_format = chosen_format(output or Path(), _FORMATS, self.output_format, "output_format", own)
        edit, label = self._edit(source, require_picture(source))
        output = output or self._automatic_path(context, source, label, file_format)
        return self.make(context, edit, Target(context, output, self.overwrite, [source]).checked(), file_format)

    def _check_arguments(self) -> None:
        own = OPERATION_ARGUMENTS[self.operation]
        for field in (name for names in OPERATION_ARGUMENTS.values() for name in names):
            if field not in own and getattr(self, field):
                message = tr(
                    "{field} does not apply to {operation}. Leave it out, or do that operation in a call of its own.",
                    field=field,
                    operation=self.operation,
                )
                raise invalid(field, message)
        needed = {"filter": own[:1], "convert": ("output_format", "output_path")}.get(self.operation, own[:2])
        if all(getattr(self, field) is None for field in needed):
            message = tr("{operation} needs {fields}.", operation=self.operation, fields=tr(" or ").join(needed))
            raise invalid(needed[0], message, rule="required")

    def _edit(self, source: Path, picture: Picture) -> tuple[Edit, str]:
        """Also gives the word for an automatic file name."""
        if self.operation == "convert":
            return partial(edits.convert, source), "converted"
        if self.operation == "trim":
            start, end = checked_span(source, self.start or 0, self.end)
            return partial(edits.trim, source, start, end), f"trimmed_{start:g}-{end:g}"
        shape, label = self._reshaping(picture)
        if max(shape.size) > _LARGEST_SIDE:
            message = tr("The result would have a side of over {maximum} pixels. Ask for less.", maximum=_LARGEST_SIDE)
            field = next(name for name in OPERATION_ARGUMENTS[self.operation] if getattr(self, name) is not None)
            raise invalid(field, message, maximum=_LARGEST_SIDE)
        return partial(edits.reshape, source, shape), label

    def _reshaping(self, picture: Picture) -> tuple[Reshaping, str]:
        if self.filter_type:
            amount = 1.0 if self.amount is None else self.amount
            if amount < 0 and self.filter_type not in ("brightness", "contrast"):
                message = tr("amount must be at least 0 for {filter}.", filter=self.filter_type)
                raise invalid("amount", message, minimum=0)
            return reshaping.filtered(picture, self.filter_type, amount), self.filter_type
        if self.operation == "rotate":
            return reshaping.rotated(picture, self.angle or 0), f"rotated_{self.angle:g}"
        if self.operation == "resize":
            shape = reshaping.resized(picture, self.width, self.height)
            return shape, "resized_{}x{}".format(*shape.size)
        x, y = self.x or 0, self.y or 0
        width = _within(picture, ("x", x), ("width", self.width), picture.width)
        height = _within(picture, ("y", y), ("height", self.height), picture.height)
        return reshaping.cropped(picture, x, y, width, height), f"cropped_{width}x{height}+{x}+{y}"

    def _automatic_path(self, context: Context, source: Path, label: str, file_format: str) -> Path:
        grants = context.library.grants
        stem = f"{source.stem[:_LONGEST_STEM]}_{label}"
        beside = grants.covers(source.with_name(stem), writing=True) and os.access(source.parent, os.W_OK)
        folder = source.parent if beside else grants.exports_folder()
        paths = (folder / f"{stem}{f'_{number}' if number > 1 else ''}.{file_format}" for number in count(1))
        return next(path for path in paths if self.overwrite or not os.path.lexists(path))


class MergeVideos(_Editing):
    """Join videos end to end, fitted to the first.

    Clips that match are copied without loss. Otherwise each gets the first one's size (with black bars), frame rate and
    orientation, and a clip with no sound gets silence.
    """

    tool = Tool("video_merge", "Merge videos", destructive=True, idempotent=False, video_error=errors.PROCESSING)
    input_field = "video_paths"

    video_paths: Annotated[list[FilePath], Field(min_length=1, max_length=1000)]
    """The full paths of granted video files, in order. One may be given more than once."""
    output_path: FilePath
    """Where to save it. The extension picks the container: mp4, mov, mkv, webm or avi."""
    overwrite: Overwrite = False

    def run(self, context: Context) -> Reply[Result]:
        sources = []
        for index, path in enumerate(self.video_paths):
            try:
                sources.append(granted_input(context, path, self.input_field))
            except DubroomError as error:
                error.details["index"] = index
                raise
        output = granted_output(context, self.output_path)
        file_format = chosen_format(output, _FORMATS, None, "output_path", "mp4")
        target = Target(context, output, self.overwrite, sources).checked()
        return self.make(context, partial(edits.merge, sources), target, file_format)


def _within(picture: Picture, offset: tuple[str, int], length: tuple[str, int | None], side: int) -> int:
    """The length of one side of a crop. `offset` and `length` are arguments, each with its name."""
    for (field, value), maximum in ((offset, side - 1), (length, side - offset[1])):
        if value is not None and value > maximum:
            message = tr(
                "The crop is outside the {width}×{height} picture: {field} must be at most {maximum}.",
                width=picture.width,
                height=picture.height,
                field=field,
                maximum=maximum,
            )
            raise invalid(field, message, maximum=maximum)
    return length[1] or side - offset[1]
