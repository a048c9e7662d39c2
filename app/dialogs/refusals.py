"""Tells in one message which of many videos or projects were refused, and why."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox, frontmost
from app.formatting import with_model_names
from core.errors import DubroomError
from core.messages import tr

_NAMED = 5


def remediable_error(errors: Sequence[DubroomError]) -> DubroomError | None:
    """The first error that is about a provider, such as missing consent, since one remedy then serves many videos."""
    return next((error for error in errors if error.details.get("provider")), None)


def report_refusals(parent: QWidget, refusals: Sequence[tuple[str, DubroomError]], title: str = "") -> None:
    """One message box, which gives each reason once, under the names that it applies to."""
    reasons: dict[str, list[str]] = {}
    for name, error in refusals:
        reasons.setdefault(with_model_names(error.message), []).append(name)
    parts = [f"{_few(names, ', ')}\n{message}" for message, names in reasons.items()]
    title = title or tr("Left out: {count}", count=len(refusals))
    MessageBox(frontmost(parent.window()), title, _few(parts, "\n\n")).open()


def _few(parts: Sequence[str], separator: str) -> str:
    rest = [tr("and {count} more", count=len(parts) - _NAMED)] if len(parts) > _NAMED else []
    return separator.join([*parts[:_NAMED], *rest])
