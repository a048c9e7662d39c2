"""One attempt at a line: the count-in, the sound that is kept, and the moment at which the person has finished."""

import math

import numpy as np

from app.workspace.takes.microphone import BYTES_PER_MS
from core.media.samples import from_pcm
from core.model.limits import MAX_TAKE_MS
from core.model.segment import Segment
from core.model.timing import MAX_ACCELERATION

COUNT_IN_MS = 3000
_EARLY_MS = 1000
"""This much of the count-in is kept, for a person who comes in early. The rest holds the click of Record."""
_SPARE_MS = 4000
_FINISHED_MS = 1500
"""A person who has spoken, and has then been quiet for this long after the line's end, has finished."""
_STEP_MS = 50
_ABOVE_ROOM_DB, _BELOW_SPEECH_DB = 10, 30
_LEAST_SPEECH_MS = 200


def level_db(pcm: bytes) -> float:
    return 10 * math.log10(float(from_pcm(pcm[: len(pcm) // 2 * 2]).var()) + 1e-10) if len(pcm) > 1 else -100


class Capture:
    def __init__(self, line: Segment) -> None:
        self._line = line
        self._pcm = bytearray()
        self._levels_db: list[float] = []

    @property
    def elapsed_ms(self) -> int:
        """The time since the line's start, which is negative during the count-in."""
        return len(self._pcm) // BYTES_PER_MS - COUNT_IN_MS

    @property
    def count(self) -> int:
        """The count-in's number: 3, 2 and 1, and then 0 while the person speaks."""
        return max(0, math.ceil(-self.elapsed_ms / 1000))

    @property
    def pcm(self) -> bytes:
        first_ms = COUNT_IN_MS - _EARLY_MS
        return bytes(self._pcm[first_ms * BYTES_PER_MS : (first_ms + MAX_TAKE_MS) * BYTES_PER_MS])

    @property
    def is_finished(self) -> bool:
        """Whether the person has fallen silent, or has gone on for longer than could be fitted."""
        available_ms = self._line.available_ms
        if self.elapsed_ms >= min(MAX_ACCELERATION * available_ms + _SPARE_MS, MAX_TAKE_MS - _EARLY_MS):
            return True
        if self.elapsed_ms < available_ms:
            return False
        levels_db = np.array(self._levels_db[(COUNT_IN_MS - _EARLY_MS) // _STEP_MS :])
        speaking = levels_db > max(np.percentile(levels_db, 10) + _ABOVE_ROOM_DB, levels_db.max() - _BELOW_SPEECH_DB)
        return bool(speaking.sum() * _STEP_MS >= _LEAST_SPEECH_MS and not speaking[-_FINISHED_MS // _STEP_MS :].any())

    def add(self, pcm: bytes) -> None:
        self._pcm += pcm
        size = _STEP_MS * BYTES_PER_MS
        for first in range(len(self._levels_db) * size, len(self._pcm) - size + 1, size):
            self._levels_db.append(level_db(bytes(self._pcm[first : first + size])))
