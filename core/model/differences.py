"""A change in words: each text or value that it touches, before and after."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from pydantic.alias_generators import to_camel

from core.model.change import Change
from core.model.glossary import Glossary
from core.model.project import DubSettings, Project
from core.model.segment import DubRow, Line, SpeakerId


class Difference(NamedTuple):
    field: str
    """The field's name as assistants know it, such as targetText."""
    before: Any
    after: Any
    """Like `before`, a text, a number, a truth value, a pair of times, or None where there was or is nothing."""
    id: int | None = None
    """The line that it is about, if any."""
    language: str = ""
    subject: str = ""
    """The speaker or the glossary's phrase that it is about, if any."""


_ROW_FIELDS: dict[str, Callable[[DubRow], object]] = {
    "targetText": lambda row: row.target_text,
    "spokenText": lambda row: row.spoken_text,
    "window": lambda row: (row.start_ms, row.end_ms),
    "keepOriginal": lambda row: row.keep_original,
    "take": lambda row: row.take,
    "ownTake": lambda row: row.own_take[-6:],
    "speed": lambda row: row.speed,
    "volumeDb": lambda row: row.gain_db,
    "targetBreaks": lambda row: row.target_breaks,
    "comment": lambda row: row.comment,
    "approved": lambda row: row.approved,
}


def differences(project: Project, change: Change) -> list[Difference]:
    """The settings first, and then the lines in order of id. `project` supplies the names of unchanged speakers."""
    speakers = {key: one for key, pair in change.speakers.items() for one in pair if one}
    names = {key: one.name for key, one in (project.speakers | speakers).items()}
    lines = [one for old, new in change.lines.values() for one in _of_line(old, new, names)]
    lines += (one for tag, rows in change.rows.items() for pair in rows.values() for one in _of_row(*pair, tag))
    return [*_of_settings(change, names), *sorted(lines, key=lambda one: one.id or 0)]


def _of_line(old: Line | None, new: Line | None, names: Mapping[SpeakerId, str]) -> Iterator[Difference]:
    if not (old and new):
        yield Difference(
            "sourceText", old and old.source_text, new and new.source_text, old.id if old else new and new.id
        )
        return
    before, after = (
        {
            "sourceText": one.source_text,
            "speakerName": names.get(one.speaker_id, f"#{one.speaker_id}"),
            "spoken": (one.spoken_start_ms, one.spoken_end_ms),
            "sourceBreaks": one.source_breaks,
        }
        for one in (old, new)
    )
    yield from (Difference(name, before[name], after[name], old.id) for name in before if before[name] != after[name])


def _of_row(old: DubRow | None, new: DubRow | None, language: str) -> Iterator[Difference]:
    if not (old and new):
        if (row := old or new) and row.target_text:
            yield Difference("targetText", old and old.target_text, new and new.target_text, row.id, language)
        return
    for name, value_of in _ROW_FIELDS.items():
        if (before := value_of(old)) != (after := value_of(new)):
            yield Difference(name, before, after, old.id, language)
    if old.target_text == new.target_text and old.translated_from != new.translated_from:
        yield Difference("translatedFrom", old.translated_from, new.translated_from, old.id, language)


def _of_settings(change: Change, names: Mapping[SpeakerId, str]) -> Iterator[Difference]:
    if change.settings:
        yield from _of_fields(*change.settings)
    for before, after in change.speakers.values():
        if (before and before.name) != (after and after.name):
            yield Difference("speakerName", before and before.name, after and after.name)
    for language, (old, new) in change.dubs.items():
        if language and not (old and new):
            yield Difference("language", old and language, new and language)
        elif old and new:
            yield from _of_dub(old, new, language, names)


def _of_dub(old: DubSettings, new: DubSettings, language: str, names: Mapping[SpeakerId, str]) -> Iterator[Difference]:
    if old.translator != new.translator:
        yield Difference("translator", old.translator, new.translator, None, language)
    for key in old.parts | new.parts:
        for one in _of_fields(old.part(key), new.part(key)):
            if not isinstance(one.before, bool):  # These only record who chose the value.
                yield one._replace(language=language, subject=names.get(key, f"#{key}"))
    then, now = _wordings(old.glossary), _wordings(new.glossary)
    for phrase in then | now:
        if then.get(phrase) != now.get(phrase):
            yield Difference("glossary", then.get(phrase), now.get(phrase), None, language, phrase)


def _wordings(glossary: Glossary) -> dict[str, str]:
    return {one.source: f"{one.target} [{one.say_as}]" if one.say_as else one.target for one in glossary}


def _of_fields(old: Any, new: Any) -> Iterator[Difference]:
    for name in (one.name for one in fields(old)):
        before, after = getattr(old, name), getattr(new, name)
        if before == after:
            continue
        if hasattr(before or after, "path"):
            # An assistant may not be allowed to know a file's folder.
            before, after = (one and one.path.replace("\\", "/").rpartition("/")[2] for one in (before, after))
        elif hasattr(before, "__dataclass_fields__") and type(before) is type(after):
            yield from (one._replace(field=f"{to_camel(name)}.{one.field}") for one in _of_fields(before, after))
            continue
        yield Difference(to_camel(name), _plain(before), _plain(after))


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return "\n".join(map(str, value))
    return value if isinstance(value, str | int | float | None) else str(value)
