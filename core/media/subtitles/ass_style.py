"""A caption style in the terms of an ASS file."""

import re

import pysubs2

from core.model.caption_style import SAFE_WIDTH, CaptionStyle
from core.model.captions.track import Caption, CaptionTrack
from core.scripts import DIRECTION_MARKS

SECOND_STYLE = "Source"

_SHORTER_SIDE = 1080
_DEFAULT_FONT = "Arial"
"""Every player has this font, or puts its own sans-serif one in its place."""
_DEFAULT_LINE_HEIGHT = 1.117
"""ASS gives a font's size as the height of its line, which in Arial and Liberation Sans is this many ems."""
_BOX_PADDING = 0.15
_OUTLINED, _BOXED = 1, 3
_ANY_DIRECTION = -1
"""With this `Encoding`, libass finds each line's direction from its letters. Otherwise all run from left to right."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_ALIGNMENTS = {
    "bottom": pysubs2.Alignment.BOTTOM_CENTER,
    "middle": pysubs2.Alignment.MIDDLE_CENTER,
    "top": pysubs2.Alignment.TOP_CENTER,
}


def styled_file(track: CaptionTrack, line_height: float | None) -> pysubs2.SSAFile:
    """A file with no events yet, whose canvas has the picture's shape."""
    style, file = track.style, pysubs2.SSAFile()
    width, height = (round(_SHORTER_SIDE * max(1, ratio)) for ratio in (track.aspect, 1 / track.aspect))
    # Without "YCbCr Matrix: None", a player shifts the colours as if they had been chosen on a television picture.
    file.info |= {"PlayResX": str(width), "PlayResY": str(height), "YCbCr Matrix": "None"}
    file.styles["Default"] = _ass_style(style, style.colour, 1, width, height)
    if any(caption.second_lines for caption in track.captions):
        file.styles[SECOND_STYLE] = _ass_style(style, style.second_colour, style.second_size / 100, width, height)
    has_right_to_left = any(_RIGHT_TO_LEFT.search(caption.text) for caption in track.captions)
    for each in file.styles.values():
        each.fontsize = round(each.fontsize * (line_height or _DEFAULT_LINE_HEIGHT), 1)
        if has_right_to_left:
            each.encoding = _ANY_DIRECTION
    return file


def with_direction(caption: Caption) -> Caption:
    """A player takes a line's direction from its first letter, which in a right-to-left text may be a Latin name's."""
    text = " ".join(caption.lines)
    if text.isascii() or 2 * len(_RIGHT_TO_LEFT.findall(text)) <= sum(map(str.isalpha, text)):
        return caption
    is_plain = (_RIGHT_TO_LEFT.match(line) or line[0] in DIRECTION_MARKS for line in caption.lines)
    lines = (line if plain else f"\u200f{line}" for line, plain in zip(caption.lines, is_plain, strict=True))
    return caption._replace(lines=tuple(lines))


def _ass_style(style: CaptionStyle, colour: str, scale: float, width: int, height: int) -> pysubs2.SSAStyle:
    em, side = scale * style.em(width, height), round(width * (1 - SAFE_WIDTH) / 2)
    # A player draws the box in the outline's colour, and takes the outline's width for its padding.
    behind = _colour(style.box_colour, style.box_opacity) if style.box_opacity else _colour(style.outline_colour)
    return pysubs2.SSAStyle(
        fontname=style.font.strip() or _DEFAULT_FONT,
        fontsize=em,
        bold=style.bold,
        primarycolor=_colour(colour),
        outlinecolor=behind,
        backcolor=behind,
        borderstyle=_BOXED if style.box_opacity else _OUTLINED,
        outline=round(em * (_BOX_PADDING if style.box_opacity else style.outline / 100), 1),
        shadow=0,
        alignment=_ALIGNMENTS[style.position],
        marginl=side,
        marginr=side,
        marginv=round(height * style.margin / 100),
    )


def _colour(colour: str, opacity: float = 100) -> pysubs2.Color:
    red, green, blue = bytes.fromhex(colour[1:])
    return pysubs2.Color(red, green, blue, round(255 * (1 - opacity / 100)))
