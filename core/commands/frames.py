"""Letting an assistant see a project's picture. Nothing is written, and the project does not change."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from core.access.sources import unchanged_source
from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.fields import ProjectRef
from core.errors import Code, DubroomError, Notice, invalid
from core.jobs.worker import cancelled
from core.media.pictures.reader import require_picture
from core.media.pictures.stills import frame_at, image_bytes
from core.messages import mark, tr

DEADLINE_S = 30
_DEFAULT_EDGE = 1280
_WIDEST, _TALLEST = 1920, 1080
_AIM_BYTES = 700_000  # Hosts refuse a result of over 1 MB, and Base64 adds a third.
_ADVICE = mark("Call list_segments with filter.timeMs to read what is said at that time.")
_WRONG_COLOURS = mark("This Dolby Vision video has no ordinary HDR picture in it, so the frame's colours are wrong.")
_one_at_a_time = threading.Lock()


class Frame(Data):
    project_id: str
    requested_time_ms: int
    width: int
    height: int
    mime_type: str
    bytes: int


class GetFrame(Command[Frame]):
    """See a project's picture at a time, to settle what a line refers to or who speaks.

    The frame is a JPEG image, upright and in its own aspect. It writes no file and changes nothing.
    """

    tool = Tool("get_frame", "See a frame", read_only=True)
    exclusive = False

    project_id: ProjectRef
    time_ms: Annotated[int, Field(ge=0)]
    """From the source's start, and within its duration."""
    max_width: Annotated[int, Field(ge=1)] = _DEFAULT_EDGE
    """Capped at 1920."""
    max_height: Annotated[int, Field(ge=1)] = _TALLEST
    """Capped at 1080."""

    def run(self, context: Context) -> Reply[Frame]:
        deadline = time.monotonic() + DEADLINE_S

        def check() -> None:
            if context.abandoned.is_set():
                raise cancelled()
            if time.monotonic() > deadline:
                message = tr("The frame took over {seconds} s to read. Try another time.", seconds=DEADLINE_S)
                raise DubroomError(Code.TIMED_OUT, message)

        while not _one_at_a_time.acquire(timeout=0.05):
            check()
        try:
            return self._read(context, check)
        except DubroomError as error:
            if error.code in (Code.PATH_ACCESS_REQUIRED, Code.VIDEO_NOT_FOUND, Code.NO_PICTURE):
                error.details["next"] = tr(_ADVICE)
            raise
        finally:
            _one_at_a_time.release()

    def _read(self, context: Context, check: Callable[[], None]) -> Reply[Frame]:
        card = context.library.projects.card(self.project_id)
        source = card.settings.source
        with unchanged_source(context.library.grants, source) as path:
            if self.time_ms > source.duration_ms:
                message = tr("{field} must be at most {limit}.", field="timeMs", limit=source.duration_ms)
                raise invalid("timeMs", message, rule="maximum", minimum=0, maximum=source.duration_ms)
            jpeg, (width, height) = self._jpeg(path, check)
            warnings = (Notice("colourLost", tr(_WRONG_COLOURS)),) if require_picture(path).dolby_vision_only else ()
        frame = Frame(
            project_id=card.id,
            requested_time_ms=self.time_ms,
            width=width,
            height=height,
            mime_type="image/jpeg",
            bytes=len(jpeg),
        )
        summary = tr("The frame at {time} ms, {width}×{height}.", time=self.time_ms, width=width, height=height)
        advice = tr(_ADVICE)
        return Reply(frame, summary, revision=card.revision, warnings=warnings, next=advice, jpeg=jpeg)

    def _jpeg(self, path: Path, check: Callable[[], None]) -> tuple[bytes, tuple[int, int]]:
        image = frame_at(path, self.time_ms, min(self.max_width, _WIDEST), min(self.max_height, _TALLEST), check)
        jpeg = image_bytes(image, "jpg", quality=85)
        if len(jpeg) > _AIM_BYTES:  # At this smaller size and quality, even a picture of pure noise fits.
            height, width, _ = image.shape
            image = frame_at(path, self.time_ms, max(1, width * 2 // 3), max(1, height * 2 // 3), check)
            jpeg = image_bytes(image, "jpg", quality=65)
        return jpeg, (image.shape[1], image.shape[0])
