"""Naming, comparing and writing files. A file that is written here appears whole or not at all."""

import errno
import os
import secrets
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import Code, DubroomError, invalid, is_disk_full
from core.messages import tr

PARTIAL_SUFFIX = ".dubroom-part"


def write_error(error: OSError, path: Path) -> DubroomError:
    if is_disk_full(error):
        message = tr("The disk is full, so {name} was not saved. Free some space and try again.", name=path.name)
        return DubroomError(Code.DISK_FULL, message)
    reason = tr("its folder does not exist") if error.errno in (errno.ENOENT, errno.ENOTDIR) else error.strerror
    message = tr("{name} can't be written: {reason}. Choose another folder.", name=path.name, reason=reason)
    return DubroomError(Code.OUTPUT_NOT_WRITABLE, message)


def unicode_path(path: str) -> str:
    """Refuses a name in an old encoding, which can be neither stored nor shown."""
    try:
        path.encode()
    except UnicodeEncodeError:
        raise invalid("path", tr("The name of the file, or of its folder, is not valid Unicode. Rename it.")) from None
    return path


def folded_name(name: str | Path) -> str:
    """The name without letter case, and with its accents composed, as some file systems compare names."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def same_file(first: str | Path, second: str | Path) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return False


def new_partial(path: Path) -> Path:
    """Create an empty temporary file beside `path`. Not with `tempfile`, which can spin for hours on Windows."""
    partial = path.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
    partial.touch(exist_ok=False)
    return partial


def rename(source: Path, destination: Path) -> None:
    """Windows refuses while anything has either name open, as a virus scanner briefly does, so there it waits."""
    for _ in range(20 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(0.05)
    source.replace(destination)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def whole_file(path: Path, before_rename: Callable[[], object] | None = None) -> Iterator[Path]:
    """Yield an empty temporary file beside `path`, which takes that name only if the block succeeds.

    The temporary name has no media extension, so that nothing mistakes it for a result: name the format when writing.
    """
    try:
        partial = new_partial(path)
        try:
            yield partial
            flush_to_disk(partial)
            if before_rename:
                before_rename()
            rename(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise write_error(error, path) from error


def file_stamp(path: Path) -> tuple[int, int] | None:
    """A file's size and modification time, which a rename keeps, or None if there is no such file."""
    return (path.stat().st_size, path.stat().st_mtime_ns) if os.path.isfile(path) else None


def file_name(title: str) -> str:
    """A project's name as part of a file's, on any system."""
    name = "".join("_" if char in '<>:"/\\|?*' or char < " " else char for char in title).strip(" .")
    return name.encode()[:200].decode(errors="ignore") or "dub"
