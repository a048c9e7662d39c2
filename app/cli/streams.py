"""stdout and stderr that outlast their readers.

A dub must not stop because `head` has read enough or the terminal has gone, so a failed write never raises. The exit
status then tells of the work alone, unless results that somebody still wanted were lost, as on a full disk.
"""

import errno
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO

_READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)
"""Windows reports a closed pipe as EINVAL."""


class GuardedStream:
    def __init__(self, stream: TextIO | None) -> None:
        """`stream` is None when the program was started with it closed."""
        self._stream = stream or open(os.devnull, "w")  # noqa: SIM115 (it stays open until the program ends)
        self._is_terminal = self._stream.isatty()
        self.failure: OSError | None = None
        """Why text was lost, unless its reader had left."""
        if reconfigure := getattr(self._stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, operation: Callable[[], object]) -> None:
        try:
            operation()
        except OSError as error:
            if not (error.errno in _READER_GONE or self._is_terminal):
                self.failure = error
            # From now on the text goes nowhere, including what Python flushes when it exits.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def guard_streams() -> GuardedStream:
    """Replace both streams, and return the new stdout."""
    sys.stdout = results = GuardedStream(sys.stdout)
    sys.stderr = GuardedStream(sys.stderr)
    return results
