"""The list of an installed package's files. It is written last, so a folder that has one was complete."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

MANIFEST = "dubroom-package.json"


def write_manifest(folder: Path, version: str) -> None:
    files = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != MANIFEST:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
            files[path.relative_to(folder).as_posix()] = [path.stat().st_size, path.stat().st_mtime_ns, _crc(path)]
    (folder / MANIFEST).write_text(json.dumps({"version": version, "files": files}), encoding="utf-8")


def installed_version(folder: Path) -> str | None:
    try:
        return str(json.loads((folder / MANIFEST).read_bytes())["version"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_sound(folder: Path, thorough: bool = False) -> bool:
    """Whether every file is as it was installed. Unless `thorough`, only files changed since then are read."""
    try:
        for name, (size, changed_ns, crc) in json.loads((folder / MANIFEST).read_bytes())["files"].items():
            status = (folder / name).stat()
            touched = status.st_mtime_ns != changed_ns
            if status.st_size != size or ((thorough or touched) and _crc(folder / name) != crc):
                return False
            if touched:  # It was only copied or restored. With its old time back, it needn't be read again.
                with suppress(OSError):
                    os.utime(folder / name, ns=(changed_ns, changed_ns))
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return True


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc
