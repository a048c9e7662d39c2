"""What resize, crop, rotate and the filters do to an upright picture with square pixels."""

import math
from dataclasses import dataclass
from typing import Literal

from core.media.probe import Picture

FilterName = Literal[
    "grayscale", "blur", "sharpen", "brightness", "contrast", "sepia", "invert", "mirror_horizontal", "mirror_vertical"
]
Step = tuple[str, str]
"""An FFmpeg filter and its arguments. Only numbers are ever put into them."""
Size = tuple[int, int]

QUARTER_TURNS: dict[float, tuple[Step, ...]] = {
    0: (),
    90: (("transpose", "clock"),),
    180: (("hflip", ""), ("vflip", "")),
    270: (("transpose", "cclock"),),
}
_SEPIA = ((0.393, 0.769, 0.189), (0.349, 0.686, 0.168), (0.272, 0.534, 0.131))


@dataclass(frozen=True, slots=True)
class Reshaping:
    """The picture is scaled to `scaled`, goes through `steps` as limited-range YUV, and comes out at `size`."""

    scaled: Size
    size: Size
    steps: tuple[Step, ...] = ()


def even(length: float) -> int:
    """Players' hardware decodes only even sizes, so Dubroom picks one wherever it has the choice."""
    return max(2, 2 * round(length / 2))


def unchanged(picture: Picture) -> Reshaping:
    size = (picture.width, picture.height)
    if picture.sar != 1:  # the stretched side was rounded anyway
        size = (size[0], even(size[1])) if picture.rotation % 180 else (even(size[0]), size[1])
    return Reshaping(size, size)


def resized(picture: Picture, width: int | None, height: int | None) -> Reshaping:
    """A side that is left out follows the aspect."""
    aspect = picture.width / picture.height
    size = (width or even((height or picture.height) * aspect), height or even((width or picture.width) / aspect))
    return Reshaping(size, size)


def cropped(picture: Picture, x: int, y: int, width: int, height: int) -> Reshaping:
    return Reshaping((picture.width, picture.height), (width, height), (("crop", f"{width}:{height}:{x}:{y}:exact=1"),))


def rotated(picture: Picture, degrees: float) -> Reshaping:
    """Clockwise. The frame grows to hold the whole picture, with black corners."""
    width, height = scaled = unchanged(picture).size
    degrees %= 360
    if degrees in QUARTER_TURNS:
        return Reshaping(scaled, (height, width) if degrees % 180 else scaled, QUARTER_TURNS[degrees])
    angle = math.radians(degrees)
    sine, cosine = abs(math.sin(angle)), abs(math.cos(angle))
    size = (2 * math.ceil((width * cosine + height * sine) / 2), 2 * math.ceil((width * sine + height * cosine) / 2))
    return Reshaping(scaled, size, (("rotate", f"{angle:f}:ow={size[0]}:oh={size[1]}:c=black"),))


def letterboxed(picture: Picture, size: Size) -> Reshaping:
    scale = min(size[0] / picture.width, size[1] / picture.height)
    scaled = (min(size[0], even(picture.width * scale)), min(size[1], even(picture.height * scale)))
    return Reshaping(scaled, size, () if scaled == size else (("pad", f"{size[0]}:{size[1]}:-1:-1:black"),))


def filtered(picture: Picture, name: FilterName, amount: float) -> Reshaping:
    """An `amount` of 1 is plain to see and 0 is no change. Blur and sharpening scale with the picture."""
    size = unchanged(picture).size
    return Reshaping(size, size, _filter_steps(name, amount, min(size)))


def _filter_steps(name: FilterName, amount: float, side: int) -> tuple[Step, ...]:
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
