"""The timeline's scroll bar. While a project is being dubbed, it also shows which parts of the video are finished."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollBar

from app.theme import theme
from app.workspace.document import Document

_BAND_HEIGHT = 3


class ProgressScrollBar(QScrollBar):
    """Its values are milliseconds, and its whole length stands for the whole timeline."""

    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._document = document
        document.changed.connect(self._redraw)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not (self.maximum() and (spans := self._document.project.unfinished_spans)):
            return
        scale = self.width() / (self.maximum() + self.pageStep())
        bands = [((0, self._document.settings.source.duration_ms), "accent_fill"), *((one, "border") for one in spans)]
        with QPainter(self) as painter:
            for (start_ms, end_ms), colour in bands:
                area = QRectF(start_ms * scale, 0, (end_ms - start_ms) * scale, _BAND_HEIGHT)
                painter.fillRect(area, theme.colour(colour))

    def _redraw(self) -> None:
        self.update()
