"""A project file: a ZIP of `project.json` and `recordings/ADDRESS.wav`, which carries work to another computer.

It holds neither the video nor the history, and only the video's name, not its folder.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel, ConfigDict, ValidationError

from core.errors import Code, DubroomError
from core.messages import tr
from core.model.casting import MAX_SPEAKERS
from core.model.edits import MAX_TEXT_LENGTH
from core.model.project import MAX_DUB_GAIN_DB, MAX_SPEED, MIN_DUCK_DB, MIN_SPEED, Project, ProjectSettings, Speaker
from core.model.segment import Segment, Segments
from core.store.projects import new_project_id
from core.store.recordings import Recordings

SUFFIX = ".dubroom"
FORMAT = 1

_TEXT = "project.json"
_RECORDING = re.compile(r"recordings/((?:paid-)?[0-9a-f]{32})\.wav")
_MAX_ENTRY_BYTES = 128_000_000
_MAX_EXPANSION = 20
"""Sound hardly compresses, so recordings that swell more than this are not recordings."""


class _Header(BaseModel):
    format: int


class _Contents(_Header):
    model_config = ConfigDict(allow_inf_nan=False)

    settings: ProjectSettings
    speakers: list[Speaker]
    segments: list[Segment]


def write(project: Project, recordings: Recordings, destination: Path) -> None:
    source = replace(project.settings.source, path=PureWindowsPath(project.settings.source.path).name)
    contents = _Contents(
        format=FORMAT,
        settings=replace(project.settings, source=source),
        speakers=list(project.speakers.values()),
        segments=list(project.segments),
    )
    voices = recordings.of(project)
    with zipfile.ZipFile(destination, "w") as archive:
        archive.writestr(_TEXT, contents.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
        for key in sorted(recordings.keys(project)):
            archive.write(voices.path(key), f"recordings/{key}.wav")


def read(path: Path, recordings: Recordings) -> Project:
    """A new project, with its recordings in place. Its source is a bare name, which no grant can cover."""
    with _opened(path) as archive:
        entries = [(match[1], entry) for entry in archive.infolist() if (match := _RECORDING.fullmatch(entry.filename))]
        sizes = [entry.file_size for _, entry in entries]
        largest = max([archive.getinfo(_TEXT).file_size, *sizes])
        if largest > _MAX_ENTRY_BYTES or sum(sizes) > _MAX_EXPANSION * path.stat().st_size:
            raise ValueError
        text = archive.read(_TEXT)
        if _Header.model_validate_json(text).format > FORMAT:
            message = tr("A newer Dubroom wrote {name}. Update Dubroom to open it.", name=path.name)
            raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
        project = _project(_Contents.model_validate_json(text))
        try:
            for key, entry in entries:
                recordings.of(project).save(key, archive.read(entry))
        except BaseException:
            recordings.delete(project.id)
            raise
        return project


def _project(contents: _Contents) -> Project:
    speakers = {speaker.id: speaker for speaker in sorted(contents.speakers, key=lambda speaker: speaker.id)}
    segments, settings = Segments(contents.segments), contents.settings
    sound = (
        0 < len({speaker.name for speaker in speakers.values()}) == len(contents.speakers) <= MAX_SPEAKERS
        and all(MIN_SPEED <= speaker.speed <= MAX_SPEED and 0 < speaker.id < 2**31 for speaker in speakers.values())
        and len({row.id for row in segments}) == len(segments)
        and all(0 < row.id < 2**31 and row.speaker_id in speakers for row in segments)
        and all(0 <= row.start_ms < row.end_ms < 2**32 for row in segments)
        and all(0 <= row.spoken_start_ms <= row.spoken_end_ms < 2**32 for row in segments)
        and all(
            max(map(len, (row.source_text, row.target_text, row.spoken_text))) <= MAX_TEXT_LENGTH for row in segments
        )
        and all(before.end_ms <= after.start_ms for before, after in pairwise(segments))
        and settings.source.duration_ms > 0
        and MIN_DUCK_DB <= settings.duck_db <= 0
        and abs(settings.dub_gain_db) <= MAX_DUB_GAIN_DB
    )
    if not sound:
        raise ValueError
    source = replace(settings.source, path=PureWindowsPath(settings.source.path).name)
    return Project(new_project_id(), 1, replace(settings, source=source), speakers, segments)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (
        OSError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        RuntimeError,
        ValidationError,
        ValueError,
    ) as error:
        message = tr("{name} is not a whole Dubroom project file. Save or copy it again.", name=path.name)
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from error
