"""A project's source file, checked each time that it is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from core.access.grants import Grants
from core.errors import Code, DubroomError, invalid
from core.media.content_digest import content_digest
from core.media.input_file import file_identity
from core.media.probe import probe
from core.media.truncation import check_whole
from core.messages import tr
from core.model.project import Source

SAME_LENGTH_MS = 250
"""Encoders pad a file, so lengths that differ by no more than this count as the same."""


def describe_source(grants: Grants, path: str) -> Source:
    """Refuses a file that is not granted, or not a whole media file."""
    return source_at(grants.readable(path))


def source_at(resolved: Path) -> Source:
    """Like `describe_source`, for a file that a person has just picked, and that is granted only if it passes."""
    check_whole(resolved)
    info = probe(resolved)
    return with_digest_and_aspect(Source(str(resolved), info.duration_ms, info.picture is not None), resolved)


def with_digest_and_aspect(source: Source, path: Path) -> Source:
    """The source with its file's digest and its picture's shape."""
    picture = probe(path).picture
    return replace(source, digest=content_digest(path), aspect=picture.width / picture.height if picture else 0.0)


def source_path(grants: Grants, source: Source) -> Path:
    """Refuses a source whose grant was revoked, or that was moved, or replaced by another video."""
    try:
        path = grants.readable(source.path)
    except DubroomError as error:
        if not Path(source.path).is_absolute():
            message = tr("This project came from a file. Relink it to its video, {name}, in Dubroom.", name=source.path)
        elif error.code is Code.VIDEO_NOT_FOUND:
            message = tr("{name} can't be found. Put it back, or relink the project in Dubroom.", name=_name(source))
        else:
            raise
        raise DubroomError(Code.VIDEO_NOT_FOUND, message) from error
    is_as_long = abs(probe(path).duration_ms - source.duration_ms) <= SAME_LENGTH_MS
    if not is_as_long or source.digest not in ("", content_digest(path)):
        raise _changed(source)
    return path


@contextmanager
def unchanged_source(grants: Grants, source: Source) -> Iterator[Path]:
    """Fails the block if the file changed while it ran, since its result would mix two videos."""
    path = source_path(grants, source)
    identity = file_identity(path)

    def check() -> None:
        if file_identity(source_path(grants, source)) != identity:
            raise _changed(source)

    try:
        yield path
    except DubroomError as error:
        if error.code is not Code.CANCELLED:
            check()  # If the file has changed, that explains the failure better.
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
