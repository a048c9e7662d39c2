"""A sound's amplified frames in a temporary file, from which any window can be read at once.

Seeking in the source instead would read it from its start for every window, if it has no index, as a recorded FLV or
WebM often hasn't. The file takes 115 MB an hour, and the system deletes it even if the process is killed.
"""

import tempfile
import threading
import weakref

import numpy as np
from numpy.typing import NDArray

from core.engines.transcribe.speech import FRAME
from core.media.samples import Samples

_STORED = np.dtype(np.float16)
_FRAME_BYTES = FRAME * _STORED.itemsize


class Spool:
    """Frames are appended by one thread. After that, any thread may read them."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="dubroom-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, frames: Samples) -> None:
        most = np.finfo(_STORED).max
        self._file.write(frames.clip(-most, most).astype(_STORED).tobytes())

    def read(self, numbers: NDArray[np.intp]) -> Samples:
        """The frames with these rising numbers, in the shape (frames, FRAME)."""
        parts = []
        with self._lock:
            for run in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1):
                self._file.seek(int(run[0]) * _FRAME_BYTES)
                parts.append(self._file.read(len(run) * _FRAME_BYTES))
        return np.frombuffer(b"".join(parts), _STORED).astype(np.float32).reshape(-1, FRAME)
