"""Icons: the line drawings in resources/icons, whose `currentColor` becomes a colour of the theme as they are drawn."""

from functools import cache, lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

import resources
from app.theme import theme


@cache
def icon(name: str, colour: str = "text") -> QIcon:
    return QIcon(_ThemedIconEngine(name, colour))


@lru_cache(512)
def _drawn(name: str, colour: str, side: int, scale: float) -> QPixmap:
    drawing = (resources.FOLDER / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    pixmap = QPixmap(round(side * scale), round(side * scale))
    pixmap.fill(Qt.GlobalColor.transparent)
    if side > 0:
        with QPainter(pixmap) as painter:
            QSvgRenderer(drawing).render(painter)
    pixmap.setDevicePixelRatio(scale)
    return pixmap


class _ThemedIconEngine(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name = name
        self._colour = colour

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        colour = theme.colour("disabled" if mode == QIcon.Mode.Disabled else self._colour)
        return _drawn(self._name, colour.name(), min(size.width(), size.height()), scale)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.scaledPixmap(size, mode, state, 1.0)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        side = min(rect.width(), rect.height())
        pixmap = self.scaledPixmap(rect.size(), mode, state, painter.device().devicePixelRatioF())
        painter.drawPixmap(rect.x() + (rect.width() - side) // 2, rect.y() + (rect.height() - side) // 2, pixmap)

    def clone(self) -> QIconEngine:
        return _ThemedIconEngine(self._name, self._colour)
