"""Painting a caption over a picture on screen, by the same function that burns it into an export."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QPainter

from core.media.burning.drawing import draw_caption
from core.model.caption_style import CaptionStyle
from core.model.captions.track import Caption

_drawn = lru_cache(maxsize=2)(draw_caption)
"""The picture is painted many times a second, and its caption is drawn once."""


def paint_caption(painter: QPainter, picture: QRect, caption: Caption, style: CaptionStyle, language: str) -> None:
    ratio = painter.device().devicePixelRatioF()
    size = picture.size() * ratio
    if not size.isEmpty() and (drawing := _drawn(caption, style, (size.width(), size.height()), language)):
        corner = picture.topLeft().toPointF() + QPointF(drawing.x, drawing.y) / ratio
        painter.drawImage(QRectF(corner, drawing.image.size().toSizeF() / ratio), drawing.image)
