"""A project file: a ZIP of `project.json` and `recordings/ADDRESS.wav`, which carries work to another computer.

It holds neither the video nor the history, and only the names of the video and of a music-and-effects track,
not their folders. A file may come from anyone, so what it holds must keep to the same limits as an edit.
"""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_serializer

from core.errors import Code, DubroomError
from core.languages import normalise_language
from core.messages import tr
from core.model.integrity import first_fault
from core.model.project import Dub, DubSettings, Project, ProjectId, ProjectSettings, Speaker
from core.model.segment import DubRow, DubRows, Line
from core.store import format1
from core.store.recordings import Recordings

SUFFIX = ".dubroom"
FORMAT = 2

_TEXT = "project.json"
_RECORDING = re.compile(r"recordings/((?:paid-|own-)?[0-9a-f]{32})\.wav")
_MAX_ENTRY_BYTES = 128_000_000
_MAX_EXPANSION = 20
"""Sound hardly compresses, so recordings that swell more than this are not recordings."""
_MISSHAPEN_JSON = (AttributeError, KeyError, TypeError, ValueError)


class _Section(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @field_serializer("transcript", "rows", check_fields=False)
    def _by_name(self, values: list[Line] | list[DubRow]) -> list[dict[str, Any]]:
        return [value._asdict() for value in values]


class _DubContents(_Section):
    language: str
    settings: DubSettings
    rows: list[DubRow]


class _Contents(_Section):
    format: int
    settings: ProjectSettings
    speakers: list[Speaker]
    transcript: list[Line]
    dubs: list[_DubContents]


_FIELDS = {
    *_Contents.model_fields,
    *ProjectSettings.__annotations__,
    *DubSettings.__annotations__,
    *Line._fields,
    *DubRow._fields,
}
"""A refusal names only these, never a name that the file itself brought."""


def write(project: Project, recordings: Recordings, destination: Path) -> None:
    contents = _Contents.model_construct(
        format=FORMAT,
        settings=replace(_without_folder(project.settings), unconfirmed_engines=()),
        speakers=list(project.speakers.values()),
        transcript=list(project.transcript.values()),
        dubs=[
            _DubContents.model_construct(language=language, settings=dub.settings, rows=dub.rows.ordered)
            for language, dub in project.dubs.items()
        ],
    )
    voices = recordings.of(project)
    with zipfile.ZipFile(destination, "w") as archive:
        archive.writestr(_TEXT, contents.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
        for key in sorted(recordings.keys(project)):
            archive.write(voices.path(key), f"recordings/{key}.wav")


def read(path: Path, project_id: ProjectId, recordings: Recordings) -> Project:
    """A new project, with its recordings in place. Its source is a bare name, which no grant can cover.

    Call it inside `Recordings.arriving`.
    """
    with _opened(path) as archive:
        entries = [(match[1], entry) for entry in archive.infolist() if (match := _RECORDING.fullmatch(entry.filename))]
        sizes = [entry.file_size for _, entry in entries]
        largest = max([archive.getinfo(_TEXT).file_size, *sizes])
        if largest > _MAX_ENTRY_BYTES or sum(sizes) > _MAX_EXPANSION * path.stat().st_size:
            raise ValueError
        values = json.loads(archive.read(_TEXT))
        if values["format"] > FORMAT:
            message = tr("A newer Dubroom wrote {name}. Update Dubroom to open it.", name=path.name)
            raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
        project = _project(path, project_id, _upgraded(values) if values["format"] < FORMAT else values)
        recordings.of(project).save_arriving((key, archive.read(entry)) for key, entry in entries)
        return project


def _upgraded(old: format1.Json) -> format1.Json:
    settings, speakers, segments = old["settings"], old["speakers"], old["segments"]
    dub = {"language": settings["target_language"], "settings": format1.dub_settings(settings, speakers)}
    return {
        "format": FORMAT,
        "settings": format1.shared_settings(settings),
        "speakers": [format1.speaker(speaker) for speaker in speakers],
        "transcript": [format1.line(segment) for segment in segments],
        "dubs": [dub | {"rows": [format1.row(segment) for segment in segments]}],
    }


def _project(path: Path, project_id: ProjectId, values: format1.Json) -> Project:
    def tag(language: str, field: str) -> str:
        try:
            return language and normalise_language(language)
        except DubroomError:
            message = tr(
                "{name} can't be opened: its {field} is not a language code, such as en, de or pt-BR. Correct it, or "
                "save the project again.",
                name=path.name,
                field=field,
            )
            raise DubroomError(Code.UNSUPPORTED_FORMAT, message, field=field) from None

    try:
        # Going through JSON again refuses half of a surrogate pair, which could be neither stored nor shown.
        contents = _Contents.model_validate_json(json.dumps(values))
    except ValidationError as error:
        names = [part for part in error.errors()[0]["loc"] if part in _FIELDS]
        raise _unusable(path, ".".join(map(str, names)) or _TEXT) from None
    settings = _without_folder(contents.settings)
    settings = replace(
        settings,
        target_language=tag(settings.target_language, "target_language"),
        source_language=tag(settings.source_language, "source_language"),
    )
    speakers = {speaker.id: speaker for speaker in sorted(contents.speakers, key=lambda speaker: speaker.id)}
    lines = {line.id: line._replace(language=tag(line.language, "language")) for line in contents.transcript}
    dubs = {tag(one.language, "language"): Dub(one.settings, DubRows(one.rows)) for one in contents.dubs}
    project = Project(project_id, 1, settings, speakers, lines, dict(sorted(dubs.items())))
    counts = (
        (len(speakers), len(lines), len(dubs)),
        (len(contents.speakers), len(contents.transcript), len(contents.dubs)),
    )
    if fault := "id" if counts[0] != counts[1] else first_fault(project):
        raise _unusable(path, fault)
    return project


def _unusable(path: Path, field: str) -> DubroomError:
    message = tr(
        "{name} can't be opened: its {field} is missing, wrong or beyond Dubroom's limits. Correct it, or save the "
        "project again.",
        name=path.name,
        field=field,
    )
    return DubroomError(Code.UNSUPPORTED_FORMAT, message, field=field)


def _without_folder(settings: ProjectSettings) -> ProjectSettings:
    source, background = settings.source, settings.background
    return replace(
        settings,
        source=replace(source, path=PureWindowsPath(source.path).name),
        background=background and replace(background, path=PureWindowsPath(background.path).name),
    )


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, *_MISSHAPEN_JSON) as error:
        message = tr("{name} is not a whole Dubroom project file. Save or copy it again.", name=path.name)
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from error
