"""Frames as images: upright, with square pixels, and in sRGB."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray

from core.media.pictures.colour import to_rgb
from core.media.pictures.reader import CancelCheck, PictureReader, go_on, require_picture, shown_at
from core.media.probe import Picture, probe

ImageFormat = Literal["png", "jpg", "webp"]
RgbImage = NDArray[np.uint8]
"""Pixels in the shape (height, width, 3)."""

_THUMBNAIL_PLACES = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.97, 0.03, 0.175, 0.325, 0.475, 0.625, 0.775, 0.91, 0.0, 1.0)
_ENOUGH_DETAIL = 24
_CORES = min(8, os.cpu_count() or 1)


def frame_at(
    path: Path, time_ms: float, max_width: int | None = None, max_height: int | None = None, check: CancelCheck = go_on
) -> RgbImage:
    """The frame on screen at that time, shrunk if need be to fit the bounds."""
    picture = require_picture(path)
    scale = min(1, (max_width or picture.width) / picture.width, (max_height or picture.height) / picture.height)
    return still(path, time_ms / 1000, scaled_size(picture, scale), check)


def thumbnail(path: Path, width: int) -> RgbImage:
    picture = require_picture(path)
    return still(path, telling_time(path), scaled_size(picture, width / picture.width))


def scaled_size(picture: Picture, scale: float) -> tuple[int, int]:
    return max(1, round(picture.width * scale)), max(1, round(picture.height * scale))


def still(path: Path, time_s: float, size: tuple[int, int], check: CancelCheck = go_on) -> RgbImage:
    with PictureReader(path, require_picture(path), _CORES, check, quick=True) as reader:
        return frame_image(next(reader.frames_at([reader.ticks(time_s)])), reader.picture, size)


def telling_time(path: Path, check: CancelCheck = go_on) -> float:
    """An early time at which there is something to see: not black, blank or in a fade. Failing that, the best found."""
    picture = require_picture(path)
    duration = Fraction(probe(path).duration_ms, 1000)
    best = (-1.0, 0.0)
    with PictureReader(path, picture, check=check, quick=True) as reader:
        for place in _THUMBNAIL_PLACES:
            frame = next(reader.frames_at([reader.ticks(duration * place)]))
            time_s = max(0.0, float(reader.seconds(shown_at(frame))))
            best = max(best, (_detail(frame_image(frame, picture, (64, 64))), time_s), key=lambda each: each[0])
            if best[0] >= _ENOUGH_DETAIL:
                break
    return best[1]


def each_still(
    path: Path, times_s: Sequence[float], take: Callable[[int, RgbImage], None], check: CancelCheck = go_on
) -> None:
    """Call `take(number, image)` for each of the ascending times, from several threads and in no set order.

    An error that it raises stops the rest.
    """
    picture = require_picture(path)
    with PictureReader(path, picture, quick=True) as reader:
        times = [reader.ticks(time_s) for time_s in times_s]
        runs = [list(run) for _, run in groupby(range(len(times)), key=lambda number: reader.run_of(times[number]))]
    # Saving an image costs more than decoding a frame, so a long run is worth decoding twice to share it out.
    longest = max(4, -(-len(times) // _CORES))
    runs = [run[first : first + longest] for run in runs for first in range(0, len(run), longest)]
    workers = min(_CORES, len(runs))
    queue: SimpleQueue[list[int] | None] = SimpleQueue()
    for run in [*runs, *[None] * workers]:
        queue.put(run)
    failures: list[BaseException] = []

    def work() -> None:
        try:
            with PictureReader(path, picture, _CORES // workers, check, quick=True) as own:
                while (run := queue.get()) is not None:
                    for number, frame in zip(run, own.frames_at([times[number] for number in run]), strict=False):
                        if failures:
                            return
                        take(number, frame_image(frame, picture, (picture.width, picture.height)))
        except BaseException as error:
            failures.append(error)

    with ThreadPoolExecutor(workers, "stills") as pool:
        for _ in range(workers):
            pool.submit(work)
    if failures:
        raise failures[0]


def image_bytes(image: RgbImage, image_format: ImageFormat, quality: int = 92) -> bytes:
    """`quality` runs from 0 to 100, as in image editors. PNG is lossless, and ignores it."""
    frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image))
    if image_format == "png":
        encoder = av.CodecContext.create("png", "w")
        encoder.options = {"pred": "sub", "compression_level": "1"}
    elif image_format == "webp":
        encoder = av.CodecContext.create("libwebp", "w")
        encoder.options = {"quality": str(quality)}
        frame = frame.reformat(format="bgra", threads=1)  # The encoder makes WebP's own kind of YUV from this.
    else:
        encoder = av.CodecContext.create("mjpeg", "w")
        quantiser = str(max(1, round((100 - quality) / 6)))
        encoder.options = {"qmin": quantiser, "qmax": quantiser}
        encoder.time_base = encoder.sample_aspect_ratio = Fraction(1)
        frame = frame.reformat(
            format="yuvj420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.JPEG, threads=1
        )
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, frame.format.name
    encoder.thread_count = 1
    return b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))


def frame_image(frame: av.VideoFrame, picture: Picture, size: tuple[int, int]) -> RgbImage:
    stored = size[::-1] if picture.rotation % 180 else size
    image = to_rgb(frame, *stored).to_ndarray().view(np.uint8)
    return np.rot90(image[:, ::-1] if picture.mirrored else image, -picture.rotation // 90)


def _detail(image: RgbImage) -> float:
    """How far the middle of the picture strays from one flat colour. Bars at the edges don't count."""
    middle = image[12:-12, 12:-12].astype(np.float32).reshape(-1, 3)
    return float(np.abs(middle - np.median(middle, axis=0)).mean(axis=0).max())
