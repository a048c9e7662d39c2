"""`dubroom --mcp`: carries messages between a host's standard streams and the running app.

It answers every request and stays alive until the host closes its input, since hosts don't restart a server that
exits. When the app goes away, calls in flight fail and are never sent again, because they may have been paid for; the
next request finds or starts an app and repeats only the handshake.

Nothing here may import the SDK, pydantic or Qt: the host is waiting for the first reply.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path

from core.home import library_folder, settings_file
from core.messages import mark, tr, use_language
from mcp_bridge import endpoint, launch
from mcp_bridge.lines import Malformed, Message, RequestId, is_id, is_request, parse, read_lines

SERVER_ERROR = -32000
START_SECONDS = 45
_START_AGAIN_SECONDS = 15
"""The app is started again after this long, since it gives up if one that was quitting still held the library."""
_LAST_REPLIES_SECONDS = 1.5
_MAX_IN_FLIGHT = 1024
"""With this many unanswered calls the proxy stops reading, so that a host can't fill the app's memory with replies."""

_REASONS = {
    "mcpDisabled": mark(
        "Assistant access is off. In Dubroom, open Settings → MCP and turn it on, then connect the assistant again."
    ),
    "appClosed": mark("Dubroom was closed. Ask the person to open it again, then repeat the call."),
    "appNotStarted": mark("Dubroom could not be started. Ask the person to open it, then repeat the call."),
    "connectionLost": mark(
        "Dubroom stopped before it answered, so the call may or may not have taken effect. Check before going on, or "
        "repeat it with the same requestKey and input."
    ),
}


class _Link:
    """One connection to the app, with the requests that await an answer in each direction."""

    def __init__(self, channel: endpoint.Channel) -> None:
        self.channel = channel
        self.calls: dict[RequestId, Message | None] = {}
        """The host's requests. A handshake keeps its message, to be repeated if it succeeds."""
        self.questions: set[RequestId] = set()
        """The app's requests, such as forms."""


