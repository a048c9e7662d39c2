"""Where a proxy finds the running app: a local socket or named pipe, and the descriptor that names it.

Both exist only while assistant access is on. Only this user can read the descriptor, and each side proves that it
knows the descriptor's key before a message passes. Messages are bytes: nothing here is ever unpickled.

Standard library only, and no dataclasses: the proxy imports this and must start in milliseconds.
"""

import json
import os
import socket
import sys
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection

    Channel = Connection | PipeConnection
else:
    Channel = Connection

MAX_MESSAGE_BYTES = 4 * 2**20
# The standard library raises the last two for a malformed challenge, and for a pipe that is closed under a read.
BROKEN = (OSError, EOFError, AuthenticationError, AssertionError, RuntimeError)
"""What a channel raises when its other end has gone, or is not Dubroom."""

_BACKLOG = 64
_SOCKET_NAME = "socket"
_SPARE_FOLDER_PREFIX = "dubroom-endpoint-"


def descriptor_file(library: Path) -> Path:
    return library / "endpoint" / "descriptor.json"


def connect(library: Path) -> Channel | None:
    """A channel to the app that serves `library`, if one does."""
    try:
        descriptor = json.loads(descriptor_file(library).read_bytes())
        return Client(descriptor["address"], authkey=bytes.fromhex(descriptor["key"]))
    except (*BROKEN, ValueError, KeyError, TypeError):
        return None


def hang_up(channel: Channel) -> None:
    """End a channel from any thread, waking those that are blocked on it. Its owner still closes it."""
    with suppress(OSError):
        if sys.platform == "win32":
            channel.close()
        else:
            # Closing alone would wake no reader, and would free the descriptor's number while it is in use.
            with socket.fromfd(channel.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as duplicate:
                duplicate.shutdown(socket.SHUT_RDWR)


def withdraw(library: Path) -> None:
    """Remove the descriptor and the socket, such as those that a killed app left. Only the library's owner may."""
    descriptor = descriptor_file(library)
    with suppress(OSError, ValueError, KeyError, TypeError):
        spare = Path(json.loads(descriptor.read_bytes())["address"]).parent
        if spare.name.startswith(_SPARE_FOLDER_PREFIX):
            (spare / _SOCKET_NAME).unlink(missing_ok=True)
            spare.rmdir()
    with suppress(OSError):
        descriptor.unlink(missing_ok=True)
        descriptor.with_name(_SOCKET_NAME).unlink(missing_ok=True)
        descriptor.parent.rmdir()


class Endpoint:
    """The app's side. The caller must own the library, or this would take over another app's socket."""

    def __init__(self, library: Path) -> None:
        withdraw(library)
        self._library = library
        self.key = os.urandom(32)
        descriptor = descriptor_file(library)
        descriptor.parent.mkdir(mode=0o700, exist_ok=True)
        # No key is given to the listener: it would run the challenge in `accept`, where a silent peer blocks the rest.
        self._listener = self._listen(descriptor.parent)
        # A proxy that reads this half written finds no app, and tries again.
        descriptor.touch(mode=0o600)
        descriptor.write_text(json.dumps({"address": self._listener.address, "key": self.key.hex()}), encoding="utf-8")

    @staticmethod
    def _listen(folder: Path) -> Listener:
        if sys.platform == "win32":
            return Listener(rf"\\.\pipe\dubroom-{os.urandom(16).hex()}")
        try:
            listener = Listener(str(folder / _SOCKET_NAME), backlog=_BACKLOG)
        except OSError:
            # The path is past the limit of about 100 bytes, as TMPDIR may be too, or the disk holds no sockets.
            spare = Path("/tmp") / f"{_SPARE_FOLDER_PREFIX}{os.urandom(8).hex()}"
            spare.mkdir(mode=0o700)
            listener = Listener(str(spare / _SOCKET_NAME), backlog=_BACKLOG)
        os.chmod(str(listener.address), 0o600)
        return listener

    def accept(self) -> Channel:
        """The next peer, not yet challenged."""
        return self._listener.accept()

    def wake(self) -> None:
        """Make a blocked `accept` return, which closing would not."""
        with suppress(OSError):
            Client(self._listener.address).close()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.close()
        withdraw(self._library)
