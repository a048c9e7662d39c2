"""Drawing captions into a picture. This is the only part of the core that loads Qt, so import it only to draw."""

import importlib

from core.errors import Code, DubroomError
from core.messages import tr

try:
    importlib.import_module("PySide6.QtGui")
except ImportError as error:
    _message = tr(
        "Captions can't be drawn, because a system library is missing ({reason}). On Debian or Ubuntu, install "
        "{packages}. Or export the captions as a track or a file.",
        reason=str(error).partition(":")[0],
        packages="libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxkbcommon0",
    )
    raise DubroomError(Code.MEDIA_FAILED, _message) from error
