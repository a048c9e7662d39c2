"""How captions look, and the limits that keep them readable. docs/captions.md gives the source of each default."""

import math
import re
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Literal, NamedTuple

from core.languages import base_language
from core.messages import mark

StyleName = Literal["plain", "boxed", "large", "bilingual"]
Position = Literal["bottom", "middle", "top"]

WIDESCREEN = 16 / 9
SAFE_WIDTH = 0.9
"""The share of the picture's width that a caption may cover."""
MAX_FONT_LENGTH = 100
COLOUR = "#[0-9A-Fa-f]{6}"
FONT = r"[^,{}\\\x00-\x1f\x7f-\x9f\u2028\u2029]*"
"""A pattern for a font's name. A style in an ASS file has no way to hold these characters."""
RANGES: dict[str, tuple[float, float]] = {
    "size": (2, 15),
    "second_size": (40, 100),
    "outline": (0, 25),
    "box_opacity": (0, 100),
    "margin": (0, 45),
    "line_length": (8, 80),
    "line_count": (1, 4),
    "least_duration_ms": (0, 5000),
    "reading_speed": (3, 60),
}

_NARROW = 0.75
"""A picture whose width is less than this share of its height is a vertical one."""
_NARROW_LINE_LENGTH = 25
_LETTER_WIDTHS = {False: 0.56, True: 0.62}
"""The width of an average letter, in ems, in a regular and in a bold font."""


@dataclass(frozen=True, slots=True)
class CaptionStyle:
    """Colours are written `#RRGGBB`. A limit that is None takes the default for the caption's script."""

    preset: StyleName = "plain"
    """The preset that the style started from."""
    font: str = ""
    """A font family. Empty takes the system's sans-serif font."""
    bold: bool = False
    size: float = 5.0
    """The font's em, in percent of the picture's shorter side."""
    colour: str = "#FFFFFF"
    second_colour: str = "#FFFFFF"
    """The colour of the source text, where it is shown under its translation."""
    second_size: float = 100.0
    """The size of that source text, in percent of `size`."""
    outline: float = 7.0
    """How far the outline reaches outside a letter, in percent of the em. A box takes the outline's place."""
    outline_colour: str = "#000000"
    box_opacity: float = 0.0
    """How opaque the box behind each line is, in percent. At 0 there is no box."""
    box_colour: str = "#000000"
    position: Position = "bottom"
    margin: float = 6.0
    """The distance from the picture's top or bottom edge, in percent of its height."""
    line_length: int | None = None
    line_count: int | None = None
    least_duration_ms: int | None = None
    reading_speed: float | None = None

    def em(self, width: float, height: float) -> float:
        """The font's size in a picture of this size, in the same unit."""
        return min(width, height) * self.size / 100

    def fault(self) -> str | None:
        """The name of the first field whose value is not allowed."""
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if name in RANGES and value is not None and not RANGES[name][0] <= value <= RANGES[name][1]:
                return name
            if name.endswith("colour") and not re.fullmatch(COLOUR, value):
                return name
        return None if len(self.font) <= MAX_FONT_LENGTH and re.fullmatch(FONT, self.font) else "font"


PRESETS: dict[StyleName, CaptionStyle] = {
    "plain": CaptionStyle(),
    "boxed": CaptionStyle("boxed", outline=0.0, box_opacity=75.0),
    "large": CaptionStyle("large", bold=True, size=7.5, outline=12.0, margin=24.0, second_size=70.0, line_count=2),
    "bilingual": CaptionStyle("bilingual", second_colour="#FFE066", second_size=80.0, margin=5.0),
}
STYLE_TITLES: dict[StyleName, str] = {
    "plain": mark("Plain"),
    "boxed": mark("Boxed"),
    "large": mark("Large, for social clips"),
    "bilingual": mark("Bilingual"),
}


class Limits(NamedTuple):
    line_length: int = 42
    line_count: int = 2
    """The most lines that one language has in a caption."""
    least_duration_ms: int = 834
    reading_speed: float = 20.0
    """The most characters for each second that a caption is shown."""
    full_width: bool = False
    """Lengths count full-width characters, and a Latin letter or a space is half of one."""

    @property
    def columns(self) -> int:
        """The longest line in columns, of which a full-width character takes two."""
        return self.line_length * (1 + self.full_width)

    def reading_ms(self, columns: int) -> int:
        """How long it takes to read a text of this width."""
        return math.ceil(1000 * columns / (1 + self.full_width) / self.reading_speed)


_BY_LANGUAGE = {
    "zh": Limits(16, reading_speed=11.0, full_width=True),
    "yue": Limits(16, reading_speed=11.0, full_width=True),
    "ja": Limits(13, reading_speed=7.0, full_width=True),
    "ko": Limits(16, reading_speed=14.0, full_width=True),
    "th": Limits(35),
    "hi": Limits(reading_speed=22.0),
}


def script_limits(language: str) -> Limits:
    return _BY_LANGUAGE.get(base_language(language), Limits())


@lru_cache(maxsize=256)
def limits_for(style: CaptionStyle, language: str, aspect: float = WIDESCREEN) -> Limits:
    """The limits in a picture whose width is `aspect` times its height. No line is longer than the picture holds."""
    usual, is_narrow = script_limits(language), aspect < _NARROW
    character = 1.0 if usual.full_width else _LETTER_WIDTHS[style.bold]
    fitting = int(SAFE_WIDTH * aspect / style.em(aspect, 1) / character)
    narrow = round(_NARROW_LINE_LENGTH * (_LETTER_WIDTHS[False] if usual.full_width else 1))
    return Limits(
        min(fitting, style.line_length or min(usual.line_length, narrow if is_narrow else usual.line_length)),
        style.line_count or usual.line_count + is_narrow,
        usual.least_duration_ms if style.least_duration_ms is None else style.least_duration_ms,
        style.reading_speed or usual.reading_speed,
        usual.full_width,
    )
