"""The tools that save frames as images."""

import math
import os
import threading
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal, cast

from pydantic import Field

from core.commands.base import Context, Reply, Tool
from core.commands.fields import FilePath
from core.commands.video_tools import errors
from core.commands.video_tools.base import (
    JobTool,
    Overwrite,
    Pixels,
    Result,
    Seconds,
    Target,
    VideoPath,
    VideoTool,
    Written,
    check_time,
    checked_span,
    chosen_format,
    granted_input,
    granted_output,
    made_folder,
    within_reply_budget,
)
from core.commands.video_tools.revocation import while_granted
from core.errors import Code, DubroomError, invalid
from core.jobs.run import Run
from core.jobs.worker import cancelled
from core.media.pictures.reader import PictureReader, require_picture
from core.media.pictures.stills import ImageFormat, RgbImage, each_still, image_bytes, scaled_size, still, telling_time
from core.media.probe import Picture
from core.messages import tr

MOST_FRAMES = 10_000
_FORMATS = {"png": "png", "jpg": "jpg", "jpeg": "jpg", "webp": "webp"}
_TALLEST = 16383  # This is WebP's limit, and far more than a thumbnail needs.


class WrittenImage(Written):
    timestamp: float
    width: int
    height: int


class WrittenFrames(Result):
    frame_count: int
    output_directory: str
    output_paths: list[str]
    timestamps: list[float]
    truncated: bool
    """The two lists stop early to fit the reply. The other files go on in the same numbering."""


class ExtractFrame(VideoTool):
    """Save the frame at a timestamp, in seconds.

    It is at full size, upright and in sRGB. HDR is tone-mapped.
    """

    tool = Tool("video_extract_frame", "Extract a frame", destructive=True, video_error=errors.FRAME_EXTRACTION)

    video_path: VideoPath
    timestamp: Seconds
    """Seconds from the video's start."""
    output_path: FilePath
    """Where to save the image."""
    format: ImageFormat = "png"
    """The image format. If left out, output_path's extension decides."""
    overwrite: Overwrite = False

    def run(self, context: Context) -> Reply[Result]:
        source, output = granted_input(context, self.video_path), granted_output(context, self.output_path)
        named = self.format if "format" in self.model_fields_set else None
        image_format = chosen_format(output, _FORMATS, named, "format", self.format)
        size = scaled_size(_picture_to_save(source), 1)
        check_time("timestamp", self.timestamp, source)
        return _saved(Target(context, output, self.overwrite, [source]).checked(), self.timestamp, size, image_format)


