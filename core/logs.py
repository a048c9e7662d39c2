"""The log. It holds no transcript, picture or key, so a fault is logged by type and place, without its text."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from core.errors import Code, DubroomError, is_disk_full
from core.messages import tr

log = logging.getLogger(__name__)


def log_to(library: Path) -> None:
    library.mkdir(parents=True, exist_ok=True, mode=0o700)
    handler = RotatingFileHandler(library / "dubroom.log", "a", 1_000_000, 1, "utf-8", delay=True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s")


def place(error: BaseException) -> str:
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"


def explained(error: Exception) -> DubroomError:
    """Any exception as a member of the error family."""
    if isinstance(error, DubroomError):
        return error
    if is_disk_full(error):
        return DubroomError(Code.DISK_FULL, tr("The disk is full. Free some space and try again."))
    log.error("Unexpected %s", place(error))
    message = tr(
        "Dubroom hit an unexpected fault ({kind}). Saved work is safe. If it recurs, report it with dubroom.log.",
        kind=type(error).__name__,
    )
    return DubroomError(Code.INTERNAL_ERROR, message)
