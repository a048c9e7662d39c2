import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from app.session import Session
from app.theme import theme
from core.library import Library


@pytest.fixture
def library(tmp_path):
    """Closing it must end every thread that the test started."""
    before = set(threading.enumerate())
    with Library(tmp_path / "library") as opened:
        yield opened
    for thread in set(threading.enumerate()) - before:
        if not isinstance(thread, threading._DummyThread):  # Qt's own, which once called into Python
            thread.join(5)
            assert not thread.is_alive(), f"The thread {thread.name} was leaked."


@pytest.fixture
def session(qtbot, library):
    """With `problems` and `notes`: what it has reported and notified."""
    theme.apply("light")
    opened = Session(library)
    opened.problems, opened.notes = [], []
    opened.problem_reported.connect(opened.problems.append)
    opened.notified.connect(opened.notes.append)
    yield opened
    opened.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
