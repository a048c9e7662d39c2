"""The log. It holds no transcript, picture or key.

So a fault is logged by type and place, without its text. So is whatever a library logs, since libraries quote their
input.
"""

import logging
import traceback
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from core.errors import Code, DubroomError, is_disk_full
from core.messages import tr

log = logging.getLogger(__name__)
_OWN_PACKAGES = ("app", "core", "mcp_bridge")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return super().format(_without_library_text(record))


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[logging.LogRecord], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(_without_library_text(record))


def log_to(library: Path) -> None:
    library.mkdir(parents=True, exist_ok=True, mode=0o700)
    handler = RotatingFileHandler(library / "dubroom.log", "a", 1_000_000, 1, "utf-8", delay=True)
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler])


def forward_log(send: Callable[[logging.LogRecord], None]) -> None:
    """Make a worker process hand each warning or error to `send`, as a record that can be pickled."""
    logging.basicConfig(handlers=[_Forwarder(send)], force=True)


def _without_library_text(record: logging.LogRecord) -> logging.LogRecord:
    """The result is this module's own record, so that it passes through here a second time unchanged."""
    if record.name.partition(".")[0] in _OWN_PACKAGES:
        name, text = record.name, record.getMessage()
    else:
        name, text = __name__, f"A message from {record.name}, at {record.filename}:{record.lineno}"
    if record.exc_info and record.exc_info[1]:
        text += f"\n{type_and_traceback(record.exc_info[1])}"
    return logging.LogRecord(name, record.levelno, record.pathname, record.lineno, text, None, None)


def type_and_traceback(error: BaseException) -> str:
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"


def explained(error: Exception) -> DubroomError:
    """Any exception as a member of the error family."""
    if isinstance(error, DubroomError):
        return error
    if is_disk_full(error):
        return DubroomError(Code.DISK_FULL, tr("The disk is full. Free some space and try again."))
    log.error("Unexpected %s", type_and_traceback(error))
    message = tr(
        "Dubroom hit an unexpected fault ({kind}). Saved work is safe. If it recurs, report it with dubroom.log.",
        kind=type(error).__name__,
    )
    return DubroomError(Code.INTERNAL_ERROR, message)
