"""The window's own words for the fields that a history entry changed, and for their values."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QLocale

from app.dialogs.background_track import AUDIO_MODE_TITLES
from app.formatting import model_name
from app.pickers import SUBTITLE_TRACK_TITLES
from app.timecode import format_time
from core.languages import language_name
from core.messages import mark, tr
from core.model.caption_style import STYLE_TITLES

_FIELD_TITLES = {
    "sourceText": mark("Source"),
    "targetText": mark("Translation"),
    "spokenText": mark("Spoken text"),
    "translatedFrom": mark("Translated from"),
    "speakerName": mark("Speaker"),
    "window": mark("Window"),
    "spoken": mark("Spoken at"),
    "keepOriginal": mark("Keep the original sound"),
    "take": mark("Take"),
    "ownTake": mark("Own take"),
    "speed": mark("Speed"),
    "volumeDb": mark("Volume"),
    "sourceBreaks": mark("Caption breaks"),
    "targetBreaks": mark("Caption breaks"),
    "comment": mark("Comment"),
    "approved": mark("Approved"),
    "glossary": mark("Glossary"),
    "terms": mark("Names to leave untranslated"),
    "notes": mark("Notes"),
    "name": mark("Name"),
    "voice": mark("Voice"),
    "pitchShift": mark("Pitch"),
    "translator": mark("Translator"),
    "model": mark("Recogniser"),
    "language": mark("Language"),
    "targetLanguage": mark("Language"),
    "sourceLanguage": mark("Spoken language"),
    "speakerCount": mark("Speakers"),
    "source": mark("Video"),
    "audioTrack": mark("Audio track"),
    "audioMode": mark("Original sound"),
    "duckDb": mark("Lowered to"),
    "dubGainDb": mark("Dub's volume"),
    "background": mark("Music and effects"),
    "keepOriginalTrack": mark("Keep the original as a second audio track"),
    "subtitleTracks": mark("Subtitle tracks"),
    "captionStyle": mark("Caption style"),
    "unconfirmedEngines": mark("Engines to allow"),
}
_OPTION_TITLES: dict[str, Mapping[Any, str]] = {
    "audioMode": AUDIO_MODE_TITLES,
    "subtitleTracks": SUBTITLE_TRACK_TITLES,
    "captionStyle.preset": STYLE_TITLES,
}
_UNITS = {"volumeDb": " dB", "duckDb": " dB", "dubGainDb": " dB", "speed": "×"}


def field_title(field: str) -> str:
    """A part of a setting, such as `captionStyle.size`, has the title of the whole setting."""
    return tr(_FIELD_TITLES.get(field.partition(".")[0], field))


def value_text(field: str, value: object) -> str:
    match value:
        case bool():
            return tr("Yes") if value else tr("No")
        case tuple():
            return " – ".join(map(format_time, value))
        case int() if field == "audioTrack":
            return tr("Track {number}", number=value + 1)
        case int() | float():
            return QLocale().toString(float(value), "g", 6) + _UNITS.get(field, "")
        case None | "" if field in ("voice", "translator", "model", "speed"):
            return tr("Automatic")
        case str() if field in ("voice", "translator", "model"):
            return model_name(value)
        case str() if field in ("language", "targetLanguage", "sourceLanguage"):
            return language_name(value)
        case str() if value in _OPTION_TITLES.get(field, ()):
            return tr(_OPTION_TITLES[field][value])
    return "" if value is None else str(value)
