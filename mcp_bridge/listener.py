"""Accepts proxies and serves each on a thread of its own, so that a slow or silent one holds up no other."""

import logging
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import answer_challenge, deliver_challenge
from pathlib import Path

from core.logs import type_and_traceback
from mcp_bridge.endpoint import BROKEN, Channel, Endpoint, hang_up

log = logging.getLogger(__name__)

_STOP_SECONDS = 5


class ProxyListener:
    def __init__(self, library: Path, serve: Callable[[Channel], None], on_change: Callable[[], None]) -> None:
        self._endpoint = Endpoint(library)
        self._serve = serve
        self._on_change = on_change
        self._lock = threading.Lock()
        self._closed = False
        self._threads: dict[Channel, threading.Thread] = {}
        self.connections = 0
        """How many peers have passed the challenge."""
        self._accepting = threading.Thread(target=self._accept, name="assistant-listener", daemon=True)
        self._accepting.start()

    def close(self) -> None:
        """Remove the endpoint and disconnect everyone. It waits for no call, so a command may cause it."""
        with self._lock:
            self._closed = True
            for channel in self._threads:
                hang_up(channel)
        self._endpoint.wake()
        self._accepting.join(_STOP_SECONDS)
        self._endpoint.close()

    def join(self) -> None:
        """After `close`, wait until the connections have ended."""
        with self._lock:
            threads = list(self._threads.values())
        for thread in threads:
            thread.join(_STOP_SECONDS)

    def _accept(self) -> None:
        while not self._closed:
            try:
                channel = self._endpoint.accept()
            except OSError as error:  # The process is most likely out of file descriptors, which passes.
                log.warning("An assistant's connection was not accepted: %s", error.strerror)
                time.sleep(0.5)
                continue
            with self._lock:
                if self._closed:
                    channel.close()
                else:
                    thread = threading.Thread(target=self._attend, args=(channel,), name="assistant", daemon=True)
                    self._threads[channel] = thread
                    thread.start()

    def _attend(self, channel: Channel) -> None:
        try:
            deliver_challenge(channel, self._endpoint.key)
            answer_challenge(channel, self._endpoint.key)
            self._count(+1)
            try:
                self._serve(channel)
            finally:
                self._count(-1)
        except BROKEN:
            log.info("A peer left, or did not know the endpoint's key.")
        except Exception as fault:
            log.error("An assistant's connection failed with %s", type_and_traceback(fault))
        finally:
            with self._lock:
                del self._threads[channel]
                channel.close()

    def _count(self, change: int) -> None:
        with self._lock:
            self.connections += change
        if not self._closed:
            self._on_change()
