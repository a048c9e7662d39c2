"""Frames as images: upright, with square pixels, and in sRGB."""

import io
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
from PIL import Image

from core.media.pictures.colour import to_rgb
from core.media.pictures.reader import Check, PictureReader, go_on, require_picture, shown_at
from core.media.probe import Picture, probe

ImageFormat = Literal["png", "jpg", "webp"]

_TURNS = {90: Image.Transpose.ROTATE_270, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_90}
_THUMBNAIL_PLACES = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.97, 0.03, 0.175, 0.325, 0.475, 0.625, 0.775, 0.91, 0.0, 1.0)
_ENOUGH_DETAIL = 24
_CORES = min(8, os.cpu_count() or 1)


def frame_at(
    path: Path, time_ms: float, max_width: int | None = None, max_height: int | None = None, check: Check = go_on
) -> Image.Image:
    """The frame on screen at that time, shrunk if need be to fit the bounds."""
    picture = require_picture(path)
    scale = min(1, (max_width or picture.width) / picture.width, (max_height or picture.height) / picture.height)
    return still(path, time_ms / 1000, scaled_size(picture, scale), check)


def thumbnail(path: Path, width: int) -> Image.Image:
    picture = require_picture(path)
    return still(path, telling_time(path), scaled_size(picture, width / picture.width))


def scaled_size(picture: Picture, scale: float) -> tuple[int, int]:
    return max(1, round(picture.width * scale)), max(1, round(picture.height * scale))


def still(path: Path, time_s: float, size: tuple[int, int], check: Check = go_on) -> Image.Image:
    with PictureReader(path, require_picture(path), _CORES, check, quick=True) as reader:
        return frame_image(next(reader.frames_at([reader.ticks(time_s)])), reader.picture, size)


def telling_time(path: Path, check: Check = go_on) -> float:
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
    path: Path, times_s: Sequence[float], take: Callable[[int, Image.Image], None], check: Check = go_on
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


def image_bytes(image: Image.Image, image_format: ImageFormat, quality: int = 92) -> bytes:
    if image_format == "png":  # FFmpeg's encoder takes half of Pillow's time, which here is much of the whole
        encoder = av.CodecContext.create("png", "w")
        encoder.width, encoder.height, encoder.pix_fmt, encoder.thread_count = image.width, image.height, "rgb24", 1
        encoder.options = {"pred": "sub", "compression_level": "1"}
        return bytes(encoder.encode(av.VideoFrame.from_numpy_buffer(np.asarray(image)))[0])
    image.save(encoded := io.BytesIO(), "JPEG" if image_format == "jpg" else "WEBP", quality=quality)
    return encoded.getvalue()


def frame_image(frame: av.VideoFrame, picture: Picture, size: tuple[int, int]) -> Image.Image:
    stored = size[::-1] if picture.rotation % 180 else size
    plane = to_rgb(frame, *stored).planes[0]
    image = Image.frombytes("RGB", stored, memoryview(plane), "raw", "RGB", plane.line_size)
    if picture.mirrored:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return image.transpose(_TURNS[picture.rotation]) if picture.rotation else image


def _detail(image: Image.Image) -> float:
    """How far the middle of the picture strays from one flat colour. Bars at the edges don't count."""
    middle = np.asarray(image, np.float32)[12:-12, 12:-12].reshape(-1, 3)
    return float(np.abs(middle - np.median(middle, axis=0)).mean(axis=0).max())