class Proxy:
    def __init__(self, library: Path, output: BufferedIOBase) -> None:
        self._library = library
        self._output = output
        self._writing = threading.Lock()
        self._changed = threading.Condition()
        """Guards `_link` and its requests. Never held while reading or writing."""
        self._link: _Link | None = None
        self._handshake: Message | None = None
        self._earlier_quit = launch.quit_mark(library)

    def run(self, host: BufferedIOBase) -> None:
        for line in read_lines(host):
            try:
                message = parse(line)
            except Malformed as error:
                self._tell({"id": error.request_id, "error": {"code": error.code, "message": str(error)}})
            else:
                (self._request if is_request(message) else self._pass_on)(message, line)
        with self._changed:
            self._changed.wait_for(lambda: not (self._link and self._link.calls), _LAST_REPLIES_SECONDS)

    def _request(self, message: Message, line: bytes) -> None:
        request_id, opening = message["id"], message["method"] == "initialize"
        if not self._access_is_on():
            return self._refuse(request_id, "mcpDisabled")
        if self._link is None:
            if message["method"] == "ping":  # A host's keep-alive is no reason to start the app.
                return self._tell({"id": request_id, "result": {}})
            if reason := self._reach_app(None if opening else self._handshake):
                return self._refuse(request_id, reason)
        with self._changed:
            self._changed.wait_for(lambda: not self._link or len(self._link.calls) < _MAX_IN_FLIGHT)
            if link := self._link:
                link.calls[request_id] = message if opening else None
        return self._send(link, line) if link else self._refuse(request_id, "connectionLost")

    def _pass_on(self, message: Message, line: bytes) -> None:
        """A notification or an answer matters only to the app that is connected now."""
        with self._changed:
            if not (link := self._link):
                return
            if "method" not in message and is_id(message.get("id")):
                link.questions.discard(message["id"])
            elif (cancelled := _cancelled_id(message)) is not None:
                link.calls.pop(cancelled, None)
        self._send(link, line)

    @staticmethod
    def _send(link: _Link, line: bytes) -> None:
        try:
            link.channel.send_bytes(line)
        except endpoint.BROKEN:
            endpoint.hang_up(link.channel)  # The relay then fails the calls in flight.

    def _reach_app(self, handshake: Message | None) -> str:
        """Connect, starting the app if need be. Returns the reason for failing, or nothing."""
        deadline, next_start = time.monotonic() + START_SECONDS, 0.0
        while not self._connect(handshake):
            if not self._access_is_on():
                return "mcpDisabled"
            if launch.quit_mark(self._library) not in ("", self._earlier_quit):
                return "appClosed"
            if (now := time.monotonic()) > deadline:
                return "appNotStarted"
            if now >= next_start:
                next_start = now + _START_AGAIN_SECONDS
                try:
                    launch.start_app(self._library)
                except OSError:
                    return "appNotStarted"
            time.sleep(0.05)
        return ""

    def _connect(self, handshake: Message | None) -> bool:
        if not (channel := endpoint.connect(self._library)):
            return False
        try:
            if handshake:
                channel.send_bytes(json.dumps(handshake).encode())
                channel.recv_bytes()
                channel.send_bytes(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        except endpoint.BROKEN:
            return False
        self._link = _Link(channel)
        threading.Thread(target=self._relay, args=(self._link,), daemon=True).start()
        return True

    def _relay(self, link: _Link) -> None:
        with suppress(*endpoint.BROKEN):
            while True:
                line = link.channel.recv_bytes()
                message = json.loads(line)
                with self._changed:
                    if is_request(message):
                        link.questions.add(message["id"])
                    elif (cancelled := _cancelled_id(message)) is not None:
                        link.questions.discard(cancelled)
                self._write(line)
                if "method" not in message:
                    with self._changed:
                        if (handshake := link.calls.pop(message["id"], None)) and "result" in message:
                            self._handshake = handshake
                        self._changed.notify_all()
        # The channel closes with its last reference, since the main thread may be about to send on it.
        with self._changed:
            self._link = None
        reason = "connectionLost" if self._access_is_on() else "mcpDisabled"
        for request_id in link.questions:
            self._tell({"method": "notifications/cancelled", "params": {"requestId": request_id}})
        for request_id in link.calls:
            self._refuse(request_id, reason)
        with self._changed:
            self._changed.notify_all()

    def _settings(self) -> Message:
        with suppress(OSError, ValueError):
            settings = json.loads(settings_file(self._library).read_text(encoding="utf-8-sig"))
            if isinstance(settings, dict):
                return settings
        return {}

    def _access_is_on(self) -> bool:
        return self._settings().get("mcp_enabled") is True

    def _refuse(self, request_id: RequestId, reason: str) -> None:
        use_language(self._settings().get("language", ""))
        error = {"code": SERVER_ERROR, "message": tr(_REASONS[reason]), "data": {"code": reason}}
        self._tell({"id": request_id, "error": error})

    def _tell(self, message: Message) -> None:
        self._write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def _write(self, line: bytes) -> None:
        with self._writing:
            try:
                self._output.write(line + b"\n")
                self._output.flush()
            except OSError:
                os._exit(0)  # The host has gone, and the main thread may be blocked on its input.


def _cancelled_id(message: Message) -> RequestId | None:
    match message:
        case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as request_id}}:
            return request_id
    return None


def _standard_descriptors() -> tuple[int, int]:
    """Not `sys.stdin` and `sys.stdout`, which a windowed build lacks even when the host has passed pipes."""
    if sys.platform == "win32":
        import _winapi  # Only Windows has these modules.
        import msvcrt

        reading, writing = map(_winapi.GetStdHandle, (_winapi.STD_INPUT_HANDLE, _winapi.STD_OUTPUT_HANDLE))
        return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, os.O_WRONLY)
    return 0, 1


def main() -> int:
    reading, writing = _standard_descriptors()
    with open(reading, "rb", closefd=False) as host, suppress(KeyboardInterrupt):
        # The output stays open, because closing it would wait for a relay whose host no longer reads.
        Proxy(library_folder(), open(writing, "wb", closefd=False)).run(host)  # noqa: SIM115
    return 0
