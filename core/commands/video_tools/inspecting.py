"""The tools that describe a video file."""

from pathlib import Path

from core.commands.base import Context, Reply, Tool
from core.commands.video_tools import errors
from core.commands.video_tools.base import (
    JobTool,
    Result,
    VideoPath,
    VideoTool,
    apart_if_long,
    duration_s,
    granted_input,
    megabytes,
)
from core.errors import Code, DubroomError
from core.jobs.run import Run
from core.media.editing.validation import check_plays
from core.media.pictures.reader import count_frames, require_picture
from core.media.probe import probe
from core.messages import tr

_FAULTS = (Code.VIDEO_UNREADABLE, Code.NO_PICTURE, Code.UNSUPPORTED_FORMAT)


class VideoFacts(Result):
    duration: float
    width: int
    height: int
    fps: float
    frame_count: int
    video_codec: str
    audio_codec: str | None
    has_audio: bool
    file_size_mb: float
    format: str
    rotation: int
    hdr: bool


class Validity(Result):
    is_valid: bool
    has_audio: bool = False
    format: str | None = None
    codec: str | None = None
    reason: str | None = None


class DescribeVideo(VideoTool):
    """Read a video's duration, size, frame rate and codecs. The video tools take picked files, and times in seconds.

    The size is as a player shows it.
    """

    tool = Tool("video_info", "Describe a video", read_only=True, video_error=errors.READ)

    video_path: VideoPath

    def run(self, context: Context) -> Reply[Result]:
        source = granted_input(context, self.video_path)
        picture, sound = require_picture(source), probe(source).audio_track(None)
        facts = VideoFacts(
            duration=duration_s(source),
            width=picture.width,
            height=picture.height,
            fps=round(float(picture.fps), 3),
            frame_count=count_frames(source),
            video_codec=picture.codec,
            audio_codec=sound.codec if sound else None,
            has_audio=sound is not None,
            file_size_mb=megabytes(source),
            format=_container(source),
            rotation=picture.rotation,
            hdr=picture.hdr,
        )
        return Reply(facts, tr("Done."))


class ValidateVideo(JobTool):
    """Check that a video plays to its end.

    It decodes the whole file. One that is truncated, corrupt or no video answers is_valid: false with the reason.
    """

    tool = Tool("video_validate", "Check a video", read_only=True, video_error=errors.READ)

    video_path: VideoPath

    def run(self, context: Context) -> Reply[Result]:
        source = granted_input(context, self.video_path)

        def work(run: Run) -> Result:
            validity = Validity(is_valid=True)
            try:
                info = probe(source)
                codec = info.picture.codec if info.picture else None
                validity = Validity(
                    is_valid=True, has_audio=bool(info.audio_tracks), format=_container(source), codec=codec
                )
                apart_if_long(run, check_plays, source)
            except DubroomError as error:
                if error.code not in _FAULTS:
                    raise
                return validity.model_copy(update={"is_valid": False, "reason": error.message})
            return validity

        return self.as_job(context, [source], work)


def _container(path: Path) -> str:
    """FFmpeg reads related containers with one demuxer, so within a family the extension tells them apart."""
    demuxer, extension = probe(path).format, path.suffix.lower().removeprefix(".")
    family = {"mov": ("mp4", "mov", "3gp"), "matroska": ("mkv", "webm")}.get(demuxer.split(",")[0], (demuxer,))
    return extension if extension in family else family[0]
