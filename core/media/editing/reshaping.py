"""What resize, crop, rotate and the filters do to an upright picture."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from core.media.probe import Picture

FilterName = Literal[
    "grayscale", "blur", "sharpen", "brightness", "contrast", "sepia", "invert", "mirror_horizontal", "mirror_vertical"
]
FilterStep = tuple[str, str]
"""An FFmpeg filter and its arguments. Only numbers are ever put into them."""
Size = tuple[int, int]

QUARTER_TURNS: dict[float, tuple[FilterStep, ...]] = {
    0: (),
    90: (("transpose", "clock"),),
    180: (("hflip", ""), ("vflip", "")),
    270: (("transpose", "cclock"),),
}
_SEPIA = ((0.393, 0.769, 0.189), (0.349, 0.686, 0.168), (0.272, 0.534, 0.131))


@dataclass(frozen=True, slots=True)
class Reshaping:
    """The picture is scaled to `scaled`, goes through `steps` as YUV, and comes out at `size`."""

    scaled: Size
    size: Size
    steps: tuple[FilterStep, ...] = ()
    sar: Fraction = Fraction(1)
    """The result's sample aspect ratio."""
    rounded: bool = False
    """Whether a side is one pixel off what the user would expect, so that it is even."""

    @property
    def shown(self) -> Size:
        return round(self.size[0] * self.sar), self.size[1]


def even(length: float) -> int:
    """Players' hardware decodes only even sizes, so Dubroom picks one wherever it has the choice."""
    return max(2, 2 * round(length / 2))


def as_stored(picture: Picture) -> Reshaping:
    size = (picture.stored_width, picture.stored_height)
    return Reshaping(size, size, sar=picture.sar)


def unchanged(picture: Picture) -> Reshaping:
    """Upright, at the size shown. Only a quarter turn makes the pixels square, as players stretch only the width."""
    return _square_pixels(picture) if picture.rotation % 180 else as_stored(picture)


def evened(picture: Picture) -> Reshaping:
    """Leave the picture unchanged, except that an odd side loses its last row or column."""
    whole = unchanged(picture)
    width, height = (max(2, side - side % 2) for side in whole.size)
    if (width, height) == whole.size or min(whole.size) < 2:
        return whole
    return replace(whole, size=(width, height), steps=(("crop", f"{width}:{height}:0:0"),), rounded=True)


def _square_pixels(picture: Picture) -> Reshaping:
    size = shown = (picture.width, picture.height)
    if picture.sar != 1:
        size = (size[0], even(size[1])) if picture.rotation % 180 else (even(size[0]), size[1])
    return Reshaping(size, size, rounded=size != shown)


def resized(picture: Picture, width: int | None, height: int | None) -> Reshaping:
    """A side that is left out follows the aspect."""
    aspect = picture.width / picture.height
    size = (width or even((height or picture.height) * aspect), height or even((width or picture.width) / aspect))
    return Reshaping(size, size)


def cropped(picture: Picture, x: int, y: int, width: int, height: int) -> Reshaping:
    return Reshaping((picture.width, picture.height), (width, height), (("crop", f"{width}:{height}:{x}:{y}:exact=1"),))


def rotated(picture: Picture, degrees: float) -> Reshaping:
    """Turn the picture clockwise. The frame grows to hold all of it, with black corners."""
    degrees %= 360
    if degrees in (0, 180):
        return replace(unchanged(picture), steps=QUARTER_TURNS[degrees])
    square = _square_pixels(picture)
    width, height = scaled = square.size
    if degrees in QUARTER_TURNS:
        return replace(square, size=(height, width), steps=QUARTER_TURNS[degrees])
    angle = math.radians(degrees)
    sine, cosine = abs(math.sin(angle)), abs(math.cos(angle))
    size = (2 * math.ceil((width * cosine + height * sine) / 2), 2 * math.ceil((width * sine + height * cosine) / 2))
    return Reshaping(scaled, size, (("rotate", f"{angle:f}:ow={size[0]}:oh={size[1]}:c=black"),))


def letterboxed(picture: Picture, frame: Reshaping) -> Reshaping:
    """Fit the picture into the size that `frame` gives, with black bars."""
    size, natural = frame.size, (picture.width / frame.sar, Fraction(picture.height))
    scale = min(size[0] / natural[0], size[1] / natural[1])
    width, height = (
        side if side - length * scale < 1 else even(float(length * scale))
        for side, length in zip(size, natural, strict=True)
    )
    bars = () if (width, height) == size else (("pad", f"{size[0]}:{size[1]}:-1:-1:black"),)
    return Reshaping((width, height), size, bars, frame.sar)


def filtered(picture: Picture, name: FilterName, amount: float) -> Reshaping:
    """An `amount` of 1 is plain to see and 0 is no change. Blur and sharpening scale with the picture."""
    return replace(unchanged(picture), steps=_filter_steps(name, amount, min(picture.width, picture.height)))


def _filter_steps(name: FilterName, amount: float, side: int) -> tuple[FilterStep, ...]:
    share = min(1.0, amount)
    # In lutyuv, minval and maxval are black and white at the picture's own bit depth.
    match name:
        case "grayscale":
            faded = f"(minval+maxval)/2+(val-(minval+maxval)/2)*{1 - share:f}"
            return (("lutyuv", f"u={faded}:v={faded}"),)
        case "blur":
            return (("gblur", f"sigma={amount * max(2, side / 180):f}:steps=2"),) if amount else ()
        case "sharpen":
            reach = 5 if side <= 1080 else 9
            return (("unsharp", f"{reach}:{reach}:{amount:f}"),)
        case "brightness":
            return (("lutyuv", f"y='clip(val+(maxval-minval)*{0.15 * amount:f},minval,maxval)'"),)
        case "contrast":
            return (("lutyuv", f"y='clip((minval+maxval)/2+(val-(minval+maxval)/2)*{1.5**amount:f},minval,maxval)'"),)
        case "sepia":
            weights = (
                f"{'rgb'[row]}{'rgb'[column]}={share * _SEPIA[row][column] + (1 - share) * (row == column):f}"
                for row in range(3)
                for column in range(3)
            )
            return (("colorchannelmixer", ":".join(weights)),)
        case "invert":
            return (("lutyuv", "y=negval:u=negval:v=negval"),)
        case "mirror_horizontal":
            return (("hflip", ""),)
        case "mirror_vertical":
            return (("vflip", ""),)
