"""The part of a picture that a clip keeps."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

Aspect = Literal["9:16", "1:1", "4:5"]


class Box(NamedTuple):
    """A rectangle, in pixels of the picture as it is shown: upright, and with square pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Crop:
    """The largest frame of that shape that the picture holds. It fills one side, so it can slide only one way."""

    aspect: Aspect
    position: float = 0.5
    """0 puts the frame at the left or the top, and 1 at the right or the bottom."""

    def box(self, width: int, height: int) -> Box:
        """All four numbers are even, as colour is stored for two by two pixels and players need even sizes."""
        shape = Fraction(self.aspect.replace(":", "/"))
        kept_width, kept_height = _even(height * shape, width), _even(width / shape, height)
        x, y = (_even(spare * self.position, spare, 0) for spare in (width - kept_width, height - kept_height))
        return Box(x, y, kept_width, kept_height)


def _even(length: Fraction | float, most: int, least: int = 2) -> int:
    return max(least, min(2 * round(length / 2), most - most % 2))
