"""The window's only connection to a library: it sends commands and receives events, and can reach nothing else.

Work runs on other threads, and replies and events arrive on the GUI thread.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from core.commands.base import Command, Reply
from core.commands.bus import Bus
from core.commands.status import ReadLibraryStatus
from core.errors import DubroomError
from core.events import Event, Events, JobChanged, QueueChanged, SettingsChanged
from core.logs import explained
from core.model.job import Job

T = TypeVar("T")
OnError = Callable[[DubroomError], object]


@dataclass(frozen=True, slots=True)
class ErrorReport:
    error: DubroomError
    retry: Callable[[], object] | None = None
    """Repeats the failed action once its cause is fixed."""
    project_id: str | None = None
    use_installed: Callable[[], object] | None = None
    """Repeats it without any download, if it can be done that way."""


class LibraryPort(Protocol):
    """The two parts of a library that the window may use."""

    bus: Bus
    events: Events


class Navigation(QObject):
    """Lets a remedy, wherever it is shown, ask the main window for another dialog or page."""

    settings_wanted = Signal(str, str)
    """Carries the settings page to open, and the provider or model to select on it."""
    jobs_wanted = Signal()
    help_wanted = Signal(str)
    """Carries the words to look up."""
    panel_wanted = Signal(str, str)
    """Carries a project's id, and the name of the panel to show in it."""


class Session(QObject):
    """A callback is dropped if its `owner` has been deleted meanwhile. A method's owner is its object."""

    event_received = Signal(object)
    error_reported = Signal(object)
    notified = Signal(str)
    _arrived = Signal(object)

    def __init__(self, library: LibraryPort) -> None:
        super().__init__()
        self._bus = library.bus
        self.navigation = Navigation(self)
        self.awaited = 0
        """The number of commands and background calls that haven't replied yet."""
        self._closed = False
        self._pool = ThreadPoolExecutor(4, "window")
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._unsubscribe = library.events.subscribe(lambda event: self.post(partial(self._receive, event)))
        status = library.bus.call(ReadLibraryStatus()).data  # It is read after subscribing, so no change is missed.
        self.folder, self.models_folder = status.folder, status.models_folder
        self.settings = status.settings
        self.active_jobs: dict[str, Job] = {job.id: job for job in status.active_jobs}
        self.queue = status.queue
        """This, `active_jobs` and `settings` reflect the last event received."""

    def send(
        self,
        command: Command[T],
        on_done: Callable[[Reply[T]], object] | None = None,
        on_error: OnError | None = None,
        *,
        owner: QObject | None = None,
        abandoned: threading.Event | None = None,
    ) -> None:
        """Send a command as the person. Without `on_error`, a refusal is shown with its remedy."""
        if not self._closed:
            retry = partial(self.send, command, on_done, owner=owner)
            report = partial(self.report, retry=retry, project_id=getattr(command, "project_id", None))
            answer = self._bus.submit(command, abandoned=abandoned)
            self._await(answer, on_done, on_error or report, owner)

    def run(
        self,
        function: Callable[[], T],
        on_done: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
        *,
        owner: QObject | None = None,
    ) -> None:
        """Run slow work that isn't a command, such as decoding a picture, on the thread pool. `close` waits for it."""
        if not self._closed:
            self._await(self._pool.submit(function), on_done, on_error or self.report, owner)

    def post(self, function: Callable[[], object]) -> None:
        """Call `function` on the GUI thread. This is safe to call from any thread."""
        if not self._closed:
            self._arrived.emit(function)

    def report(
        self,
        error: DubroomError,
        retry: Callable[[], object] | None = None,
        project_id: str | None = None,
        use_installed: Callable[[], object] | None = None,
    ) -> None:
        self.error_reported.emit(ErrorReport(error, retry, project_id, use_installed))

    def notify(self, text: str) -> None:
        """Show a short message that needs no answer."""
        self.notified.emit(text)

    def close(self) -> None:
        self._closed = True
        self._unsubscribe()
        self._pool.shutdown(cancel_futures=True)

    def _await(
        self, future: Future[T], on_done: Callable[[T], object] | None, on_error: OnError, owner: QObject | None
    ) -> None:
        def finish() -> None:
            self.awaited -= 1
            fault = future.exception()
            callback: Callable[[Any], object] | None = on_error if fault else on_done
            receiver = owner or getattr(callback, "__self__", None)
            if callback and (not isinstance(receiver, QObject) or isValid(receiver)):
                callback(explained(fault) if isinstance(fault, Exception) else future.result())

        self.awaited += 1
        future.add_done_callback(lambda _: self.post(finish))

    def _deliver(self, function: Callable[[], object]) -> None:
        if not self._closed:
            function()

    def _receive(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self.settings = event.settings
        elif isinstance(event, QueueChanged):
            self.queue = event
        elif isinstance(event, JobChanged) and event.job.active:
            self.active_jobs[event.job.id] = event.job
        elif isinstance(event, JobChanged):
            self.active_jobs.pop(event.job.id, None)
        self.event_received.emit(event)