class MakeThumbnail(VideoTool):
    """Save a small picture. With no timestamp, it picks a good frame.

    That frame is neither black nor blank.
    """

    tool = Tool("video_thumbnail", "Make a thumbnail", destructive=True, video_error=errors.FRAME_EXTRACTION)

    video_path: VideoPath
    output_path: FilePath
    """Where to save the image. The extension picks the format: jpg, png or webp."""
    timestamp: Seconds | None = None
    """Seconds from the video's start. Chosen automatically if left out."""
    width: Pixels = 320
    """In pixels. The height follows the video's aspect."""
    overwrite: Overwrite = False

    def run(self, context: Context) -> Reply[Result]:
        source, output = granted_input(context, self.video_path), granted_output(context, self.output_path)
        image_format = chosen_format(output, _FORMATS, None, "output_path", "jpg")
        picture = _picture_to_save(source)
        if self.width > (widest := _TALLEST * picture.width // picture.height):
            raise invalid("width", tr("{field} must be at most {limit}.", field="width", limit=widest), maximum=widest)
        check_time("timestamp", self.timestamp or 0, source)
        target = Target(context, output, self.overwrite, [source]).checked()
        return _saved(target, self.timestamp, scaled_size(picture, self.width / picture.width), image_format)


class ExtractFrames(JobTool):
    """Save a frame every interval seconds, up to 10,000.

    They are those on screen at start, start + interval and so on before end, named frame_0000, frame_0001 and so on.
    When the lists would not fit the reply, truncated is true and frame_count has the total.
    """

    tool = Tool("video_extract_frames", "Extract frames", destructive=True, video_error=errors.FRAME_EXTRACTION)

    video_path: VideoPath
    interval: Annotated[float, Field(gt=0)]
    """Seconds between frames."""
    start: Seconds = 0
    """The first frame's time, in seconds."""
    end: Seconds | None = None
    """The time to stop before, in seconds. The video's end if left out."""
    output_directory: FilePath
    """The folder to save them in. It is made if need be."""
    format: Literal["png", "jpg"] = "png"
    """The image format."""
    overwrite: Overwrite = False

    def run(self, context: Context) -> Reply[Result]:
        source = granted_input(context, self.video_path)
        folder = granted_output(context, self.output_directory, "output_directory")
        times = self._times(source)
        paths = [folder / f"frame_{number:04d}.{self.format}" for number in range(len(times))]
        targets = [Target(context, path, self.overwrite, [source], "output_directory") for path in paths]
        existing = {target.checked().path for target in targets if os.path.lexists(target.path)}

        def work(run: Run) -> Result:
            written: list[Path] = []

            def save(number: int, image: RgbImage) -> None:
                targets[number].write(lambda partial: partial.write_bytes(image_bytes(image, self.format)))
                written.append(paths[number])
                run.report(len(written) / len(paths))

            with made_folder(context, folder, "output_directory"):
                try:
                    each_still(source, times, save, run.check)
                except BaseException:
                    for path in set(written) - existing:
                        with suppress(OSError):
                            path.unlink()
                    raise
            listed = within_reply_budget(zip(map(str, paths), times, strict=True), list)
            return WrittenFrames(
                frame_count=len(paths),
                output_directory=str(folder),
                output_paths=[path for path, _ in listed],
                timestamps=[time_s for _, time_s in listed],
                truncated=len(listed) < len(paths),
            )

        return self.as_job(context, [source], work)

    def _times(self, source: Path) -> list[float]:
        picture = _picture_to_save(source)
        start, end = checked_span(source, self.start, self.end)
        if self.end is None:
            # The sound often runs a little past the last frame, so the picture's own end counts.
            with PictureReader(source, picture) as reader:
                end = min(end, round(float(reader.seconds(reader.end())), 3))
        # The times are exact decimals, so that 0.1 goes into 0.3 three times.
        first, interval = Fraction(str(start)), Fraction(str(self.interval))
        count = max(1, math.ceil((Fraction(str(end)) - first) / interval - Fraction(1, 10**6)))
        if count > MOST_FRAMES:
            least = math.ceil((end - start) / MOST_FRAMES * 10**6) / 10**6
            message = tr(
                "That would be over {maximum} frames: interval must be at least {least} s, or the span shorter.",
                maximum=MOST_FRAMES,
                least=least,
            )
            raise invalid("interval", message, minimum=least, maximumFrames=MOST_FRAMES)
        return [float(first + number * interval) for number in range(count)]


def _picture_to_save(source: Path) -> Picture:
    picture = require_picture(source)
    if picture.dolby_vision_only:
        message = tr(
            "This Dolby Vision video has no ordinary HDR picture in it, so the colours of its frames would be wrong. "
            "Use an HDR10 or SDR version."
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
    return picture


def _saved(target: Target, time_s: float | None, size: tuple[int, int], image_format: str) -> Reply[Result]:
    """With no `time_s`, a frame is chosen that has something to see."""
    [source], revoked = target.inputs, threading.Event()

    def check() -> None:
        if revoked.is_set() or target.context.abandoned.is_set():
            raise cancelled()

    with while_granted(target.context, target.inputs, VideoTool.input_field, revoked):
        time_s = telling_time(source, check) if time_s is None else time_s
        data = image_bytes(still(source, time_s, size, check), cast(ImageFormat, image_format))
        check()
        target.write(lambda partial: partial.write_bytes(data))
    result = WrittenImage(output_path=str(target.path), timestamp=time_s, width=size[0], height=size[1])
    return Reply(result, tr("Done."))
