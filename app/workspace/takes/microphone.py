"""The microphone. What it has delivered is the clock of a recording, so the picture follows the sound that is kept."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QMicrophonePermission, QObject, Qt

from core.media.loudness import PER_MS, RATE

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QAudioSource

BYTES_PER_MS = 2 * PER_MS
_BUFFER_MS = 10_000
"""How long the window may stall without a gap in the take."""
_PERIOD_FRAMES = 4096
"""With Qt's default, PulseAudio drops sound whenever a busy computer keeps Qt's audio thread waiting for a moment."""
_PATIENCE_S = 4
"""A wireless headset takes a few seconds to switch its microphone on."""


@dataclass(frozen=True, slots=True)
class Input:
    id: str
    name: str


def is_denied() -> bool:
    """Qt knows this only on macOS. Elsewhere a microphone that may not be used fails to open."""
    application = QCoreApplication.instance()
    return bool(application and application.checkPermission(QMicrophonePermission()) == Qt.PermissionStatus.Denied)


def ask_permission(owner: QObject, then: Callable[[], object]) -> None:
    """Call `then` once the system has asked the person, or at once if it has no question."""
    application, permission = QCoreApplication.instance(), QMicrophonePermission()
    if application and application.checkPermission(permission) == Qt.PermissionStatus.Undetermined:
        application.requestPermission(permission, owner, lambda *_: then())
    else:
        then()


def inputs() -> list[Input]:
    """The system's microphones, the default one first."""
    from PySide6.QtMultimedia import QMediaDevices  # Deferred, as it would slow down opening a project.

    devices = sorted(QMediaDevices.audioInputs(), key=lambda device: not device.isDefault())
    return [Input(bytes(device.id().data()).hex(), device.description()) for device in devices]


def open_source(input_id: str) -> QAudioSource | None:
    """The microphone with this id, or None if it has been unplugged."""
    from PySide6.QtMultimedia import QAudioFormat, QAudioSource, QMediaDevices

    wanted = QAudioFormat()
    wanted.setSampleRate(RATE)
    wanted.setChannelCount(1)
    wanted.setSampleFormat(QAudioFormat.SampleFormat.Int16)
    devices = (device for device in QMediaDevices.audioInputs() if bytes(device.id().data()).hex() == input_id)
    return next((QAudioSource(device, wanted) for device in devices), None)


class Microphone:
    """One microphone, open until `close`."""

    def __init__(self, input_id: str) -> None:
        self._source = open_source(input_id)
        if self._source:
            self._source.setBufferFrameCount(_BUFFER_MS * PER_MS)
            self._source.setNativePeriodFrameCount(_PERIOD_FRAMES)
        self._device = self._source.start() if self._source else None
        self._heard_at = time.monotonic()
        self.has_gap = False
        """The last `read` found the buffer full, so Qt has dropped whatever came after it, and reported no error."""

    @property
    def lost(self) -> bool:
        """Whether it never opened, was unplugged, or has stopped giving sound. Call `read` first."""
        if not (self._source and self._device) or self._source.error().name != "NoError":
            return True
        return time.monotonic() - self._heard_at > _PATIENCE_S

    def read(self) -> bytes:
        """What it has heard since the last call, as 16-bit mono at the mixer's rate."""
        is_open = self._source and self._source.error().name == "NoError"
        if pcm := bytes(self._device.readAll().data()) if is_open and self._device else b"":
            self._heard_at = time.monotonic()
        self.has_gap = len(pcm) >= _BUFFER_MS * BYTES_PER_MS
        return pcm

    def close(self) -> None:
        if self._source:
            self._source.reset()
        self._source = self._device = None
