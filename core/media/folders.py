"""The videos in a folder, in the order that people number them, and the subtitle files that go with each."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from babel.core import Locale, get_global

from core.errors import DubroomError, invalid
from core.files import folded_name
from core.languages import normalise_language
from core.messages import tr

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg", ".mpeg"),
    *(".ts", ".mts", ".m2ts", ".wmv", ".flv", ".3gp", ".ogv", ".mxf"),
)
SOUND_SUFFIXES = (".mp3", ".m4a", ".wav", ".flac", ".ogg", ".opus", ".aac", ".aiff", ".wma")
SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
MAX_ENTRIES = 20_000

_CAPTION_KINDS = {"sdh", "cc", "default", "full"}
_PARTIAL_KINDS = {"forced", "signs", "songs", "foreign", "commentary"}


@dataclass(frozen=True, slots=True)
class MediaFile:
    path: Path
    subtitles: tuple[Path, ...] = ()
    """Those that are named after it, such as `Talk.srt` and `Talk.en.srt` for `Talk.mp4`."""
    dub_of: Path | None = None
    """It is named like a dub of this video: `Talk.de.mp4` beside `Talk.mp4`."""

    @property
    def is_sound(self) -> bool:
        return self.path.suffix.lower() in SOUND_SUFFIXES


@dataclass(frozen=True, slots=True)
class FolderListing:
    media: list[MediaFile]
    folders: list[Path]


def natural_order(path: Path) -> list[str | int]:
    """A key by which episode 2 comes before episode 10."""
    pieces = re.split(r"(\d{1,18})", folded_name(str(path.with_suffix(""))))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def listing(folder: Path) -> FolderListing:
    """What lies directly in a folder. Hidden files are left out, and no file is opened."""
    files, folders = list[Path](), list[Path]()
    try:
        with os.scandir(folder) as entries:
            for number, entry in enumerate(entries):
                if number == MAX_ENTRIES:
                    message = tr(
                        "{name} holds over {maximum} files. Choose a smaller folder.",
                        name=folder.name,
                        maximum=MAX_ENTRIES,
                    )
                    raise invalid("path", message, maximum=MAX_ENTRIES)
                if not entry.name.startswith("."):
                    (folders if entry.is_dir() else files).append(Path(entry.path))
    except OSError as error:
        message = tr(
            "{name} can't be listed: {reason}. Choose a folder that exists.", name=folder.name, reason=error.strerror
        )
        raise invalid("path", message) from error
    return FolderListing(grouped(files), sorted(folders, key=natural_order))


def grouped(paths: Iterable[Path]) -> list[MediaFile]:
    """The videos and sounds among these files. A subtitle file goes with the longest name that it starts with."""
    ordered = sorted(paths, key=lambda path: (natural_order(path), path))
    media = [path for path in ordered if path.suffix.lower() in VIDEO_SUFFIXES + SOUND_SUFFIXES]
    by_stem = {folded_name(path.stem): path for path in reversed(media)}
    subtitles: dict[str, list[Path]] = {}
    for path in (path for path in ordered if path.suffix.lower() in SUBTITLE_SUFFIXES):
        parts = folded_name(path.stem).split(".")
        # `Ep 1.5.srt` and `Show.S01E02.srt` are another episode's than `Ep 1.mp4` and `Show.mp4`.
        counts = (count for count in range(len(parts), 0, -1) if count == len(parts) or not _is_number(parts[count]))
        stems = (".".join(parts[:count]) for count in counts)
        # The subtitles of `Talk.de.mp4` are Talk's own too, and the dub is not the one that is wanted.
        if stem := next((one for one in stems if one in by_stem and not _original(by_stem[one], by_stem)), None):
            subtitles.setdefault(stem, []).append(path)
    return [MediaFile(one, tuple(subtitles.get(folded_name(one.stem), ())), _original(one, by_stem)) for one in media]


def given_subtitles(videos: Sequence[Path], subtitles: Sequence[Path]) -> dict[Path, tuple[Path, ...]]:
    """The subtitles of each video, among files that were picked together from any folders.

    If videos in several folders share a name, as in two seasons, each takes only those in or under its own folder.
    """
    namesakes = Counter(stem for stem, _ in {(folded_name(video.stem), video.parent) for video in videos})
    return {
        one.path: tuple(
            path
            for path in one.subtitles
            if namesakes[folded_name(one.path.stem)] == 1 or one.path.parent in path.parents
        )
        for one in grouped([*videos, *subtitles])
    }


def named_language(subtitles: Path, video: Path) -> str:
    """The language that a subtitle file's name gives after the video's, as `Talk.en.srt` does, or "" for none."""
    return next(filter(None, map(_language, _labels(subtitles, video))), "")


def is_partial(subtitles: Path, video: Path) -> bool:
    """Whether its name says that it holds only signs, songs or foreign speech, or a commentary."""
    return not _PARTIAL_KINDS.isdisjoint(_labels(subtitles, video))


def _labels(subtitles: Path, video: Path) -> list[str]:
    labels = folded_name(subtitles.stem).removeprefix(folded_name(video.stem)).split(".")
    return [label for label in labels if label and label not in _CAPTION_KINDS]


def _is_number(label: str) -> bool:
    """Whether a label numbers something. A language's tag may hold digits too, as es-419 does."""
    return any(map(str.isdigit, label)) and not _language(label)


def _original(path: Path, by_stem: dict[str, Path]) -> Path | None:
    stem, _, label = folded_name(path.stem).rpartition(".")
    return by_stem.get(stem) if stem in by_stem and _language(label) else None


def _language(label: str) -> str:
    with suppress(DubroomError):
        return normalise_language(_other_names().get(label, label))
    return ""


@cache
def _other_names() -> dict[str, str]:
    """Files are also labelled with three-letter codes and English names, such as `ger`, `deu` and `german`."""
    names = {name.casefold(): code for code, name in Locale("en").languages.items()}
    return names | {alias: code for alias, code in get_global("language_aliases").items() if len(alias) == 3}
