"""A project's source file, checked each time that it is used."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import Code, DubroomError, invalid
from core.media.probe import file_identity, probe
from core.media.wholeness import check_whole
from core.messages import tr
from core.model.project import Source

if TYPE_CHECKING:
    from core.library import Library

_SAME_LENGTH_MS = 250


def describe_source(library: Library, path: str) -> Source:
    """Of a granted, whole media file."""
    resolved = library.grants.readable(path)
    check_whole(resolved)
    info = probe(resolved)
    return Source(str(resolved), info.duration_ms, info.picture is not None)


def source_path(library: Library, source: Source) -> Path:
    """Refuses a source whose grant was revoked, or that was moved, or replaced by another video."""
    try:
        path = library.grants.readable(source.path)
    except DubroomError as error:
        if not Path(source.path).is_absolute():
            message = tr("This project came from a file. Relink it to its video, {name}, in Dubroom.", name=source.path)
        elif error.code is Code.VIDEO_NOT_FOUND:
            message = tr("{name} can't be found. Put it back, or relink the project in Dubroom.", name=_name(source))
        else:
            raise
        raise DubroomError(Code.VIDEO_NOT_FOUND, message) from error
    if abs(probe(path).duration_ms - source.duration_ms) > _SAME_LENGTH_MS:
        raise _changed(source)
    return path


@contextmanager
def unchanged_source(library: Library, source: Source) -> Iterator[Path]:
    """Fails the block if the file changed while it ran, since its result would mix two videos."""
    path = source_path(library, source)
    identity = file_identity(path)

    def check() -> None:
        if file_identity(source_path(library, source)) != identity:
            raise _changed(source)

    try:
        yield path
    except DubroomError as error:
        if error.code is not Code.CANCELLED:
            check()  # the better explanation, if it is one
        raise
    check()


def _changed(source: Source) -> DubroomError:
    message = tr(
        "{name} has changed since the work began. Put the original back, or relink the project in Dubroom.",
        name=_name(source),
    )
    return DubroomError(Code.SOURCE_CHANGED, message)


def _name(source: Source) -> str:
    return Path(source.path).name


def check_audio_track(count: int, track: int | None) -> None:
    if track is not None and track >= count:
        message = tr("Audio tracks in the video: {count}, counted from 0. Choose one of them.", count=count)
        raise invalid("audioTrack", message, minimum=0, maximum=count - 1)
