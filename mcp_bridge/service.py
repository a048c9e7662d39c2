"""Assistant access as the app sees it: an endpoint that exists exactly while the setting is on."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from core.commands.bus import Bus
from core.errors import DubroomError
from core.events import Event, SettingsChanged
from core.files import whole_file
from core.library import Library
from core.messages import tr
from mcp_bridge import endpoint, launch
from mcp_bridge.listener import ProxyListener

log = logging.getLogger(__name__)

_WARM_UP_SECONDS = 1.5
"""Loading the SDK would compete with the window's start, so it waits this long unless an assistant comes first."""


class AssistantService:
    """`on_change` is called, on any thread, when `state`, `connections` or `problem` may have changed."""

    def __init__(self, library: Library, on_change: Callable[[], None]) -> None:
        self.problem = ""
        """Why the endpoint could not be opened although access is on."""
        self._library = library
        self._on_change = on_change
        self._switching = threading.Lock()
        self._loading = threading.Lock()
        self._listener: ProxyListener | None = None
        self._warm_up: threading.Timer | None = None
        self._closed = False
        self._record(quit_by_person=False)
        endpoint.withdraw(library.folder)
        self._unsubscribe = library.events.subscribe(self._follow)
        self._switch(library.settings.read().mcp_enabled)

    @property
    def connections(self) -> int:
        listener = self._listener
        return listener.connections if listener else 0

    @property
    def state(self) -> Literal["off", "waiting", "connected"]:
        if self._listener is None:
            return "off"
        return "connected" if self.connections else "waiting"

    def close(self, quit_by_person: bool) -> None:
        """After a person's quit, the proxies that are running now won't start the app again."""
        self._unsubscribe()
        self._closed = True
        # The record is written first, because a proxy looks for the mark as soon as it loses its connection.
        self._record(quit_by_person)
        listener = self._listener
        self._switch(on=False)
        if listener:
            listener.join()
        if self._warm_up:
            self._warm_up.cancel()
            self._warm_up.join()

    def _follow(self, event: Event) -> None:
        if isinstance(event, SettingsChanged) and self._switch(event.settings.mcp_enabled):
            self._on_change()

    def _switch(self, on: bool) -> bool:
        """Returns whether anything changed."""
        with self._switching:
            before = (self._listener, self.problem)
            self.problem = ""
            if on and not self._closed:
                self._listener = self._listener or self._open()
            elif listener := self._listener:
                self._listener = None
                listener.close()
            return before != (self._listener, self.problem)

    def _open(self) -> ProxyListener | None:
        try:
            listener = ProxyListener(self._library.folder, self._serve, self._on_change)
        except OSError as error:
            self.problem = tr(
                "Assistants can't connect: {reason}. Turn access off and on to try again.", reason=error.strerror
            )
            return None
        if self._warm_up is None:
            self._warm_up = threading.Timer(_WARM_UP_SECONDS, self._load)
            self._warm_up.daemon = True
            self._warm_up.start()
        return listener

    def _serve(self, channel: endpoint.Channel) -> None:
        self._load()(self._library.bus, channel)

    def _load(self) -> Callable[[Bus, endpoint.Channel], None]:
        # Only one thread imports at a time, because two that import a package with cycles can each see half of it.
        with self._loading:
            from mcp_bridge import server  # deferred: the SDK takes most of a second and 70 MB

            server.warm_up()
        return server.serve

    def _record(self, quit_by_person: bool) -> None:
        try:
            with whole_file(launch.record_file(self._library.folder)) as partial:
                partial.write_text(launch.record(quit_by_person), encoding="utf-8")
        except DubroomError as error:
            log.warning("The launch record was not saved: %s", error.code)
