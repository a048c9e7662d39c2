"""A record of each file that the command line has written, so that a batch can be run again.

A record counts only while its file's size and modification time are as Dubroom left them. A file with no such record is
somebody else's, and is never taken for finished.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from core.errors import DubroomError
from core.files import file_stamp, whole_file
from core.fingerprint import fingerprint
from core.home import library_folder

_RECHECK_SECONDS = 14 * 86_400


class FinishedFile(BaseModel, defer_build=True):
    path: Path
    stamp: tuple[int, int]
    video: Path
    recipe: str
    report: dict[str, Any]


def remember(path: Path, video: Path, recipe: str, report: dict[str, Any]) -> None:
    """Failing to write the record doesn't fail the dub: a later run then refuses the file as one that exists."""
    with suppress(DubroomError, OSError):
        if written := file_stamp(path):
            record = FinishedFile(path=path, stamp=written, video=video, recipe=recipe, report=report)
            _folder().mkdir(exist_ok=True)
            with whole_file(_file_for(path)) as partial:
                partial.write_text(record.model_dump_json(), encoding="utf-8")


def record_of(path: str | Path) -> FinishedFile | None:
    """The file's record, if Dubroom wrote it and nothing has changed it since."""
    return _current(_file_for(path))


def made_by(path: Path, recipe: str) -> FinishedFile | None:
    """The file's record, if it was made from these very inputs and options."""
    return record if (record := record_of(path)) and record.recipe == recipe else None


def prune_records() -> None:
    """Delete the records of files that have gone or changed. Each is read at most once in two weeks."""
    for file in _folder().glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _RECHECK_SECONDS:
                if _current(file):
                    file.touch()
                else:
                    file.unlink()


def _current(file: Path) -> FinishedFile | None:
    try:
        record = FinishedFile.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None
    return record if record.stamp == file_stamp(record.path) else None


def _file_for(path: str | Path) -> Path:
    return _folder() / f"{fingerprint(os.path.normcase(os.path.realpath(path)))}.json"


def _folder() -> Path:
    return library_folder() / "finished"
