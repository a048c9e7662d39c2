"""Finds the frames that are on screen at given times, and decodes as little else as it can.

Times here are ticks of the stream's own time base. `ticks` and `seconds` translate from and to the timeline.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, cast

import av

from core.errors import Code, DubroomError
from core.media.bitstream.nal import Bitstream
from core.media.input_file import damaged, open_media, origin, read_only
from core.media.probe import Picture, probe
from core.media.truncation import check_whole
from core.messages import tr

CancelCheck = Callable[[], None]
"""Called now and then during long work, which it may end by raising."""

_MOST_REORDERED = 16  # H.264 and HEVC may decode at most this many frames ahead of one that is shown before them.
_KEYFRAMES_TRIED = 3
_COUNTED_BYTES = 50_000_000
_UNINDEXED_REACH_S = 10  # Without an index, decoding on for this long is taken to be cheaper than a seek.


def go_on() -> None:
    pass


def require_picture(path: Path) -> Picture:
    picture = probe(path).picture
    if picture is None:
        raise DubroomError(Code.NO_PICTURE, tr("{name} has no picture. Choose a video file.", name=path.name))
    if picture.codec == "unknown" or not picture.width:
        message = tr("The picture of {name} is in a format that can't be decoded. Convert it first.", name=path.name)
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
    return picture


def count_frames(path: Path) -> int:
    """Only MP4 and MOV state it. Other files are counted, unless they are so large that an estimate must do."""
    picture = require_picture(path)
    info = probe(path)
    room = info.duration_ms * picture.fps / 1000 + 1  # The stated count includes frames that an edit list hides.
    if (info.format.startswith("mov") and picture.frame_count <= room) or path.stat().st_size > _COUNTED_BYTES:
        return picture.frame_count
    with PictureReader(path, picture, quick=True) as reader:
        return sum(not packet.is_discard for packet in reader.packets())


def shown_at(timed: av.Packet[Any] | av.VideoFrame) -> int:
    return timed.pts or 0


class PictureReader:
    """One thread's cursor in one picture stream: starting a read ends the one before it."""

    def __init__(
        self, path: Path, picture: Picture, threads: int = 0, check: CancelCheck = go_on, quick: bool = False
    ) -> None:
        """With `quick`, frames come sooner, and `stream` may not know its pixel format, profile or colours."""
        self._quick = quick
        self._check = check
        self.path = path
        self.picture = picture
        self._threads = threads
        self._opened = ExitStack()
        self._open()
        self.tick = self.stream.time_base or Fraction(1)
        self._origin = origin(self._container)
        self._first = self.stream.start_time or 0
        nominal = self.stream.guessed_rate
        # FFmpeg's guess is the finest grid that fits, which for some streams is that of their fields.
        credible = nominal and picture.fps * 0.95 < nominal <= 240 and abs(nominal / picture.fps - 2) > 0.05
        self.rate = nominal if nominal and credible else picture.fps
        """The steady rate that suits the stream best."""
        self.step = max(1, round(1 / (picture.fps * self.tick)))
        """How long a frame usually lasts."""
        self.timed = not (
            self._container.format.name == "avi" and picture.codec in ("h264", "hevc") and self.stream.has_b_frames
        )
        """False if packets don't say when they are shown: AVI numbers them in decoding order only."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def ticks(self, seconds: float | Fraction, before: bool = False) -> int:
        """The last tick reached by then or, with `before`, the first that is not before then.

        Both allow for rounding: Matroska stores the frame at 2/30 s as 67 ms.
        """
        slack = max(min(self.tick / 2, Fraction(1, 2000)), Fraction(1, 10**6))
        time = Fraction(seconds) + self._origin
        return math.ceil((time - slack) / self.tick) if before else math.floor((time + slack) / self.tick)

    def seconds(self, ticks: int) -> Fraction:
        return ticks * self.tick - self._origin

    def end(self) -> int:
        """When the last frame leaves the screen."""
        last = self.packets(self.ticks(probe(self.path).duration_ms / 1000))
        return max((shown_at(each) + (each.duration or self.step) for each in last if not each.is_discard), default=0)

    def run_of(self, time: int) -> int:
        """Times with the same answer are best reached by one pass, without a seek between them."""
        index = self.stream.index_entries
        return index.search_timestamp(time) if len(index) > 1 else time * self.tick // _UNINDEXED_REACH_S

    def hides_frames(self) -> bool:
        """Whether an edit list keeps some of the stored frames off screen."""
        return any(entry.is_discard for entry in self.stream.index_entries)

    def packets(self, start: int | None = None, end: int | None = None) -> Iterator[av.Packet[Any]]:
        """In decoding order, from a keyframe shown by `start` until all that is shown by `end` has come."""
        if end is not None and not self.timed:
            end += _MOST_REORDERED * self.step
        later: list[av.Packet[Any]] = []  # These are needed only if a packet that is shown earlier follows them.
        for packet in self._packets_from(start):
            later.append(packet)
            if end is None or shown_at(packet) <= end:
                yield from later
                later.clear()
            elif len(later) > _MOST_REORDERED:
                return

    def frames(self, start: int, end: int | None = None) -> Iterator[av.VideoFrame]:
        """From the frame on screen at `start` to the last one that appears before `end`."""
        held: av.VideoFrame | None = None
        for frame in self._reaching([start], end, keep_later=True):
            if end is not None and shown_at(frame) >= end:
                break
            if held is not None and shown_at(frame) > start:
                yield held
            held = frame
        if held is not None:
            yield held

    def frames_at(self, times: Sequence[int]) -> Iterator[av.VideoFrame]:
        """One frame for each of `times`, which ascend. Before the first frame and after the last, those two stand."""
        waiting = deque(times)
        held: av.VideoFrame | None = None
        for frame in self._reaching(times, max(times[-1], self._first), keep_later=False):
            while waiting and shown_at(frame) > waiting[0]:
                waiting.popleft()
                yield held or frame
            if not waiting:
                return
            held = frame
        if held is None:  # A stream may begin with packets that can't be decoded.
            held = next(self.frames(times[0]), None)
        if held is None:
            raise damaged(self.path)
        if times[-1] > shown_at(held) + max(held.duration or 0, self.step):
            check_whole(self.path)  # The last frame of a file that was cut short is not the one asked for.
        yield from [held] * len(waiting)

    def _open(self) -> None:
        self._opened.close()
        self._container = self._opened.enter_context(open_media(self.path, quick=self._quick))
        self.stream = cast(av.VideoStream, self._container.streams[self.picture.index])
        read_only(self._container, self.stream.index)
        self.stream.thread_type = "AUTO"
        self.stream.thread_count = self._threads
        self._unread = True

    def _packets_from(self, time: int | None) -> Iterator[av.Packet[Any]]:
        back = 0
        while time is not None and time - back > self._first:
            self._unread = False
            with suppress(av.FFmpegError):  # If the seek fails, an earlier place is tried.
                self._container.seek(time - back, stream=self.stream)
                packets = self._demux()
                key = next((each for each in packets if each.is_keyframe or shown_at(each) > time), None)
                if key is not None and key.is_keyframe and shown_at(key) <= time:
                    return chain([key], packets)
            # Indexes go by decoding time, and a transport stream has none, so a seek can land too late.
            back = 4 * back or 4 * self.step
        if not self._unread:
            self._open()  # Not every demuxer can seek to its very first packet.
        self._unread = False
        return self._demux()

    def _demux(self) -> Iterator[av.Packet[Any]]:
        try:
            for packet in self._container.demux(self.stream):
                self._check()
                if packet.size:
                    if packet.pts is None or not self.timed:
                        packet.pts = packet.dts
                    yield packet
        except av.FFmpegError as error:
            raise damaged(self.path) from error

    def _reaching(self, wanted: Sequence[int], end: int | None, keep_later: bool) -> Iterator[av.VideoFrame]:
        """Decodes from a keyframe early enough: one that refreshes the picture gradually shows nothing for a while."""
        entry = wanted[0]
        for _ in range(_KEYFRAMES_TRIED):
            packets = self.packets(entry, end)
            key = list(islice(packets, 1))
            frames = self._decode(chain(key, packets), wanted, keep_later)
            first = list(islice(frames, 1))
            if not key or shown_at(key[0]) <= self._first or (first and shown_at(first[0]) <= wanted[0]):
                break
            entry = shown_at(key[0]) - 1
        return chain(first, frames)

    def _decode(
        self, packets: Iterable[av.Packet[Any]], wanted: Sequence[int], keep_later: bool
    ) -> Iterator[av.VideoFrame]:
        """Leaves out frames that no other frame needs and that are known to be off screen at each `wanted` time."""
        decoder = self.stream.codec_context
        bitstream, latest = self._skippable(), -math.inf
        slots: deque[int] = deque()
        for packet in chain(packets, [None]):
            if packet is not None and not self.timed:
                slots.append(shown_at(packet))
            elif packet is not None and bitstream:
                time, due = shown_at(packet), bisect_left(wanted, shown_at(packet))
                unwanted = time < latest <= wanted[due] if due < len(wanted) else not keep_later
                latest = latest if packet.is_discard else max(latest, time)
                # Not with the decoder's own `skip_frame`, where a skipped packet still takes a thread's turn.
                if unwanted and time > self._first and bitstream.is_disposable(bitstream.units(bytes(packet))):
                    continue
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                continue  # As in a player, the frame before stays on screen.
            for frame in frames:
                if slots:
                    frame.pts = slots.popleft()
                frame.time_base = self.tick
                yield frame

    def _skippable(self) -> Bitstream | None:
        codec, record = self.picture.codec, self.stream.codec_context.extradata or b""
        # With several temporal layers, HEVC's "non-reference" picture may still be needed by a higher one.
        one_layer = len(record) > 21 and record[0] == 1 and (record[21] >> 3) & 7 == 1
        return Bitstream.of(codec, record) if codec == "h264" or (codec == "hevc" and one_layer) else None
