"""The names by which receipts and conflicts tell of the settings, languages and speakers that a change touches."""

from dataclasses import fields
from typing import Any

from pydantic.alias_generators import to_camel

from core.model.change import Change
from core.model.project import Project


def changed_settings(after: Project, change: Change) -> list[str]:
    """Names such as `audioMode`, `language:fr` and `speaker:Ana`. `after` is the project with the change applied."""
    names = _differing(*change.settings) if change.settings else []
    speaker_ids = list(change.speakers)
    for language, (old, new) in change.dubs.items():
        if old and new:
            names += _differing(old, new)
            speaker_ids += [key for key in old.parts | new.parts if old.part(key) != new.part(key)]
        elif language:
            names.append(f"language:{language}")
    speakers = {key: old for key, (old, _) in change.speakers.items() if old} | after.speakers
    return list(dict.fromkeys([*names, *(f"speaker:{speakers[key].name}" for key in speaker_ids if key in speakers)]))


def _differing(old: Any, new: Any) -> list[str]:
    names = (one.name for one in fields(old) if one.name not in ("parts", "reserved"))
    return [to_camel(name) for name in names if getattr(old, name) != getattr(new, name)]
