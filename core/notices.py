"""How code in a worker process, however deep in an engine, adds a warning to the job that it is working for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from core.errors import Notice

_listeners: list[Callable[[Notice], None]] = []


def notify(notice: Notice) -> None:
    """Warn the job whose task is running. Any thread of the worker may call this, and the job drops repeats.

    Call it when a model is used, not when it is loaded: a model may load early, and stays loaded for later jobs.
    """
    for listener in tuple(_listeners):
        listener(notice)


@contextmanager
def listening(listener: Callable[[Notice], None]) -> Iterator[None]:
    """Pass every notice of this process to `listener` meanwhile."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
