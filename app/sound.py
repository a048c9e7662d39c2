"""The preview's sound. The device's own count of what it has played is the clock that the picture follows."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import av
import numpy as np
from av.filter import Graph

from core.commands.preview import PreviewMix
from core.errors import DubroomError
from core.logs import explained
from core.media.decode import audio_frame
from core.media.loudness import PER_MS, RATE
from core.media.samples import Samples
from core.messages import mark

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QAudioSink

NO_OUTPUT = mark("There is no sound output, so the preview is silent. Connect one.")
_BYTES_PER_MS = PER_MS * 8  # There are two channels of 32 bits.
_BUFFER_MS = 400
"""How long the window may stall without a gap in the sound, and how late an edit is heard while playing."""
_PERIOD = 2048
"""How many samples the device takes ahead of playing. It is more than Qt's default, as slack for a busy computer."""


def open_sink() -> QAudioSink | None:
    """The default output, or None if there is none that can be used."""
    # Deferred: loading Qt's media backend would slow down opening a project.
    from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices

    wanted = QAudioFormat()
    wanted.setSampleRate(RATE)
    wanted.setChannelCount(2)
    wanted.setSampleFormat(QAudioFormat.SampleFormat.Float)
    device = QMediaDevices.defaultAudioOutput()
    return None if device.isNull() else QAudioSink(device, wanted)


class Feed:
    """Mixes a little ahead of the device, on a thread of its own."""

    def __init__(self, mix: PreviewMix, start_ms: int, end_ms: int, rate: int) -> None:
        self.ended = False
        self.taken_ms = 0
        self.error: DubroomError | None = None
        self._blocks: queue.Queue[bytes | None] = queue.Queue(2)
        self._held = b""
        self._stopped = threading.Event()
        self.thread = threading.Thread(target=self._mix, args=(mix, start_ms, end_ms, rate), name="preview sound")
        self.thread.start()

    def take(self, most_ms: int) -> bytes:
        """Take whole milliseconds, so that another feed can go on exactly where this one stops."""
        self._collect(most_ms)
        size = min(most_ms, len(self._held) // _BYTES_PER_MS) * _BYTES_PER_MS
        taken, self._held = self._held[:size], self._held[size:]
        self.taken_ms += size // _BYTES_PER_MS
        return taken

    def skip_to(self, time_ms: int) -> bool:
        """Drop the sound before this time of the feed's own, and say whether it is ready to go on from there."""
        self.take(time_ms - self.taken_ms)
        self._collect(1)
        return self.ended or (self.taken_ms == time_ms and len(self._held) >= _BYTES_PER_MS)

    def stop(self) -> None:
        self._stopped.set()
        with suppress(queue.Empty):
            while True:
                self._blocks.get_nowait()

    def _collect(self, wanted_ms: int) -> None:
        with suppress(queue.Empty):
            while len(self._held) < wanted_ms * _BYTES_PER_MS and not self.ended:
                block = self._blocks.get_nowait()
                self.ended = block is None
                self._held += block or b""

    def _mix(self, mix: PreviewMix, start_ms: int, end_ms: int, rate: int) -> None:
        try:
            blocks = mix.mixer.blocks(start_ms, end_ms, mix.dub_only) if start_ms < end_ms else iter(())
            for block in blocks if rate == 1 else _sped_up(blocks, rate):
                if self._stopped.is_set():
                    return
                self._blocks.put(block.tobytes())
        except Exception as fault:
            self.error = explained(fault)
        self._blocks.put(None)


class Playback:
    """One run of sound, from a press of Play to the next stop."""

    def __init__(self, sink: QAudioSink, mix: PreviewMix, start_ms: int, end_ms: int, rate: int) -> None:
        self._sink = sink
        self._start_ms, self._end_ms, self._rate = start_ms, end_ms, rate
        self._written_ms = self._taken_ms = self._heard_ms = 0
        self._taken_at = self._waiting_since = time.monotonic()
        self._feed = Feed(mix, start_ms, end_ms, rate)
        self._next: tuple[Feed, int] | None = None
        """A newer mix that isn't ready yet, and how much had been written when it started."""
        self._threads = [self._feed.thread]
        sink.setBufferFrameCount(_BUFFER_MS * PER_MS)
        sink.setNativePeriodFrameCount(_PERIOD)
        self._device = sink.start()

    @property
    def error(self) -> DubroomError | None:
        return self._feed.error

    @property
    def lost(self) -> bool:
        """Whether the device never opened, was unplugged, or has stopped taking sound."""
        stuck = self._taken_ms < self._written_ms and time.monotonic() - self._waiting_since > 3
        return not self._device or self._sink.error().name != "NoError" or stuck

    def advance(self) -> tuple[int, bool]:
        """Top the device up. Returns the time on the timeline that is being heard, and whether that is the end."""
        if self._next and self._next[0].skip_to(self._written_ms - self._next[1]):
            self._feed.stop()
            self._feed, self._next = self._next[0], None
        feed = self._feed
        sound = feed.take(self._sink.framesFree() // PER_MS)
        if sound:
            self._device.write(sound)
            self._written_ms += len(sound) // _BYTES_PER_MS
        now, taken_ms = time.monotonic(), (self._sink.processedUSecs() + 500) // 1000
        if taken_ms != self._taken_ms:
            self._taken_ms, self._taken_at, self._waiting_since = taken_ms, now, now
        elif taken_ms >= self._written_ms:
            self._waiting_since = now
        unheard_ms = max(0, round(_PERIOD / PER_MS - 1000 * (now - self._taken_at)))
        self._heard_ms = max(self._heard_ms, taken_ms - unheard_ms)
        if feed.ended and not sound and self._heard_ms >= self._written_ms:
            return self._end_ms, True
        return self._start_ms + self._heard_ms * self._rate, False

    def change_to(self, mix: PreviewMix) -> None:
        """The old mix plays on until the new one is ready, so there is no gap even on a busy computer."""
        if self._next:
            self._next[0].stop()
        feed = Feed(mix, self._start_ms + self._written_ms * self._rate, self._end_ms, self._rate)
        self._next = feed, self._written_ms
        self._threads = [thread for thread in (*self._threads, feed.thread) if thread.is_alive()]

    def stop(self) -> list[threading.Thread]:
        """Stop at once, and return the threads that may still be finishing a block."""
        self._sink.reset()
        self._feed.stop()
        if self._next:
            self._next[0].stop()
        return self._threads


def _sped_up(blocks: Iterator[Samples], rate: int) -> Iterator[Samples]:
    """Speed the sound up at the same pitch, so that speech can still be followed."""
    graph = Graph()
    graph.threads = 1
    source = graph.add_abuffer(sample_rate=RATE, format="fltp", layout="stereo")
    planar = graph.add("aformat", "sample_fmts=fltp")
    graph.link_nodes(source, graph.add("atempo", str(rate)), planar, graph.add("abuffersink")).configure()
    position = 0
    for block in blocks:
        graph.push(audio_frame(block, RATE, position))
        position += len(block)
        pieces = []
        with suppress(av.BlockingIOError):
            while True:
                pieces.append(graph.pull().to_ndarray())
        if pieces:
            yield np.hstack(pieces, dtype=np.float32).T
