"""The files of one Export. The dialog, the assistant and the command line all list them here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from core.dubbing.destinations import credits_path
from core.errors import invalid
from core.files import file_name
from core.media.formats import (
    MULTITRACK_FORMATS,
    SOUND_FORMATS,
    SUBTITLE_FORMATS,
    VIDEO_FORMATS,
    ExportFormat,
    default_format,
    format_of,
)
from core.messages import tr
from core.model.job import Destination, Stem
from core.model.project import Project, Source

PackageKind = Literal["each", "multitrack", "youtube", "stems"]
_STEMS: tuple[Stem, ...] = ("dub", "background")


@dataclass(frozen=True, slots=True)
class Package:
    kind: PackageKind
    like: Destination
    """The languages, and the options that the files share. Its path is not used."""
    format: ExportFormat | None = None
    """None takes WAV for YouTube and for stems, and otherwise the source's own format."""

    def files(self, folder: Path, name: str, source: Source, source_language: str = "") -> tuple[Destination, ...]:
        """Each is NAME.LANGUAGE.EXT, with `multi` for several languages, and with a stem's name before the EXT."""
        extension, like = self._format_for(source), self.like

        def named(destination: Destination, extension: str = extension) -> Destination:
            parts = (name, _tag(destination, extension, source_language), extension)
            return replace(destination, path=str(folder / ".".join(filter(None, parts))))

        if self.kind == "multitrack":
            return (named(replace(like, subtitle_tracks=like.subtitle_tracks or "translated")),)
        each = [replace(like, languages=(language,)) for language in like.languages]
        if self.kind == "stems" and like.stem != "mix":
            raise invalid("stem", tr("This package holds both stems. Leave out the stem."))
        if self.kind == "stems":
            stems = (replace(one, stem=stem, credits=one.credits and stem == "dub") for one in each for stem in _STEMS)
            return tuple(map(named, stems))
        if self.kind == "youtube" and like.subtitle_text != "translated":
            raise invalid("subtitleText", tr("This package has each language's own captions. Choose no other text."))
        if self.kind == "youtube":
            files = []
            for sound in (replace(one, exact_length=True) for one in each):
                captions = replace(sound, stem="mix", credits=False, loudness=None, follows_dub=True)
                files += [named(sound), named(captions, "srt")]
            return tuple(files)
        return tuple(map(named, each[:1] if extension in SUBTITLE_FORMATS and like.subtitle_text == "source" else each))

    def files_of(self, projects: Sequence[Project], folder: Path) -> list[tuple[Destination, ...]]:
        """The files of each project, in those of the package's languages that it has."""
        files = []
        for project, name in zip(projects, _distinct_names(projects), strict=True):
            settings, wanted = project.settings, self.like.languages
            own = replace(self, like=replace(self.like, languages=tuple(one for one in wanted if one in project.dubs)))
            files.append(
                own.files(folder, name, settings.source, settings.source_language) if own.like.languages else ()
            )
        return files

    def _format_for(self, source: Source) -> ExportFormat:
        if self.kind in ("youtube", "stems"):
            if self.format and self.format not in SOUND_FORMATS:
                message = tr(
                    "This package is made of sound files. Choose WAV, FLAC, M4A, MP3 or OGG, or name a folder."
                )
                raise invalid("outputPath", message)
            return self.format or "wav"
        if self.kind == "multitrack" and self.format and self.format not in MULTITRACK_FORMATS:
            message = tr("This package is one file with several tracks. Choose a video format or M4A.")
            raise invalid("outputPath", message)
        if self.format and (source.has_picture or self.format not in VIDEO_FORMATS):
            return self.format
        if self.kind == "multitrack" and not source.has_picture:
            return "m4a"
        return default_format(Path(source.path), source.has_picture)


def files_at(
    path: Path, name: str | None, kind: PackageKind, like: Destination, source: Source, source_language: str = ""
) -> tuple[Destination, ...]:
    """With a `name`, the path is a folder. Otherwise it gives the files their name and their format."""
    if name is not None:
        return Package(kind, like).files(path, name, source, source_language)
    named = format_of(path)
    files = Package(kind, like, named).files(path.parent, path.stem if named else path.name, source, source_language)
    return (replace(files[0], path=str(path)),) if kind == "multitrack" else files


def languages_in_order(project: Project) -> tuple[str, ...]:
    """The current one comes first, so that it is the track that players start with."""
    return tuple(dict.fromkeys([project.language, *project.languages]))


def paths_of(files: Sequence[Destination]) -> list[Path]:
    """Everything that is written for these, their credits included."""
    return [path for one in files for path in (Path(one.path), credits_path(Path(one.path)))[: 1 + one.credits]]


def _tag(destination: Destination, extension: str, source_language: str) -> str:
    target = "multi" if len(destination.languages) > 1 else destination.languages[0]
    if extension in SUBTITLE_FORMATS:
        tags = {"source": source_language, "bilingual": "+".join(filter(None, (target, source_language)))}
        return tags.get(destination.subtitle_text, target)
    return target if destination.stem == "mix" else f"{target}.{destination.stem}"


def _distinct_names(projects: Sequence[Project]) -> list[str]:
    """Projects of one name are told apart by their videos' folders, and failing that by a number."""
    names = [file_name(project.settings.name) for project in projects]
    folders = [Path(project.settings.source.path).parent.name for project in projects]
    counts, pairs = Counter(map(str.casefold, names)), Counter(zip(map(str.casefold, names), folders, strict=True))
    taken: set[str] = set()
    distinct = []
    for name, folder in zip(names, folders, strict=True):
        in_other_folders = pairs[name.casefold(), folder] < counts[name.casefold()]
        first = candidate = file_name(f"{folder} - {name}") if in_other_folders else name
        number = 1
        while candidate.casefold() in taken:
            candidate = f"{first} ({(number := number + 1)})"
        taken.add(candidate.casefold())
        distinct.append(candidate)
    return distinct
