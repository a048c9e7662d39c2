"""A scroll area that is as tall as its content, and scrolls only where there is no room for that."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QSizePolicy

from app.widgets import frame

_NO_LIMIT = 100_000


class FittedScrollArea(QScrollArea):
    def __init__(self, content: QLayout, tallest: int = _NO_LIMIT) -> None:
        super().__init__(widgetResizable=True)
        self._content, self._tallest = content, tallest
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setWidget(inner := frame("", content))
        for part in (inner, self.viewport()):
            part.setAutoFillBackground(False)

    def keep_within(self, height: int) -> None:
        """Scroll rather than grow past this height."""
        if height != self._tallest:
            self._tallest = height
            self.updateGeometry()

    def content_width(self) -> int:
        """The least width at which the content needs no horizontal scroll bar."""
        return self._content.totalMinimumSize().width()

    def content_height(self, width: int) -> int:
        if self._content.hasHeightForWidth():
            return self._content.totalHeightForWidth(max(width, self.content_width()))
        return self._content.totalSizeHint().height()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return min(self.content_height(width), self._tallest)

    def sizeHint(self) -> QSize:
        return QSize(self.content_width(), self.heightForWidth(self.width()))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A scroll area filters its content's events, but doesn't tell its own parent when the content's size changes.
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
            self._choose_scroll_bars()
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._choose_scroll_bars()
        super().resizeEvent(event)

    def _choose_scroll_bars(self) -> None:
        """Qt's own choice can stick: a bar narrows the content, whose text then wraps and needs the bar."""
        on, off = Qt.ScrollBarPolicy.ScrollBarAlwaysOn, Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self.setVerticalScrollBarPolicy(on if self.content_height(self.width()) > self.height() else off)
        self.setHorizontalScrollBarPolicy(on if self.content_width() > self.width() else off)
