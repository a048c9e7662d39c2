"""Opening a media file, and the errors for one that can't be read.

`open_media` is the only way that a file on disk reaches FFmpeg. It reads the one local file that it is given: no URL,
no protocol, and no playlist or pattern that names other files, whatever the extension says.
"""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard

from core.errors import Code, DubroomError
from core.messages import tr

# Demuxers that hold all of their media themselves. MOV follows references to other files only with `enable_drefs`.
_DEMUXERS = (
    "mov,matroska,avi,flv,asf,mpegts,mpeg,mxf,ogg,dv,nut,ivf,rm,wtv,gif,yuv4mpegpipe,"
    "mp3,aac,ac3,eac3,dts,wav,w64,aiff,caf,au,flac,amr,ape,wv"
)
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": _DEMUXERS, "enable_drefs": "0"}
_MP4_SOUND = "aac,mp3float,mp2,ac3,eac3,dca,truehd,opus,libopus,vorbis,flac,alac,amrnb,amrwb"


@contextmanager
def open_media(path: Path, quick: bool = False) -> Iterator[InputContainer]:
    """Use it in a `with` block. An FFmpeg error that leaves the block becomes videoUnreadable, so catch a writer's.

    FFmpeg decodes some pictures as it opens a file. `quick` spares an MP4 that: its picture's pixel format, colours and
    aspect may then be unknown until a frame is decoded.
    """
    file_identity(path)
    try:
        options = _OPTIONS | {"codec_whitelist": _MP4_SOUND} if quick and file_head(path)[4:8] == b"ftyp" else _OPTIONS
        container = av.open(f"file:{path.absolute()}", "r", container_options=options, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        raise read_error(path, error) from error
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        raise damaged(path) from error


def file_identity(path: Path) -> tuple[int, int]:
    """The size and the time of the last change. Refuses anything but a regular file that holds something."""
    try:
        status = path.stat()
    except PermissionError as error:
        raise _forbidden(path) from error
    except (OSError, ValueError) as error:
        message = tr("{name} was not found. Check the path, or put the file back where it was.", name=path.name)
        raise DubroomError(Code.VIDEO_NOT_FOUND, message) from error
    if not stat.S_ISREG(status.st_mode):
        message = tr("{name} is a folder or a device, not a file. Choose a video or sound file.", name=path.name)
        raise DubroomError(Code.VIDEO_UNREADABLE, message)
    if not status.st_size:
        raise DubroomError(Code.VIDEO_UNREADABLE, tr("{name} is empty. Copy or download it again.", name=path.name))
    return status.st_size, status.st_mtime_ns


def file_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def origin(container: InputContainer) -> Fraction:
    """Time zero, in seconds of the container's own timestamps."""
    return Fraction(container.start_time or 0, av.time_base)


def read_only(container: InputContainer, *indexes: int) -> None:
    """Have the demuxer skip the packets of all streams but these, which spares it reading them from the disk."""
    for stream in container.streams:
        stream.discard = Discard.default if stream.index in indexes else Discard.all


def damaged(path: Path) -> DubroomError:
    message = tr("{name} is damaged and can't be read. Copy or download it again, or convert it.", name=path.name)
    return DubroomError(Code.VIDEO_UNREADABLE, message)


def read_error(path: Path, error: Exception) -> DubroomError:
    """What to tell the user about a file that exists but could not be opened."""
    return _forbidden(path) if isinstance(error, PermissionError) else unreadable(path)


def unreadable(path: Path) -> DubroomError:
    message = tr(
        "{name} is not a video or sound file, or it is incomplete. Choose a whole file, such as an MP4 or MKV.",
        name=path.name,
    )
    return DubroomError(Code.VIDEO_UNREADABLE, message)


def _forbidden(path: Path) -> DubroomError:
    message = tr("You don't have permission to read {name}. Change its permissions, or use a copy.", name=path.name)
    return DubroomError(Code.VIDEO_UNREADABLE, message)
