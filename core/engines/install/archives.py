"""Unpacking models that come as one file. Only plain files are written, and only inside the folder given."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from core.engines.install.layouts import UnusableModel
from core.messages import tr

MAX_BYTES = 16 << 30
MAX_FILES = 2000

_SUFFIXES = (".argosmodel", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(_SUFFIXES)


def unpack(archive: Path, work: Path) -> Path:
    """Return a new folder in `work` with the archive's files."""
    folder = work / "unpacked"
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                files = (entry for entry in zipped.infolist() if not entry.is_dir())
                _write(((file.filename, file.file_size, partial(zipped.open, file)) for file in files), folder)
        else:
            with tarfile.open(archive) as tar:
                _write(((file.name, file.size, partial(tar.extractfile, file)) for file in tar if file.isreg()), folder)
    # RuntimeError is how zipfile reports a password, or a compression that it lacks.
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise UnusableModel(tr("the archive is damaged or incomplete")) from error
    return folder


def _write(members: Iterable[_Member], folder: Path) -> None:
    total = 0
    for count, (name, size, read) in enumerate(members, 1):
        total += size
        if total > MAX_BYTES or count > MAX_FILES:
            raise UnusableModel(
                tr("the archive holds more than {size} GB or {count} files", size=MAX_BYTES >> 30, count=MAX_FILES)
            )
        relative = PureWindowsPath(name)  # A Windows path knows both kinds of separator.
        if relative.anchor or ".." in relative.parts or ":" in name:
            raise UnusableModel(tr("the archive names a file outside its own folder"))
        path = folder.joinpath(*relative.parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        if source := read():
            with source, path.open("wb") as output:
                shutil.copyfileobj(source, output, 1 << 20)
