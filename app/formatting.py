"""Formats file sizes, durations, languages, tracks and downloads for display."""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtCore import QLocale

from core.dubbing.stages.base import Download
from core.languages import language_name
from core.media.probe import AudioTrack, EmbeddedSubtitles
from core.messages import tr
from core.model.project import ProjectSettings


def size_text(size_bytes: int) -> str:
    return QLocale().formattedDataSize(size_bytes, int(size_bytes >= 10**9), QLocale.DataSizeFormat.DataSizeSIFormat)


def semitones_text(semitones: float) -> str:
    """With its sign, as in +1.5, and without its unit."""
    return ("+" if semitones > 0 else "−" if semitones < 0 else "") + QLocale().toString(abs(semitones), "g", 3)


def length_text(duration_ms: int) -> str:
    minutes, seconds = divmod(round(duration_ms / 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def languages_text(
    settings: ProjectSettings, languages: Sequence[str] = (), name: Callable[[str], str] = language_name
) -> str:
    """The source language and `languages`, or else the current one."""
    source, target = name(settings.source_language), ", ".join(map(name, languages or [settings.target_language]))
    if source and target:
        return f"{source} → {target}"
    return tr("Into {language}", language=target) if target else source or tr("Transcript")


def downloads_text(downloads: Sequence[Download]) -> str:
    """One line for each. Those that share a name, as each language's voices do before recognition, are added up."""
    sizes: Counter[tuple[str, bool]] = Counter()
    for download in downloads:
        sizes[download.name, download.is_certain] += download.size_bytes
    return "\n".join(
        f"{name} · " + (size_text(size) if is_certain else tr("about {size}", size=size_text(size)))
        for (name, is_certain), size in sizes.items()
    )


def track_title(name: str, track: AudioTrack | EmbeddedSubtitles) -> str:
    return " · ".join(filter(None, (name, track.language, " ".join(track.title.split())[:60])))
