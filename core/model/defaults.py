"""The settings that new projects start with. A series' defaults win over the app's, and what is given over both."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from core.model.caption_style import CaptionStyle
from core.model.project import AudioMode, ProjectSettings, SubtitleTracks

_DETECTED: dict[str, Any] = {"source_language": "", "speaker_count": 0}


@dataclass(frozen=True, slots=True)
class Defaults:
    """Each field is a project's setting of the same name. None leaves it to the defaults underneath.

    An empty language and a count of 0 ask for detection, whatever the defaults underneath say.
    """

    source_language: str | None = None
    model: str | None = None
    translator: str | None = None
    speaker_count: int | None = None
    audio_mode: AudioMode | None = None
    duck_db: float | None = None
    dub_gain_db: float | None = None
    keep_original_track: bool | None = None
    subtitle_tracks: SubtitleTracks | None = None
    caption_style: CaptionStyle | None = None

    @staticmethod
    def chosen(values: Mapping[str, Any]) -> "Defaults":
        """The defaults that give a project these values, among which None stands for detection."""
        return Defaults(**{name: _DETECTED.get(name) if value is None else value for name, value in values.items()})

    @property
    def values(self) -> dict[str, Any]:
        """The settings that are not None, by name."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not None}

    def over(self, underneath: "Defaults") -> "Defaults":
        return replace(underneath, **self.values)

    def applied_to(self, settings: ProjectSettings) -> ProjectSettings:
        """The translator is left out, because it belongs to a dub."""
        applied = replace(settings, **replace(self, translator=None).values)
        return replace(applied, speaker_count=applied.speaker_count or None)
