"""The preview's frames, decoded on a thread that always works towards the latest time asked of it."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from core.errors import DubroomError
from core.logs import explained
from core.media.pictures.reader import PictureReader, require_picture, shown_at
from core.media.pictures.stills import frame_image, scaled_size

_WORTH_A_SEEK_S = 0.5
_LARGEST_MOVING_HDR = 640
"""The longer edge of an HDR frame during playback, in pixels. Tone mapping a larger one can't keep up."""


@dataclass(frozen=True, slots=True)
class PreviewFrame:
    image: QImage
    start_ms: int
    end_ms: int


@dataclass(frozen=True, slots=True)
class _Request:
    time_ms: int
    bounds: tuple[int, int]
    playing: bool


class _Closed(Exception):
    pass


class FrameDecoder(QObject):
    decoded = Signal(object)
    failed = Signal(str)

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._request: _Request | None = None
        self._requested = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="preview pictures")
        self._thread.start()

    def show(self, time_ms: int, bounds: tuple[int, int], playing: bool) -> None:
        self._request = _Request(time_ms, bounds, playing)
        self._requested.set()

    def close(self) -> None:
        self._closed = True
        self._requested.set()
        self._thread.join()

    def _check(self) -> None:
        if self._closed:
            raise _Closed

    def _work(self) -> None:
        try:
            with PictureReader(self._path, require_picture(self._path), check=self._check) as reader:
                self._serve(_Cursor(reader))
        except _Closed:
            pass
        except Exception as fault:
            self.failed.emit(explained(fault).message)

    def _serve(self, cursor: "_Cursor") -> None:
        sent: PreviewFrame | None = None
        while self._requested.wait():
            self._requested.clear()
            self._check()
            if request := self._request:
                try:
                    frame = cursor.frame(request)
                except DubroomError:
                    continue  # At a damaged place in the video, the last picture stays on screen.
                if frame and frame is not sent:
                    self.decoded.emit(sent := frame)
                if request.playing and not self._requested.is_set():
                    cursor.prepare_next(request)


class _Cursor:
    """Decodes forwards from its current position, and seeks only when that is quicker."""

    def __init__(self, reader: PictureReader) -> None:
        self._reader = reader
        self._frames: Iterator[av.VideoFrame] = iter(())
        self._current: av.VideoFrame | None = None
        self._next: av.VideoFrame | None = None
        self._since = 0
        """The earliest time that `_current` stands for: the first frame also covers what comes before it."""
        self._images: dict[tuple[int, tuple[int, int]], QImage] = {}
        self._last: PreviewFrame | None = None

    def frame(self, request: _Request) -> PreviewFrame | None:
        reader = self._reader
        time = reader.ticks(request.time_ms / 1000)
        far = self._next is not None and (time - shown_at(self._next)) * reader.tick > _WORTH_A_SEEK_S
        if not self._current or time < self._since or (far and reader.run_of(time) != reader.run_of(self._since)):
            self._current, self._frames, self._since = None, reader.frames(time), time
            self._current, self._next = next(self._frames, None), next(self._frames, None)
            if self._current is None:
                return None
            self._since = min(time, shown_at(self._current))
        while self._next and shown_at(self._next) <= time:
            self._current, self._since = self._next, shown_at(self._next)
            self._next = next(self._frames, None)
        image = self._image(self._current, request)
        if self._last is None or self._last.image is not image:
            start = shown_at(self._current)
            end = shown_at(self._next) if self._next else start + reader.step
            self._last = PreviewFrame(image, *(math.ceil(reader.seconds(ticks) * 1000) for ticks in (start, end)))
        return self._last

    def prepare_next(self, request: _Request) -> None:
        if self._next:
            self._image(self._next, request)

    def _image(self, frame: av.VideoFrame, request: _Request) -> QImage:
        picture = self._reader.picture
        scale = min(1, request.bounds[0] / picture.width, request.bounds[1] / picture.height)
        if picture.hdr and request.playing:
            scale = min(scale, _LARGEST_MOVING_HDR / max(picture.width, picture.height))
        key = (shown_at(frame), size := scaled_size(picture, scale))
        if key not in self._images:
            pixels = frame_image(frame, picture, size).tobytes()
            image = QImage(pixels, *size, 3 * size[0], QImage.Format.Format_RGB888)
            latest = dict(list(self._images.items())[-1:])
            self._images = latest | {key: image.convertToFormat(QImage.Format.Format_RGB32)}
        return self._images[key]
