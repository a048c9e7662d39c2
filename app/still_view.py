"""Shows one frame of a video in a dialog."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.theme import theme


class StillView(QWidget):
    """The picture is as large as fits, and keeps its shape."""

    placed = Signal(QRect)
    """Carries the part of the widget that the picture now covers."""

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self._place = QRect()
        self.setMinimumSize(160, 90)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    @property
    def picture_size(self) -> QSize:
        return self.sizeHint() if self.image.isNull() else self.image.size()

    def set_image(self, image: QImage) -> None:
        self.image = image
        self._arrange()

    def sizeHint(self) -> QSize:
        return QSize(288, 162)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("screen"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self._place, self.image)

    def _arrange(self) -> None:
        self._place = QRect(QPoint(), self.picture_size.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        self._place.moveCenter(self.rect().center())
        self.placed.emit(self._place)
        self.update()
