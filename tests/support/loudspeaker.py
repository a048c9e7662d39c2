"""A sound device for tests."""

import time
from types import SimpleNamespace

import numpy as np


class Loudspeaker:
    """Stands in for a sound device: it plays what it is given in real time, and keeps it."""

    def __init__(self):
        self.written = b""
        self._played, self._asked_at = 0.0, time.monotonic()

    @property
    def samples(self):
        return np.frombuffer(self.written, np.float32)[::2]

    def setBufferFrameCount(self, count):
        self._room = count

    def setNativePeriodFrameCount(self, count):
        pass

    def start(self):
        return self

    def write(self, data):
        self.processedUSecs()
        self.written += data

    def processedUSecs(self):
        now = time.monotonic()
        self._played, self._asked_at = min(len(self.written) / 8, self._played + (now - self._asked_at) * 48000), now
        return round(self._played / 48000 * 1e6)

    def framesFree(self):
        return int(self._room - len(self.written) / 8 + self._played)

    def error(self):
        return SimpleNamespace(name="NoError")

    def reset(self):
        pass
