"""The formats that can be exported, with no heavy import."""

from pathlib import PurePath
from typing import get_args

from core.media.plans import SoundFormat, SubtitleFormat, VideoFormat

ExportFormat = VideoFormat | SoundFormat | SubtitleFormat

VIDEO_FORMATS: tuple[VideoFormat, ...] = get_args(VideoFormat)
SOUND_FORMATS: tuple[SoundFormat, ...] = get_args(SoundFormat)
SUBTITLE_FORMATS: tuple[SubtitleFormat, ...] = get_args(SubtitleFormat)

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
}
"""A format's name is also its extension."""


def format_of(path: PurePath) -> ExportFormat | None:
    """The format that the extension names, in any letter case."""
    return next((name for name in MIME_TYPES if path.suffix.lower() == f".{name}"), None)


def default_format(source: PurePath, has_picture: bool) -> VideoFormat | SoundFormat:
    """The source's own format where that can be written, and otherwise MP4 or, for sound alone, M4A."""
    own = format_of(source)
    if has_picture:
        return next((name for name in VIDEO_FORMATS if name == own), "mp4")
    return next((name for name in SOUND_FORMATS if name == own), "m4a")
