"""Turns the values that library `0001` and project file 1 stored, each for one language, into today's.

It works on plain JSON and imports nothing of the model, so that later changes to the model can't change an upgrade.
A stored translation counts as current: it is given its line's source text as its origin.
"""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

_DUB_SETTINGS = ("translator", "glossary")
_PART = ("voice", "speed", "voice_chosen")


def shared_settings(settings: Json) -> Json:
    return {name: value for name, value in settings.items() if name not in _DUB_SETTINGS}


def dub_settings(settings: Json, speakers: Iterable[Json]) -> Json:
    parts = {str(one["id"]): {name: one[name] for name in _PART if name in one} for one in speakers}
    return {name: settings[name] for name in _DUB_SETTINGS if name in settings} | {"parts": parts}


def speaker(old: Json) -> Json:
    return {name: value for name, value in old.items() if name not in _PART}


def line(segment: Json) -> Json:
    return {
        **{name: segment[name] for name in ("id", "spoken_start_ms", "spoken_end_ms", "speaker_id")},
        "source_text": segment.get("source_text", ""),
        "doubtful": segment.get("doubtful", False),
        "language": segment.get("language", ""),
    }


def row(segment: Json, author: str = "person") -> Json:
    """Where the author is unknown, a person is assumed, because no job then replaces the text unasked."""
    target, spoken = segment.get("target_text", ""), segment.get("spoken_text", "")
    has_words = bool(target.strip() or spoken.strip())
    return {
        **{name: segment[name] for name in ("id", "start_ms", "end_ms")},
        "target_text": target,
        "spoken_text": spoken,
        "take": segment.get("take", 0),
        "keep_original": segment.get("keep_original", False),
        "translated_from": segment.get("source_text", "") if has_words else "",
        "author": author if has_words else "",
    }
