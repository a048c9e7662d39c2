"""Paths by which eSpeak NG can open its data. Piper's copy of it exits the whole process when it can't."""

import atexit
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from core.errors import Code, DubroomError
from core.messages import tr

if sys.platform == "win32":
    from _winapi import CreateJunction as link_folder  # Unlike a symbolic link, a junction needs no privilege.

    _C_ENCODING, _LINKS_FOLDER = "mbcs", os.environ.get("PROGRAMDATA", r"C:\ProgramData")
else:
    from os import symlink as link_folder

    _C_ENCODING, _LINKS_FOLDER = sys.getfilesystemencoding(), "/tmp"

# eSpeak NG cuts the path off at 160 bytes, or 230 on Windows.
_LONGEST_PATH_BYTES = 150
_PHONEME_FILES = ("phontab", "phonindex", "phondata", "intonations")


@cache
def openable_path(folder: Path) -> Path:
    """The data folder, or a link to it if its path is too long or eSpeak NG would misread it.

    eSpeak NG is handed the path in UTF-8, and passes it to fopen(), which on Windows expects the ANSI code page. The
    link lasts as long as the process, because dictionaries are read on demand.
    """
    if not all((folder / name).is_file() for name in _PHONEME_FILES):
        raise espeak_damaged()
    given = str(folder).encode("utf-8", "backslashreplace")
    if len(given) <= _LONGEST_PATH_BYTES and given == str(folder).encode(_C_ENCODING, "replace"):
        return folder
    # The user's own temporary folder won't do: its path holds the same user name.
    link = Path(tempfile.mkdtemp(prefix="dubroom-", dir=_LINKS_FOLDER), "espeak-ng-data")
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link_folder(str(folder), str(link))
    return link


def espeak_damaged() -> DubroomError:
    return DubroomError(Code.MODEL_DAMAGED, tr("The built-in eSpeak NG voices can't be read. Install Dubroom again."))
