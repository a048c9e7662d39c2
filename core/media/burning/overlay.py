"""A drawn caption in a picture's own pixel format, ready to be blended into one frame after another."""

from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from core.media.burning.drawing import Drawing
from core.media.pictures.colour import Colours, samples

Plane = NDArray[np.float32]

_GREY = 150  # This is a picture's usual brightness, in sRGB.


@dataclass(frozen=True, slots=True)
class _Patch:
    """Each sample in one rectangle of one plane becomes `(sample * keep + add) >> bits`."""

    rows: slice
    columns: slice
    keep: NDArray[Any]
    add: NDArray[Any]


class Overlay:
    def __init__(self, drawing: Drawing, frame: av.VideoFrame, colours: Colours) -> None:
        """It suits the frames that have the size and the planar YUV format of `frame`."""
        pixels = frame.format
        self._bits = bits = pixels.components[0].bits
        wide = np.uint16 if bits == 8 else np.uint32
        across, down = 2 // pixels.chroma_width(2), 2 // pixels.chroma_height(2)
        left, top = drawing.x - drawing.x % across, drawing.y - drawing.y % down
        width = -(-(drawing.x + drawing.image.width() - left) // across) * across
        height = -(-(drawing.y + drawing.image.height() - top) // down) * down
        # What is copied from outside an image is transparent.
        signal, keep = _blending(drawing.image.copy(left - drawing.x, top - drawing.y, width, height), colours)
        one, weights = 1 << bits, colours.yuv_weights(bits)
        self._patches: list[_Patch] = []
        for number, zero in enumerate(colours.black(bits)):
            if number == 1:
                signal, keep = _averaged(signal, across, down), _averaged(keep, across, down)
                left, top = left // across, top // down
            kept = np.rint(keep * one)
            add = np.einsum("c,cyx->yx", weights[number] * one, signal) + (one - kept) * zero + one // 2
            add = np.clip(add, 0, one * one - 1 - kept * (one - 1))  # No sum may overflow.
            rows, columns = slice(top, top + kept.shape[0]), slice(left, left + kept.shape[1])
            self._patches.append(_Patch(rows, columns, kept.astype(wide), add.astype(wide)))

    def blend_into(self, frame: av.VideoFrame) -> None:
        frame.make_writable()  # The decoder may still need these pixels to make the next frames.
        for number, patch in enumerate(self._patches):
            covered = samples(frame, number)[patch.rows, patch.columns]
            blended = covered * patch.keep
            blended += patch.add
            blended >>= self._bits
            covered[:] = blended


def _blending(image: QImage, colours: Colours) -> tuple[Plane, Plane]:
    """The red, green and blue that the caption adds to the picture's signal, and the share of that signal it keeps.

    These are chosen to give what the preview shows, both over black and over grey. A box that kept the same share of
    an HDR signal as it does of an ordinary one would be much darker.
    """
    image = image.convertToFormat(QImage.Format.Format_RGBA8888_Premultiplied)
    rgba = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    planes = np.ascontiguousarray(rgba.transpose(2, 0, 1))
    rgb, clear = planes[:3], 255 - planes[3]
    if colours.is_ordinary:
        return rgb * np.float32(1 / 255), clear * np.float32(1 / 255)
    behind = np.rint(clear * np.float32(_GREY / 255)).astype(np.uint8)
    over_black, over_grey = colours.signal_of(rgb), colours.signal_of(np.minimum(rgb, planes[3]) + behind)
    grey = colours.signal_of(np.full((3, 1, 1), _GREY, np.uint8)).mean()
    return over_black, np.clip((over_grey - over_black).mean(axis=0) / grey, 0, 1)


def _averaged(planes: Plane, across: int, down: int) -> Plane:
    corners = [planes[..., y::down, x::across] for y in range(down) for x in range(across)]
    return sum(corners[1:], corners[0]) * np.float32(1 / len(corners))
