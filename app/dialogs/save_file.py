"""Asks where to save a file that a command writes, and whether to replace one that is there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from app.dialogs.errors import offer_to_replace
from app.files import choose
from app.session import Session
from core.commands.base import Command
from core.errors import DubroomError
from core.files import file_name
from core.messages import tr


def save_file(
    session: Session,
    parent: QWidget,
    title: str,
    name: str,
    suffix: str,
    only: str,
    command: Callable[[str, bool], Command[Any]],
) -> None:
    """Ask where to save, and send `command(path, overwrite)`. A file is replaced only after a question."""

    def save(path: str, overwrite: bool = False) -> None:
        path = path if path.lower().endswith(suffix) else path + suffix

        def refused(error: DubroomError) -> None:
            if not offer_to_replace(parent, error, lambda: save(path, overwrite=True)):
                session.report(error)

        session.send(
            command(path, overwrite),
            lambda _: session.notify(tr("Saved {name}.", name=Path(path).name)),
            refused,
            owner=parent,
        )

    choose(parent, title, "save", save, only=only, start=Path(file_name(name) + suffix))
