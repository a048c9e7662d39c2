"""The picture that a person records to, with the count-in over it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.theme import theme
from app.workspace.preview.frame_decoder import FrameDecoder, PreviewFrame
from core.commands.preview import OpenedSource
from core.messages import tr

_HEIGHT, _HEIGHT_WITHOUT_PICTURE = 260, 120
_DISC = 84


class Monitor(QWidget):
    def __init__(self, source: OpenedSource | None) -> None:
        super().__init__(accessibleName=tr("Preview"))
        self.frame: PreviewFrame | None = None
        self.count = 0
        self._decoder = FrameDecoder(source.path) if source and source.info.picture else None
        if self._decoder:
            self._decoder.decoded.connect(self._show)
        self.setFixedHeight(_HEIGHT if self._decoder else _HEIGHT_WITHOUT_PICTURE)

    def show_time(self, time_ms: int, count: int = 0, *, playing: bool = False) -> None:
        if self._decoder:
            height = round(_HEIGHT * self.devicePixelRatioF())
            self._decoder.show(max(0, time_ms), (2 * height, height), playing)
        if count != self.count:
            self.count = count
            self.update()

    def shut(self) -> None:
        if self._decoder:
            self._decoder.close()
            self._decoder = None

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(area, theme.colour("screen"))
            if self.frame:
                picture = QRectF(area)
                picture.setSize(
                    self.frame.image.size().toSizeF().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
                )
                picture.moveCenter(area.center())
                painter.drawImage(picture, self.frame.image)
            if self.count:
                disc, font = QRectF(0, 0, _DISC, _DISC), QFont(self.font())
                disc.moveCenter(area.center())
                font.setPixelSize(_DISC * 3 // 5)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(0, 0, 0, 175))
                painter.drawEllipse(disc)
                painter.setFont(font)
                painter.setPen(Qt.GlobalColor.white)
                painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, str(self.count))

    def _show(self, frame: PreviewFrame) -> None:
        self.frame = frame
        self.update()
