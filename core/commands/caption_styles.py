"""A caption style as commands take and report it."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from pydantic import Field

from core.commands.base import Data
from core.model.caption_style import (
    COLOUR,
    FONT,
    MAX_FONT_LENGTH,
    PRESETS,
    RANGES,
    CaptionStyle,
    Limits,
    Position,
    StyleName,
)

Colour = Annotated[str, Field(pattern=f"^{COLOUR}$")]


def _ranged(name: str) -> Any:
    return Field(None, ge=RANGES[name][0], le=RANGES[name][1])


class CaptionStyleChoice(Data):
    """A preset resets the style, and the other fields then change it. A null limit is the script's default."""

    preset: StyleName | None = None
    font: str | None = Field(None, max_length=MAX_FONT_LENGTH, pattern=f"^{FONT}$")
    bold: bool | None = None
    size: float | None = _ranged("size")
    """Percent of the picture's shorter side."""
    colour: Colour | None = None
    second_colour: Colour | None = None
    """Of the source text under a translation."""
    second_size: float | None = _ranged("second_size")
    """Percent of size."""
    outline: float | None = _ranged("outline")
    """Percent of size."""
    outline_colour: Colour | None = None
    box_opacity: float | None = _ranged("box_opacity")
    box_colour: Colour | None = None
    position: Position | None = None
    margin: float | None = _ranged("margin")
    """Percent of the picture's height."""
    line_length: int | None = _ranged("line_length")
    line_count: int | None = _ranged("line_count")
    least_duration_ms: int | None = _ranged("least_duration_ms")
    reading_speed: float | None = _ranged("reading_speed")
    """Characters a second."""

    @staticmethod
    def of(style: CaptionStyle) -> "CaptionStyleChoice":
        return CaptionStyleChoice(**asdict(style))

    def applied_to(self, style: CaptionStyle) -> CaptionStyle:
        given = self.model_dump(by_alias=False, exclude_unset=True)
        changes = {name: value for name, value in given.items() if value is not None or name in Limits._fields}
        return replace(PRESETS[self.preset] if self.preset else style, **changes)
