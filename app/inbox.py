"""How a second launch reaches the app that owns the library: by a file in a folder that only this user can enter.

No socket is needed, so there is none while assistant access is off.
"""

import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from core.files import whole_file

_FRESH_SECONDS = 30
"""An older request is from a launch that was killed while it waited."""


class LaunchRequest(BaseModel):
    files: list[str]
    has_screen: bool


def hand_over(library: Path, request: LaunchRequest, seconds: float) -> bool:
    """Whether the owner took the request in time. If it did not, the request is withdrawn."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.AllowSetForegroundWindow(-1)  # Let the owner come to the front; -1 means any process.
    path = _folder(library) / f"{secrets.token_hex(8)}.json"
    with whole_file(path) as partial:
        partial.write_text(request.model_dump_json(), encoding="utf-8")
    deadline = time.monotonic() + seconds
    while path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    try:
        path.unlink()
    except (FileNotFoundError, PermissionError):  # On Windows, a file that the owner is reading can't be deleted.
        return True
    return False


class Inbox(QObject):
    def __init__(
        self,
        library: Path,
        wants: Callable[[LaunchRequest], bool],
        take: Callable[[LaunchRequest], object],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._folder = _folder(library)
        self._wants = wants
        self._take = take
        watcher = QFileSystemWatcher(self)
        watcher.directoryChanged.connect(self.collect)
        if not watcher.addPath(str(self._folder)):  # The system's limit on watches is reached, so poll instead.
            timer = QTimer(self, interval=500)
            timer.timeout.connect(self.collect)
            timer.start()

    def collect(self) -> None:
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValidationError):
                request = LaunchRequest.model_validate_json(path.read_bytes())
                if time.time() - path.stat().st_mtime > _FRESH_SECONDS:
                    path.unlink()
                elif self._wants(request):
                    path.unlink()  # The request belongs to whichever side deletes it.
                    self._take(request)


def _folder(library: Path) -> Path:
    (library / "inbox").mkdir(mode=0o700, exist_ok=True)
    return library / "inbox"
