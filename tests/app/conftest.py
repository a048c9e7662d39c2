import threading

import pytest
from PySide6.QtCore import QEvent, QObject, QSettings, Qt
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from app import sound
from app.desktop import Desktop, set_interface_language
from app.session import Session
from app.theme import theme
from core.commands.settings import ChangeSettings
from core.jobs.queue import new_job
from core.library import Library
from core.model.history import PERSON
from core.model.job import MODELS, Order
from tests.support.loudspeaker import Loudspeaker
from tests.support.media import tone, write_video
from tests.support.models import download_server
from tests.support.window import Person

# What Qt says of a machine that has no screen or no sound, and nothing else, is no fault of a test.
_HARMLESS = ("This plugin does not support", "Couldn't (load|resolve) pipewire", "pa_context_connect")


class _Strays(QObject):
    """Notes any widget that is shown before it has a parent, which would flash as a window of its own."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def eventFilter(self, watched, event):
        is_shown = event.type() == QEvent.Type.Show and isinstance(watched, QWidget)
        if is_shown and watched.windowType() == Qt.WindowType.Window and not isinstance(watched, QMainWindow):
            self.seen.append(repr(watched))
        return False


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.qt_log_ignore(*_HARMLESS, extend=True))


@pytest.fixture
def library(tmp_path):
    """Closing it must end every thread that the test started."""
    before = set(threading.enumerate())
    with Library(tmp_path / "library") as opened:
        yield opened
    for thread in set(threading.enumerate()) - before:
        # Qt's own threads show as dummies once they have called Python, and AnyIO's pool retires by itself.
        if not isinstance(thread, threading._DummyThread) and thread.name != "AnyIO worker thread":
            thread.join(5)
            assert not thread.is_alive(), f"The thread {thread.name} was leaked."


@pytest.fixture
def session(qtbot, library):
    """With its `library`, and with `problems` and `notes`: what it has reported and notified."""
    theme.apply("light")
    opened = Session(library)
    opened.library, opened.problems, opened.notes = library, [], []
    opened.error_reported.connect(opened.problems.append)
    opened.notified.connect(opened.notes.append)
    yield opened
    opened.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """No model is installed, and this server is the only place to get one. Name it before `person`."""
    with download_server() as server:
        monkeypatch.setenv("DUBROOM_MODELS", str(tmp_path / "models"))
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


@pytest.fixture
def person(qtbot, library, tmp_path):
    """In front of the whole app."""
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(tmp_path))  # Qt's file dialog's
    library.bus.call(ChangeSettings(exports_folder=str(tmp_path / "exports")))
    QApplication.instance().installEventFilter(strays := _Strays())
    desktop = Desktop(library)
    desktop.show().resize(1280, 720)
    yield (person := Person(desktop, library))
    person.settle()
    QApplication.instance().removeEventFilter(strays)
    desktop.close()
    for part in (desktop.window, desktop.session, desktop):
        part.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    set_interface_language("en")
    assert not strays.seen


@pytest.fixture
def loudspeakers(monkeypatch):
    """One for each press of Play."""
    opened = []
    monkeypatch.setattr(sound, "open_sink", lambda: opened.append(Loudspeaker()) or opened[-1])
    return opened


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", tone(10))


@pytest.fixture
def held_job(library):
    """Starts a job that stays at 40% of transcribing until it is cancelled, or `release` is set."""
    release = threading.Event()

    def hold(run):
        run.enter("transcribing")
        run.update(progress=0.4, seconds_left=200)
        while not release.wait(0.01):
            run.check()

    def start(actor=PERSON, resources=(MODELS,), **fields):
        job = new_job("dub_project", actor, **{"order": Order(("de",), transcribe=True), **fields})
        return library.jobs.submit(job, hold, resources)

    start.release = release
    return start
