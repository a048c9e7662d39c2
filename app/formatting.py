"""Formats file sizes, durations, languages, tracks, downloads and warnings for display."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from babel.core import get_global
from PySide6.QtCore import QLocale

from app.timecode import format_time
from core.dubbing.stages.base import Download
from core.engines.models import catalog
from core.errors import Notice
from core.languages import language_name, language_word
from core.media.probe import AudioTrack, EmbeddedSubtitles, MediaInfo
from core.messages import tr
from core.model.history import Actor
from core.model.project import ProjectSettings
from core.model.spans import without

_MODEL_ID = re.compile(r"(?<![\w/\\.:-])[a-z][a-z\d]*(?:[-:][\w+]+)+(?![-:]?\w|[./\\]\w)")
"""A word in the shape of a model's id, unless it is part of a file's name or path."""
_INSTALL_ADVICE = re.compile(r"(?<=\. )[^.`]*`dubroom models install [^`]*`\.")
"""A sentence that sends the reader to the command line."""


def size_text(size_bytes: int) -> str:
    return QLocale().formattedDataSize(size_bytes, int(size_bytes >= 10**9), QLocale.DataSizeFormat.DataSizeSIFormat)


def semitones_text(semitones: float) -> str:
    """With its sign, as in +1.5, and without its unit."""
    return ("+" if semitones > 0 else "−" if semitones < 0 else "") + QLocale().toString(abs(semitones), "g", 3)


def length_text(duration_ms: int) -> str:
    """To the nearest second."""
    return format_time(round(duration_ms, -3), 0)


def languages_text(settings: ProjectSettings, languages: Sequence[str], *, as_tags: bool = False) -> str:
    """The source language and the languages that it is dubbed into, by their names or by their shorter tags."""
    name = str.upper if as_tags else language_name if settings.source_language else language_word
    source, target = name(settings.source_language), ", ".join(map(name, languages or [settings.target_language]))
    if source and target:
        return f"{source} → {target}"
    return tr("Into {language}", language=target) if target else source or tr("Transcript")


def ready_times(settings: ProjectSettings) -> dict[str, str]:
    """The values `ready` and `whole` for a message that says how much of a video has its lines."""
    whole_ms = settings.source.duration_ms
    ready = without([(0, whole_ms)], settings.unfinished.spans if settings.unfinished else ())
    return {"ready": length_text(sum(end_ms - start_ms for start_ms, end_ms in ready)), "whole": length_text(whole_ms)}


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
    """Containers tag tracks with three-letter codes, which Babel knows as aliases."""
    language = language_name(get_global("language_aliases").get(track.language, track.language))
    return " · ".join(filter(None, (name, language, one_line(track.title)[:60])))


def audio_track_options(info: MediaInfo) -> list[tuple[int, str]]:
    """Each audio track's number, counted from 0, with its title."""
    return [
        (number, track_title(tr("Track {number}", number=number + 1), track))
        for number, track in enumerate(info.audio_tracks)
    ]


def default_audio_track(info: MediaInfo) -> int:
    return next((number for number, track in enumerate(info.audio_tracks) if track.default), 0)


def model_name(model_id: str) -> str:
    """The name by which the window lists a model. An id that the catalog doesn't have is returned as it is."""
    return model.name if (model := catalog.find_model(model_id)) else model_id


def with_model_names(message: str) -> str:
    """Reword a message for the window. The core names models by id, as assistants and the command line need them."""
    message = _INSTALL_ADVICE.sub(lambda _: tr("You can install it in Settings → Models."), message)
    return _MODEL_ID.sub(lambda word: f"“{model.name}”" if (model := catalog.find_model(word[0])) else word[0], message)


def warnings_text(notices: Iterable[Notice]) -> str:
    """Each different message on a line of its own, with bullets if there are several."""
    messages = list(dict.fromkeys(with_model_names(notice.message) for notice in notices))
    return "\n".join(f"• {message}" for message in messages) if len(messages) > 1 else "".join(messages)


def one_line(text: str) -> str:
    """The text with each run of spaces and line breaks made one space."""
    return " ".join(text.split())


def assistant_name(actor: Actor) -> str:
    """An assistant chooses its own name, which may therefore be long or empty."""
    return one_line(actor.name)[:60] or tr("The assistant")
