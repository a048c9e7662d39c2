"""Reads that are asked for faster than they are answered, as during a drag or a flood of events."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject

from app.session import Session
from core.commands.base import Command, Reply
from core.errors import DubroomError

T = TypeVar("T")


class SerialReader(Generic[T]):
    """Sends one command at a time. Of those that are asked for meanwhile, only the last is sent afterwards."""

    def __init__(self, session: Session, owner: QObject, on_read: Callable[[T | None], object]) -> None:
        """`on_read` gets each reply's data, or None for a refusal."""
        self._session, self._owner, self._on_read = session, owner, on_read
        self._is_reading = False
        self._next: Command[T] | None = None

    def read(self, command: Command[T]) -> None:
        self._next = command if self._is_reading else None
        if not self._is_reading:
            self._is_reading = True
            self._session.send(command, self._answered, self._answered, owner=self._owner)

    def _answered(self, answer: Reply[T] | DubroomError) -> None:
        self._is_reading = False
        if self._next:
            self.read(self._next)
        self._on_read(answer.data if isinstance(answer, Reply) else None)
