"""The files that projects are made from: what one holds, its thumbnail, and pointing a project at another."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from core.access.backgrounds import describe_background
from core.access.sources import describe_source, source_at, source_path, with_digest_and_aspect
from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath, ProjectRef, Shift
from core.commands.idempotency import OnProject
from core.commands.parts import LibraryParts
from core.commands.receipts import Receipt, commit
from core.errors import DubroomError, Notice
from core.files import whole_file
from core.media.formats import SUBTITLE_FORMATS, format_of
from core.media.probe import MediaInfo, probe
from core.media.truncation import check_whole
from core.messages import tr
from core.model.portions import with_source
from core.model.project import OwnBackground, Source
from core.store.projects import ProjectCard

_THUMBNAIL_WIDTH = 560
_MOST_SIDECARS = 20


@dataclass(frozen=True, slots=True)
class FileContents:
    path: Path
    info: MediaInfo
    sidecars: tuple[Path, ...]
    """Subtitle files beside it that share its name. They are neither read nor granted."""


class DescribePick(Command[FileContents]):
    """Grants a picked or dropped file, once it has proved to be a video or a sound."""

    exclusive = False

    path: FilePath

    def run(self, context: Context) -> Reply[FileContents]:
        check_whole(Path(self.path).absolute())
        return Reply(_contents(Path(context.library.grants.add(self.path).path)))


class DescribeFile(Command[FileContents]):
    """Describes a file that is already granted."""

    exclusive = False

    path: FilePath

    def run(self, context: Context) -> Reply[FileContents]:
        return Reply(_contents(context.library.grants.readable(self.path)))


def _contents(path: Path) -> FileContents:
    sidecars: list[Path] = []
    with suppress(OSError):
        named_alike = (other for other in path.parent.iterdir() if other.name.startswith(f"{path.stem}."))
        sidecars = sorted(other for other in named_alike if format_of(other) in SUBTITLE_FORMATS)
    return FileContents(path, probe(path), tuple(sidecars[:_MOST_SIDECARS]))


class DescribeBackground(Command[OwnBackground | None]):
    """Checks a picked music-and-effects track against a video that has no project yet."""

    exclusive = False

    video_path: FilePath
    path: FilePath
    offset_ms: Shift | None = None

    def run(self, context: Context) -> Reply[OwnBackground | None]:
        grants = context.library.grants
        return Reply(describe_background(grants, describe_source(grants, self.video_path), self.path, self.offset_ms))


class CheckSource(Command[None]):
    """Refuses a project whose source has moved, changed or lost its grant."""

    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[None]:
        check_source(context.library, context.library.projects.card(self.project_id))
        return Reply(None)


def check_source(library: LibraryParts, card: ProjectCard) -> None:
    """An upgraded project's source gets its digest and shape here, the first time that it is found in its place."""
    source = card.settings.source
    path = source_path(library.grants, source)
    if not source.is_described:
        known = with_digest_and_aspect(source, path)
        with library.database.transaction():
            if not library.jobs.has_jobs(card.id):  # A job would take the new description for a new source.
                library.history.restate_source(card.id, source, known)


class FileThumbnail(Command[bytes]):
    """A JPEG of a frame of a granted video."""

    exclusive = False

    path: FilePath

    def run(self, context: Context) -> Reply[bytes]:
        from core.media.pictures.stills import image_bytes, thumbnail  # deferred: it loads NumPy

        image = thumbnail(context.library.grants.readable(self.path), _THUMBNAIL_WIDTH)
        return Reply(image_bytes(image, "jpg", quality=85))


class FileFrame(Command[bytes]):
    """A small JPEG of the frame that a granted file shows at a time."""

    exclusive = False

    path: FilePath
    time_ms: int

    def run(self, context: Context) -> Reply[bytes]:
        from core.media.pictures.stills import frame_at, image_bytes  # deferred: it loads NumPy

        image = frame_at(context.library.grants.readable(self.path), self.time_ms, _THUMBNAIL_WIDTH, _THUMBNAIL_WIDTH)
        return Reply(image_bytes(image, "jpg", quality=85))


class ProjectThumbnail(Command[bytes]):
    """A JPEG, kept with the project so that it shows at once, even while the video is away."""

    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[bytes]:
        library = context.library
        card = library.projects.card(self.project_id)
        source = card.settings.source
        kept = library.recordings.cache(card.id) / f"thumbnail-{zlib.crc32(repr(source).encode()):08x}.jpg"
        with suppress(OSError):
            return Reply(kept.read_bytes())
        reply = FileThumbnail(path=source.path).run(context)
        with suppress(DubroomError, OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(kept) as partial:
                partial.write_bytes(reply.data)
        if card.id not in library.projects.ids():  # The project was deleted meanwhile, so its folder must go again.
            library.recordings.delete(card.id)
        return reply


class ReplaceSource(OnProject[Receipt]):
    """Point a project at another file, or at the same one in its new place. Picking the file grants it."""

    exclusive, in_order = False, True

    video_path: FilePath

    def run(self, context: Context) -> Reply[Receipt]:
        library = context.library
        grant = library.grants.picked(self.video_path)
        source, info = source_at(Path(grant.path)), probe(Path(grant.path))
        with library.database.transaction():
            library.grants.save(grant)
            return self._replace(context, source, info)

    def _replace(self, context: Context, source: Source, info: MediaInfo) -> Reply[Receipt]:
        project = self.project(context)
        old = project.settings
        track = old.audio_track if info.audio_track(old.audio_track) else None
        settings, warnings = replace(old, source=source, audio_track=track), []
        if project.transcript and old.source.digest not in ("", source.digest):
            message = tr("This is not the file that the lines were made from. Check that they fit it, or undo.")
            warnings.append(Notice("otherSource", message))
        rows = (row for dub in project.dubs.values() for row in dub.rows.ordered)
        if late := tuple(dict.fromkeys(row.id for row in rows if row.end_ms > source.duration_ms)):
            message = tr("Some lines lie past the end of the new video. Move or delete them.")
            warnings.append(Notice("linesPastTheEnd", message, late))
        return commit(context, project, with_source(project, settings), tr("Replace the source"), tuple(warnings))
