"""The formats that can be exported, with no heavy import."""

from pathlib import PurePath
from typing import Literal, get_args

from core.errors import Code, DubroomError
from core.media.plans import SoundFormat, SubtitleFormat, VideoFormat
from core.messages import tr

ScriptFormat = Literal["xlsx", "csv"]
ExportFormat = VideoFormat | SoundFormat | SubtitleFormat | ScriptFormat

VIDEO_FORMATS: tuple[VideoFormat, ...] = get_args(VideoFormat)
SOUND_FORMATS: tuple[SoundFormat, ...] = get_args(SoundFormat)
SUBTITLE_FORMATS: tuple[SubtitleFormat, ...] = get_args(SubtitleFormat)
SCRIPT_FORMATS: tuple[ScriptFormat, ...] = get_args(ScriptFormat)
MULTITRACK_FORMATS: tuple[ExportFormat, ...] = (*VIDEO_FORMATS, "m4a")
"""Those that can hold several dubs, each as an audio track."""

MIME_TYPES: dict[ExportFormat, str] = {
    "mp4": "video/mp4",
    "mov": "video/quicktime",
    "mkv": "video/x-matroska",
    "webm": "video/webm",
    "m4a": "audio/mp4",
    "mp3": "audio/mpeg",
    "wav": "audio/wav",
    "flac": "audio/flac",
    "ogg": "audio/ogg",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
    "ass": "text/x-ssa",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
}
"""A format's name is also its extension."""


def format_of(path: PurePath) -> ExportFormat | None:
    """The format that the extension names, in any letter case."""
    return next((name for name in MIME_TYPES if path.suffix.lower() == f".{name}"), None)


def check_holds_dubs(file_format: VideoFormat | SoundFormat, count: int) -> None:
    """Refuse several dubs in a format for one. Ogg can store more, but most players would play only the first."""
    if count > 1 and file_format not in MULTITRACK_FORMATS:
        message = tr(
            "{format} holds one audio track, so it can't take {count} languages. Choose M4A or a video format, or "
            "export each language to a file of its own.",
            format=file_format.upper(),
            count=count,
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message)


def default_format(source: PurePath, has_picture: bool) -> VideoFormat | SoundFormat:
    """The source's own format where that can be written, and otherwise MP4 or, for sound alone, M4A."""
    own = format_of(source)
    if has_picture:
        return next((name for name in VIDEO_FORMATS if name == own), "mp4")
    return next((name for name in SOUND_FORMATS if name == own), "m4a")
