"""A person's own music-and-effects track, checked when it is chosen and each time that it is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from core.access.grants import Grants
from core.access.sources import SAME_LENGTH_MS
from core.errors import Code, DubroomError, Notice, invalid
from core.files import same_file
from core.media.input_file import file_identity
from core.media.probe import probe
from core.media.truncation import check_whole
from core.messages import tr
from core.model.project import OwnBackground, ProjectSettings, Source

FIELD, OFFSET_FIELD = "backgroundPath", "backgroundOffsetMs"


def describe_background(
    grants: Grants, source: Source, path: str | None, offset_ms: int | None
) -> OwnBackground | None:
    """Refuses a file that is not granted or has no sound, and one of another length unless it has an offset."""
    if not path:
        if offset_ms:
            raise invalid(OFFSET_FIELD, tr("An offset moves a music-and-effects track. Choose the track too."))
        return None
    resolved = grants.readable(path, FIELD)
    if same_file(resolved, source.path):
        raise invalid(FIELD, tr("That is the video itself. Choose a file that has its sound without the voices."))
    length_ms = _length_ms(resolved)
    facts = {"name": resolved.name, "length": _seconds(length_ms), "video": _seconds(source.duration_ms)}
    details = {"durationMs": length_ms, "sourceDurationMs": source.duration_ms}
    if offset_ms is None and abs(length_ms - source.duration_ms) > SAME_LENGTH_MS:
        message = tr(
            "{name} lasts {length} s and the video {video} s, so they may not line up. Give the offset at which it "
            "starts in the video: 0 if they start together, or {offset} s if they end together.",
            offset=_seconds(source.duration_ms - length_ms),
            **facts,
        )
        raise invalid(OFFSET_FIELD, message, rule="otherLength", **details)
    if not -length_ms < (offset_ms or 0) < source.duration_ms:
        message = tr(
            "With that offset, none of {name} would be heard. It lasts {length} s and the video {video} s.", **facts
        )
        raise invalid(OFFSET_FIELD, message, minimum=1 - length_ms, maximum=source.duration_ms - 1, **details)
    return OwnBackground(str(resolved), offset_ms or 0)


def background_of(grants: Grants, settings: ProjectSettings) -> OwnBackground | None:
    """The project's own track with its path resolved. Refuses one that has moved or lost its grant."""
    if not (background := settings.background):
        return None
    name = Path(background.path).name
    try:
        path = grants.readable(background.path, FIELD)
    except DubroomError as error:
        if error.code is Code.PATH_ACCESS_REQUIRED and Path(background.path).is_absolute():
            message = tr(
                "Dubroom no longer has access to the music-and-effects track {name}. Choose it again in the "
                "project's settings, or remove it there.",
                name=name,
            )
            raise DubroomError(error.code, message, field=FIELD) from error
        message = tr(
            "The music-and-effects track {name} can't be found. Choose it again in the project's settings, or remove "
            "it there.",
            name=name,
        )
        raise DubroomError(Code.VIDEO_NOT_FOUND, message, field=FIELD) from error
    _length_ms(path)
    return replace(background, path=str(path))


@contextmanager
def unchanged_background(grants: Grants, settings: ProjectSettings) -> Iterator[OwnBackground | None]:
    """Fails the block if the file changed or lost its grant while it ran."""
    background = background_of(grants, settings)
    identity = background and file_identity(Path(background.path))
    yield background
    if (after := background_of(grants, settings)) and file_identity(path := Path(after.path)) != identity:
        message = tr("{name} changed during the export. Export again once it is finished.", name=path.name)
        raise DubroomError(Code.SOURCE_CHANGED, message, field=FIELD)


def coverage_notices(settings: ProjectSettings, length_ms: int) -> tuple[Notice, ...]:
    """A warning if the project's own track, of this length, leaves some of the video without a background."""
    if not (background := settings.background):
        return ()
    duration_ms = settings.source.duration_ms
    start_ms, end_ms = (
        min(max(time, 0), duration_ms) for time in (background.offset_ms, background.offset_ms + length_ms)
    )
    if max(start_ms, duration_ms - end_ms) <= SAME_LENGTH_MS:
        return ()
    message = tr(
        "{name} covers {start} s to {end} s of the video's {video} s. The rest has no music or effects.",
        name=Path(background.path).name,
        start=_seconds(start_ms),
        end=_seconds(end_ms),
        video=_seconds(duration_ms),
    )
    return (Notice("backgroundShort", message),)


def _length_ms(path: Path) -> int:
    try:
        check_whole(path)
        info = probe(path)
    except DubroomError as error:
        error.details["field"] = FIELD
        raise
    if not ((track := info.audio_track(None)) and track.channels):
        message = tr("{name} has no sound that can be read. Choose another music-and-effects track.", name=path.name)
        raise DubroomError(Code.NO_AUDIO, message, field=FIELD)
    return info.duration_ms


def _seconds(time_ms: int) -> str:
    return f"{time_ms / 1000:.3f}".rstrip("0").rstrip(".")
