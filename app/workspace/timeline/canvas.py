"""Draws waveforms and strips as whole images, which costs the same however many lines they stand for."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from app.workspace.timeline.geometry import NAMES_WIDTH, Geometry
from core.media.waveform import Waveform

MIDDLE_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute
_NARROWEST_ELIDED = 44
"""In fewer pixels than this, an ellipsis would take the place of most of the letters."""


class Canvas:
    """A column is one device pixel of the timeline's width, not counting the speakers' names."""

    def __init__(self, painter: QPainter, geometry: Geometry) -> None:
        self.painter, self.geometry = painter, geometry
        self.scale = painter.device().devicePixelRatioF()
        self.columns = max(1, round((geometry.width - NAMES_WIDTH) * self.scale))

    def band(self, top: float, height: float) -> QRectF:
        return QRectF(NAMES_WIDTH, top, self.geometry.width - NAMES_WIDTH, height)

    def covered(self, spans_ms: NDArray[np.float64] | Iterable[Sequence[int]]) -> NDArray[np.bool_]:
        """For each column, whether one of the spans meets it."""
        if not isinstance(spans_ms, np.ndarray):
            spans_ms = np.fromiter(chain.from_iterable(spans_ms), float).reshape(-1, 2)
        edges = (spans_ms - self.geometry.start_ms) * (self.scale / self.geometry.ms_per_pixel) + np.array([0, 1])
        opened, closed = (
            np.bincount(edge, minlength=self.columns + 1) for edge in np.clip(edges, 0, self.columns).astype(int).T
        )
        return np.cumsum(opened - closed)[:-1] > 0

    def strip(self, area: QRectF, covered: NDArray[np.bool_], colour: QColor) -> None:
        if covered.any():
            self._draw(area, covered[None] * np.uint32(colour.rgba()))

    def wave(self, area: QRectF, peaks: NDArray[np.floating], colours: NDArray[np.uint32]) -> None:
        """A peak of 1 fills the area's height, and a negative one leaves its column empty."""
        height = max(1, round(area.height() * self.scale))
        distances = np.abs(np.arange(height, dtype=np.float32) - (height - 1) // 2)[:, None]
        self._draw(area, (distances <= peaks * (height / 2)) * colours)

    def _draw(self, area: QRectF, pixels: NDArray[np.uint32]) -> None:
        height, width = pixels.shape
        self.painter.drawImage(area, QImage(pixels.data, width, height, QImage.Format.Format_ARGB32))


def full_height_level(waveform: Waveform) -> float:
    """The level that is drawn at full height. It has a floor, so that noise isn't enlarged to look like speech."""
    return max(0.05, float(waveform.peaks(0, 2**31, 1)[0]))


def fitted(metrics: QFontMetrics, text: str, width: float) -> str:
    """As much of the text as fits on one line of this width."""
    text = " ".join(text[: int(width) // 2 + 8].split())
    if width >= _NARROWEST_ELIDED:
        return metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(width))
    room = int(width) + metrics.horizontalAdvance("…")
    return metrics.elidedText(f"{text}…", Qt.TextElideMode.ElideRight, room).removesuffix("…")


def faded(colour: QColor, alpha: float) -> QColor:
    copy = QColor(colour)
    copy.setAlphaF(alpha)
    return copy


def blended(base: QColor, tint: QColor, share: float) -> QColor:
    channels = zip((base.red(), base.green(), base.blue()), (tint.red(), tint.green(), tint.blue()), strict=True)
    red, green, blue = (round(first + (second - first) * share) for first, second in channels)
    return QColor(red, green, blue)
