"""Starts the editor. Only one app runs for each library, and it shuts down cleanly on quitting or on a signal."""

import gc
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from PySide6.QtCore import QEvent, QSocketNotifier, Qt, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from app.desktop import Desktop, has_screen, set_interface_language
from app.dialogs.base import MessageBox
from app.icons import icon
from app.inbox import LaunchRequest, hand_over
from app.theme import theme
from core import __version__
from core.errors import Code, DubroomError
from core.home import library_folder
from core.library import Library
from core.logs import explained, log_to
from core.memory import share_heaps
from core.messages import tr
from core.settings import SettingsFile

_PATIENCE_SECONDS = 20
"""How long to wait for another app that holds the library and is still starting, or stopping its jobs."""


class _Application(QApplication):
    """macOS sends files, and a second launch, to the running app itself."""

    summoned = Signal(list)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.summoned.emit([event.file()])
        elif sys.platform == "darwin" and event.type() == QEvent.Type.ApplicationActivate:
            self.summoned.emit([])
        return super().event(event)


def main(files: list[str], background: bool) -> int:
    share_heaps(1)  # The window's threads mostly wait, so they seldom compete for it.
    platforms = _platforms(background)
    if platforms is None:
        print(tr("There is no display for Dubroom's window. Use `dubroom dub` to work without one."), file=sys.stderr)
        return 1
    arguments = ["dubroom", "-platform", platforms] if platforms else ["dubroom"]
    if sys.platform == "darwin":
        # Cocoa sends each argument again as a file to open, and Qt drops only those that it was given.
        arguments = [*sys.orig_argv, *sys.argv[1:]]
        if background:
            os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"  # Qt would take the focus.
    application = _Application(arguments)
    application.setApplicationName("Dubroom")
    application.setApplicationVersion(__version__)
    application.setWindowIcon(icon("dubroom"))
    application.setQuitOnLastWindowClosed(False)
    paths = [os.fsencode(os.path.abspath(path)).decode(errors="replace") for path in files]
    request = LaunchRequest(files=paths, has_screen=has_screen())
    with _ending_on_signals(application):
        try:
            set_interface_language("")
            set_interface_language(SettingsFile(library_folder()).read().language)
            library = _own_library(None if background else request)
        except (DubroomError, OSError) as error:
            return _refuse(explained(error), shown=has_screen() and not background)
        if library is None:
            return 0
        with library, closing(Desktop(library)) as desktop:
            log_to(library.folder)
            sys.excepthook = lambda kind, error, trace: _report_fault(desktop, error)
            desktop.ended.connect(lambda: application.exit(0), Qt.ConnectionType.QueuedConnection)
            application.summoned.connect(lambda paths: (paths or not desktop.window) and desktop.show(paths))
            if not background:
                desktop.show(request.files)
            # The GUI thread releases the GIL at each call into Qt, and by default would wait 5 ms to get it back.
            sys.setswitchinterval(0.0005)
            gc.freeze()  # Otherwise every full collection would stall the window to walk the imported modules.
            gc.enable()
            return application.exec()


def _platforms(background: bool) -> str | None:
    """The value for Qt's -platform option, or None if there is no display, in which case Qt would abort.

    A background launch falls back to offscreen, because the display in an assistant's environment may be gone.
    """
    if sys.platform in ("win32", "darwin"):
        return ""
    displays = [
        name for name, variable in (("wayland", "WAYLAND_DISPLAY"), ("xcb", "DISPLAY")) if os.environ.get(variable)
    ]
    named = os.environ.get("QT_QPA_PLATFORM", "")
    if background:
        return ";".join([*([named] if named else displays), "offscreen"])
    return "" if named or displays else None


def _own_library(request: LaunchRequest | None) -> Library | None:
    """Open the library. Return None if another app owns it, after handing that app the request if there is one."""
    folder, deadline = library_folder(), time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return Library(folder)
        except DubroomError as error:
            if error.code is not Code.LIBRARY_IN_USE or time.monotonic() > deadline:
                raise
        if request is None or hand_over(folder, request, seconds=0.5):
            return None


def _refuse(error: DubroomError, shown: bool) -> int:
    print(error.message, file=sys.stderr)
    if shown:
        theme.apply("system")
        question = MessageBox(None, tr("Dubroom can't open its library"), f"{error.message}\n\n{library_folder()}")
        question.finished.connect(lambda: QApplication.exit(1))
        question.show()
        QApplication.exec()
    return 1


def _report_fault(desktop: Desktop, error: BaseException) -> None:
    """Report an uncaught exception in a toast. With dialogs, a fault in painting would open one after another."""
    if isinstance(error, Exception):
        message = explained(error).message
        print(message, file=sys.stderr)
        desktop.session.post(lambda: desktop.session.notify(message))


@contextmanager
def _ending_on_signals(application: QApplication) -> Iterator[None]:
    """Python runs a handler only between its own statements, so a signal also has to wake Qt's loop."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: application.exit(0))
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(-1)
