"""A series file: JSON that carries a series to another computer, or from one run of the command line to the next.

It is the only place outside the library where voiceprints are ever written. A person may edit it by hand, and it may
come from anyone, so what it holds must keep to the same limits as an edit.
"""

import base64
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.errors import Code, DubroomError
from core.fingerprint import fingerprint
from core.languages import normalise_language
from core.messages import tr
from core.model.defaults import Defaults
from core.model.glossary import GlossaryEntry
from core.model.integrity import series_fault
from core.model.project import Part
from core.model.series import VOICEPRINT_BYTES, CastMember, Series, VoiceSample, new_series

SUFFIX = ".json"
FORMAT = 1

_MAX_BYTES = 128_000_000


@dataclass(frozen=True, slots=True)
class SeriesFile:
    series: Series
    samples: list[VoiceSample]


class _Section(BaseModel):
    """An unknown field is refused, since it is most likely a misspelt one, and writing the file back would drop it."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid", defer_build=True)


class _Part(_Section):
    voice: str = ""
    speed: float = 1.0
    pitch_shift: float = 0.0
    automatic_voice: str = ""
    """The voice that Dubroom chose. It may replace a basic one with a natural one, but not once `voice` is edited."""


class _Member(_Section):
    name: str
    id: str = ""
    guest: bool = False
    parts: dict[str, _Part] = {}
    voiceprints: dict[Annotated[str, Field(max_length=64)], str] = {}
    """In Base64, by the digest of the video that each was taken from."""


class _Contents(_Section):
    format: int = FORMAT
    name: str = ""
    languages: list[str] = []
    notes: str = ""
    terms: list[str] = []
    defaults: Defaults = Defaults()
    glossaries: dict[str, tuple[GlossaryEntry, ...]] = {}
    cast: list[_Member] = []


_FIELDS = {name for section in (_Contents, _Member, _Part, Defaults, GlossaryEntry) for name in section.__annotations__}
"""A refusal names only these, never a name that the file itself brought."""


def write(file: SeriesFile, destination: Path) -> None:
    series, prints = file.series, dict[str, dict[str, str]]()
    for sample in file.samples:
        prints.setdefault(sample.member_id, {})[sample.recording] = base64.b64encode(sample.voiceprint).decode()
    cast = [
        _Member(
            name=one.name,
            id=one.id,
            guest=one.is_guest,
            parts={
                tag: _Part(
                    voice=part.voice,
                    speed=part.speed,
                    pitch_shift=part.pitch_shift,
                    automatic_voice="" if part.voice_chosen else part.voice,
                )
                for tag, part in one.parts.items()
            },
            voiceprints=prints.get(one.id, {}),
        )
        for one in series.people
        if one.id in prints or not one.is_guest
    ]
    shared = {name: getattr(series, name) for name in ("name", "languages", "notes", "terms", "defaults", "glossaries")}
    destination.write_text(_Contents(**shared, cast=cast).model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_or_start(path: Path) -> SeriesFile:
    """A file that does not exist yet stands for an empty series."""
    return read(path) if os.path.exists(path) else SeriesFile(new_series(path.stem), [])


def with_learnt(file: SeriesFile, taken: SeriesFile, learnt: SeriesFile) -> SeriesFile:
    """A file with what a copy of it has learnt since it was `taken`. What was edited in the file meanwhile stays so."""
    series = file.series
    for member in learnt.series.people:
        was, old = taken.series.member(member.id), series.member(member.id)
        is_free = series.member_named(member.name) in (None, old)
        if was and old:
            parts = {tag: part for tag, part in member.parts.items() if old.parts.get(tag) == was.parts.get(tag)}
            name = member.name if is_free and old.name == was.name else old.name
            is_guest = member.is_guest if old.is_guest == was.is_guest else old.is_guest
            series = series.with_member(CastMember(old.id, name, old.parts | parts, is_guest))
        elif not was:
            series = series.with_member(member if is_free else replace(member, name=next(series.free_names())))
    known = set(taken.samples)
    new = (one for one in learnt.samples if one not in known)
    samples = {(one.member_id, one.recording): one for one in (*file.samples, *new)}
    return SeriesFile(series, [one for one in samples.values() if series.member(one.member_id)])


def read(path: Path) -> SeriesFile:
    """A series with a new id. An empty file is an empty series, and one with no name is named after its file."""
    values = _values(path)
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        message = tr("A newer Dubroom wrote {name}. Update Dubroom to open it.", name=path.name)
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
    try:
        # Going through JSON again refuses half of a surrogate pair, which could be neither stored nor shown.
        contents = _Contents.model_validate_json(json.dumps(values))
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(str(part) for part in problem["loc"] if part in _FIELDS)
        if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            message = tr(
                "{name} has an unknown field in {field}. Check its spelling, or choose a series file.",
                name=path.name,
                field=field or "{ }",
            )
            raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from None
        raise _unusable(path, field) from None
    file = _file(path, contents)
    if fault := series_fault(file.series):
        raise _unusable(path, fault)
    return file


def _values(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        values = json.loads(data) if 0 < len(data.strip()) <= _MAX_BYTES else None if data.strip() else {}
    except OSError as error:
        message = tr("{name} can't be read: {reason}.", name=path.name, reason=error.strerror)
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from error
    except json.JSONDecodeError as error:
        message = tr(
            "{name} is not valid JSON, at line {line}. Correct it, or choose a series file.",
            name=path.name,
            line=error.lineno,
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from None
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        message = tr(
            "{name} is not a series file, which is JSON in UTF-8, of at most 128 MB. Choose another.", name=path.name
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
    return values


def _file(path: Path, contents: _Contents) -> SeriesFile:
    def tag(language: str, field: str) -> str:
        try:
            return normalise_language(language)
        except DubroomError:
            raise _unusable(path, field) from None

    people, samples = [], list[VoiceSample]()
    for one in contents.cast:
        parts = {
            tag(language, "cast.parts"): Part(
                part.voice,
                part.speed,
                part.voice not in ("", part.automatic_voice),
                part.pitch_shift,
                bool(part.voice or part.pitch_shift),
            )
            for language, part in one.parts.items()
        }
        people.append(CastMember(one.id or fingerprint(one.name), one.name.strip(), parts, one.guest))
        samples += (VoiceSample(people[-1].id, key, _voiceprint(path, text)) for key, text in one.voiceprints.items())
    source = contents.defaults.source_language
    series = replace(
        new_series(contents.name.strip() or path.stem),
        languages=tuple(dict.fromkeys(tag(language, "languages") for language in contents.languages)),
        notes=contents.notes,
        terms=tuple(dict.fromkeys(contents.terms)),
        glossaries={
            tag(language, "glossaries"): entries for language, entries in contents.glossaries.items() if entries
        },
        defaults=replace(contents.defaults, source_language=source and tag(source, "source_language")),
        people=tuple(people),
    )
    return SeriesFile(series, samples)


def _voiceprint(path: Path, text: str) -> bytes:
    try:
        voiceprint = base64.b64decode(text, validate=True)
    except ValueError:
        voiceprint = b""
    if len(voiceprint) != VOICEPRINT_BYTES:
        raise _unusable(path, "cast.voiceprints")
    return voiceprint


def _unusable(path: Path, field: str) -> DubroomError:
    message = tr(
        "{name} can't be opened: its {field} is missing, wrong or beyond Dubroom's limits. Correct it, or save the "
        "series again.",
        name=path.name,
        field=field,
    )
    return DubroomError(Code.UNSUPPORTED_FORMAT, message, field=field)
