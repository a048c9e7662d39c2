"""The one function that draws a caption, for the preview and for the exported picture alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QGlyphRun, QImage, QPainter, QPainterPath, QPen, QRawFont, QTransform

from core.media.burning.shaping import EM, shaped
from core.model.caption_style import SAFE_WIDTH, CaptionStyle
from core.model.captions.track import Caption

# These are in ems. A line is taller only where its letters need it, so the baseline seldom moves between captions.
_ASCENT, _DESCENT, _CLEARANCE, _BOX_PADDING = 0.98, 0.32, 0.06, 0.3
_SAFE_HEIGHT = 0.96
_COLOUR_TABLES = ("CBDT", "sbix", "COLR")
_EMOJI_ROOM = QRectF(-EM / 4, -EM * 1.25, EM * 2, EM * 1.75)


class Drawing(NamedTuple):
    image: QImage
    """Its colours are premultiplied, and it is as small as the caption allows."""
    x: int
    """Where the image's top left corner lies in the picture."""
    y: int


@dataclass(frozen=True, slots=True)
class _PlacedLine:
    """A line at its place in the caption, whose top centre is the origin."""

    letters: list[QPainterPath]
    """Each is drawn by itself, as Qt takes five times as long over one path of a whole line."""
    emoji: list[tuple[QRectF, QImage]]
    placement: QTransform
    """Takes `letters` and `emoji` from the line's baseline to their place in the caption."""
    room: QRectF
    colour: str


def draw_caption(
    caption: Caption, style: CaptionStyle, size: tuple[int, int], language: str = "", sar: float = 1.0
) -> Drawing | None:
    """The caption for a picture of `size` pixels, each `sar` times as wide as high. None if it shows nothing.

    No line is broken again. A caption that would leave the picture is drawn smaller.
    """
    lines = _laid_out(caption, style, language)
    if not any(line.emoji or line.letters for line in lines):
        return None
    block = QRectF()
    for line in lines:
        block |= line.room
    transform = _fitting(block, style, size[0] * sar, size[1]) * QTransform.fromScale(1 / sar, 1)
    area = transform.mapRect(block).toAlignedRect() & QRect(0, 0, *size)
    image = _clear_image(area.size())
    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setTransform(transform * QTransform.fromTranslate(-area.x(), -area.y()))
        _paint(painter, lines, style)
    return Drawing(image, area.x(), area.y())


def _laid_out(caption: Caption, style: CaptionStyle, language: str) -> list[_PlacedLine]:
    lines: list[_PlacedLine] = []
    for texts, tag, colour, scale in (
        (caption.lines, language, style.colour, 1.0),
        (caption.second_lines, "", style.second_colour, style.second_size / 100),
    ):
        for runs in filter(None, shaped(texts, style, tag)):
            lines.append(_line(runs, style, colour, scale, lines[-1].room.bottom() if lines else 0.0))
    return lines


def _line(runs: Sequence[QGlyphRun], style: CaptionStyle, colour: str, scale: float, top: float) -> _PlacedLine:
    letters: list[QPainterPath] = []
    emoji: list[tuple[QRectF, QImage]] = []
    advance, ink = QRectF(), QRectF()
    for run in runs:
        font = run.rawFont()
        advance |= run.boundingRect()
        for glyph, place in zip(run.glyphIndexes(), run.positions(), strict=True):
            if _has_colours(font):
                emoji.append((_EMOJI_ROOM.translated(place), _emoji(font, glyph)))
            elif not (outline := _outline(font, glyph)).isEmpty():
                letters.append(outline.translated(place))
                ink |= letters[-1].controlPointRect()
    reach = 0.0 if style.box_opacity else EM * style.outline / 100
    clearance, side = EM * _CLEARANCE + reach, EM * (_BOX_PADDING if style.box_opacity else _CLEARANCE) + reach
    room = QRectF(advance.left(), -EM * _ASCENT, advance.width(), EM * (_ASCENT + _DESCENT)).adjusted(-side, 0, side, 0)
    if not ink.isEmpty():
        room |= ink.adjusted(-clearance, -clearance, clearance, clearance)
    placement = QTransform(scale, 0, 0, scale, -scale * room.center().x(), top - scale * room.top())
    return _PlacedLine(letters, emoji, placement, placement.mapRect(room), colour)


@lru_cache(maxsize=64)
def _has_colours(font: QRawFont) -> bool:
    return any(not font.fontTable(table).isEmpty() for table in _COLOUR_TABLES)


@lru_cache(maxsize=4096)
def _outline(font: QRawFont, glyph: int) -> QPainterPath:
    path = font.pathForGlyph(glyph)
    path.setFillRule(Qt.FillRule.WindingFill)  # A font's contours may overlap.
    return path


@lru_cache(maxsize=32)
def _emoji(font: QRawFont, glyph: int) -> QImage:
    """It fills `_EMOJI_ROOM`. Qt clips a bitmap glyph that it draws under a scale, so the image is scaled instead."""
    run = QGlyphRun()
    run.setRawFont(font)
    run.setGlyphIndexes([glyph])
    run.setPositions([-_EMOJI_ROOM.topLeft()])
    image = _clear_image(_EMOJI_ROOM.size().toSize())
    with QPainter(image) as painter:
        painter.drawGlyphRun(QPointF(), run)
    return image


def _clear_image(size: QSize) -> QImage:
    image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    return image


def _fitting(block: QRectF, style: CaptionStyle, width: float, height: float) -> QTransform:
    """Takes the caption to its size and place in the picture as it is shown."""
    scale = min(
        style.em(width, height) / EM, SAFE_WIDTH * width / block.width(), _SAFE_HEIGHT * height / block.height()
    )
    spare = height - scale * block.height()
    margin = min(height * style.margin / 100, spare)
    top = {"top": margin, "middle": spare / 2, "bottom": spare - margin}[style.position]
    return QTransform(scale, 0, 0, scale, width / 2, top)


def _paint(painter: QPainter, lines: Sequence[_PlacedLine], style: CaptionStyle) -> None:
    """All that lies behind the letters comes first, so that no line's outline or box covers its neighbour."""
    placement = painter.transform()
    if style.box_opacity:
        boxes, colour = QPainterPath(), QColor(style.box_colour)
        boxes.setFillRule(Qt.FillRule.WindingFill)
        colour.setAlphaF(style.box_opacity / 100)
        for line in lines:
            boxes.addRect(line.room)
        painter.fillPath(boxes, colour)
    elif style.outline:
        pen = QPen(QColor(style.outline_colour), 2 * EM * style.outline / 100)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        for line in lines:
            painter.setTransform(line.placement * placement)
            for letter in line.letters:
                painter.strokePath(letter, pen)
    for line in lines:
        painter.setTransform(line.placement * placement)
        colour = QColor(line.colour)
        for letter in line.letters:
            painter.fillPath(letter, colour)
        for room, image in line.emoji:
            # A painter samples only four pixels for each that it draws, which makes a small emoji ragged.
            size = painter.transform().mapRect(room).size().toSize().expandedTo(QSize(1, 1))
            painter.drawImage(room, image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation))
