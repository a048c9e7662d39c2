"""What only the window asks: the engines to offer, what a file holds, and what a dub or an export still needs."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath, ProjectRef
from core.engines import catalog
from core.engines.catalog import ModelInfo
from core.engines.providers.registry import Kind
from core.errors import DubroomError, Notice
from core.files import whole_file
from core.jobs import casting, choosing, exporting, translating, voicing
from core.jobs.sources import source_path
from core.languages import same_language
from core.library import Library
from core.media.formats import SUBTITLE_FORMATS, format_of
from core.media.probe import MediaInfo, probe
from core.media.wholeness import check_whole
from core.messages import tr
from core.model.job import Destination
from core.model.project import ProjectSettings, Source

_THUMBNAIL_WIDTH = 560
_MOST_SIDECARS = 20


@dataclass(frozen=True, slots=True)
class EngineChoice:
    id: str
    name: str
    download_bytes: int = 0
    is_remote: bool = False


class EngineChoices(Command[list[EngineChoice]]):
    """The best first. While the source language is unknown, every translator into the target."""

    exclusive = False

    kind: Kind
    source_language: str = ""
    target_language: str = ""

    def run(self, context: Context) -> Reply[list[EngineChoice]]:
        library, target = context.library, self.target_language
        models: list[ModelInfo] = []
        if self.kind == "recogniser":
            models = catalog.recognisers()
        elif target and self.kind == "voice":
            models = catalog.voices_for(target)
        elif target:
            models = catalog.translators_into(target, self.source_language)
        offers = [EngineChoice(one.id, one.name, is_remote=True) for one in library.providers.offers(self.kind)]
        return Reply([*(_choice(library, model) for model in models), *offers])


class AllModels(Command[list[tuple[ModelInfo, bool]]]):
    """Each model that takes up room, and whether it is installed."""

    exclusive = False

    def run(self, context: Context) -> Reply[list[tuple[ModelInfo, bool]]]:
        installed = {model.id for model in context.library.models.installed()}
        models = (model for model in catalog.all_models() if model.packages and model.kind != "support")
        return Reply([(model, model.id in installed) for model in models])


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    size_bytes: int
    is_certain: bool = True
    """False while it depends on what recognition will find."""


class DownloadsFor(Command[list[Download]]):
    """What a dub would download first. An engine is None if its step is left out, and empty to take the best."""

    exclusive = False

    source_language: str
    target_language: str
    model: str | None
    translator: str | None
    voices: list[str]
    """One for each speaker."""
    may_have_more_speakers: bool = False

    def run(self, context: Context) -> Reply[list[Download]]:
        return Reply(list(self._lacking(context.library)))

    def _lacking(self, library: Library) -> Iterator[Download]:
        source, target = self.source_language, self.target_language
        settings = ProjectSettings("", Source("", 0), target, source, self.model or "", self.translator or "")
        engines = [] if self.model is None else choosing.recognisers(settings)[:1]
        guessed = ""
        if self.translator is not None and not same_language(source, target):
            engines.append(choosing.translators(settings, source)[0])
            guessed = "" if source or self.translator else engines[-1]
        engines += filter(None, self.voices)
        best = choosing.voices(target)[: voicing.MOST_DOWNLOADED_VOICES] if "" in self.voices else []
        engines += best[: len(self.voices)]
        lacking = _not_installed(library, engines)
        for model in lacking:
            name = tr("A translator for the detected language, if needed") if model.id == guessed else model.name
            yield Download(name, model.size_bytes, model.id != guessed)
        if self.may_have_more_speakers and (more := _not_installed(library, [*engines, *best])[len(lacking) :]):
            yield Download(tr("More voices, if several people speak"), sum(one.size_bytes for one in more), False)


class DownloadsForProject(Command[list[Download] | None]):
    """What `DubProject` would download first, or None if it would have nothing to do."""

    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[list[Download] | None]:
        project = context.library.projects.get(self.project_id)
        settings, rows, is_empty = project.settings, list(project.segments), not len(project.segments)
        translates = is_empty or any(map(translating.lacks_translation, rows))
        recordings = context.library.recordings.of(project)
        if not translates and not voicing.missing(recordings, rows):
            return Reply(None)
        open_parts = casting.open_parts(context.library, project)
        query = DownloadsFor(
            source_language=settings.source_language,
            target_language=settings.target_language,
            model=settings.model if is_empty else None,
            translator=settings.translator if translates else None,
            may_have_more_speakers=is_empty,
            voices=["" if one in open_parts else one.voice for one in project.speakers.values()],
        )
        return Reply(query.run(context).data)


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
        path = Path(context.library.grants.add(self.path).path)
        sidecars: list[Path] = []
        with suppress(OSError):
            named_alike = (other for other in path.parent.iterdir() if other.name.startswith(f"{path.stem}."))
            sidecars = sorted(other for other in named_alike if format_of(other) in SUBTITLE_FORMATS)
        return Reply(FileContents(path, probe(path), tuple(sidecars[:_MOST_SIDECARS])))


class CheckSource(Command[None]):
    """Refuses a project whose source has moved, changed or lost its grant."""

    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[None]:
        source_path(context.library, context.library.projects.card(self.project_id).settings.source)
        return Reply(None)


class FileThumbnail(Command[bytes]):
    """A JPEG."""

    exclusive = False

    path: FilePath

    def run(self, context: Context) -> Reply[bytes]:
        from core.media.pictures.stills import image_bytes, thumbnail  # deferred: it loads NumPy and Pillow

        image = thumbnail(context.library.grants.readable(self.path), _THUMBNAIL_WIDTH)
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
        with suppress(DubroomError, OSError), library.database.transaction():
            library.projects.card(card.id)  # deleted meanwhile, it must not get its folder back
            kept.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(kept) as partial:
                partial.write_bytes(reply.data)
        return reply


class ExportsFolder(Command[Path]):
    exclusive = False

    def run(self, context: Context) -> Reply[Path]:
        return Reply(context.library.grants.exports_folder())


@dataclass(frozen=True, slots=True)
class Obstacles:
    dub_ids: list[int]
    """The lines that block an export of the dub."""
    subtitle_ids: list[int]
    """Those that block translated subtitles."""
    notices: tuple[Notice, ...]


class ExportObstacles(Command[Obstacles]):
    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[Obstacles]:
        library = context.library
        project = library.projects.get(self.project_id)
        dub, subtitles = (exporting.blocked_ids(library, project, Destination(name)) for name in ("a.mp4", "a.srt"))
        return Reply(Obstacles(dub, subtitles, exporting.allowance_notice(library, project, require_full_dub=False)))


def _not_installed(library: Library, engines: list[str]) -> list[ModelInfo]:
    """Each download once, though several voices may share it."""
    models = filter(None, map(catalog.find_model, engines))
    return list({model.packages: model for model in models if not library.models.is_installed(model.id)}.values())


def _choice(library: Library, model: ModelInfo) -> EngineChoice:
    return EngineChoice(model.id, model.name, 0 if library.models.is_installed(model.id) else model.size_bytes)
