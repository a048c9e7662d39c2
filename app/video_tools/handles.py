"""What a person drags in a tool's preview: the two ends of a trim, and the box of a crop."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from app.crop_frame import paint_frame
from app.theme import theme
from core.dubbing.clips import SHORTEST_CLIP_MS
from core.media.plans import Span
from core.messages import tr
from core.model.crop import Box

_RADIUS = 8
_REACH = 10
"""How near to a side of the box, in pixels on the screen, a press takes hold of that side."""


class SpanSlider(QWidget):
    """The whole video as a track, with a handle at each end of the part to keep."""

    dragged = Signal(object)
    """Carries the new `Span`."""

    def __init__(self) -> None:
        super().__init__(accessibleName=tr("The part to keep"))
        self._span, self._duration_ms = Span(0, 1), 1
        self._holds_start = False
        self.setFixedHeight(2 * _RADIUS + 8)
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def show_span(self, span: Span, duration_ms: int) -> None:
        self._span, self._duration_ms = span, max(1, duration_ms)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._holds_start = event.position().x() < self._x((self._span.start_ms + self._span.end_ms) / 2)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        fraction = (event.position().x() - self._x(0)) / (self._x(self._duration_ms) - self._x(0))
        time_ms, start_ms, end_ms = (
            10 * round(fraction * self._duration_ms / 10),
            self._span.start_ms,
            self._span.end_ms,
        )
        if self._holds_start:
            self.dragged.emit(Span(max(0, min(time_ms, end_ms - SHORTEST_CLIP_MS)), end_ms))
        else:
            self.dragged.emit(Span(start_ms, min(self._duration_ms, max(time_ms, start_ms + SHORTEST_CLIP_MS))))

    def paintEvent(self, event: QPaintEvent) -> None:
        times = (0, self._span.start_ms, self._span.end_ms, self._duration_ms)
        first, start, end, last = (QPointF(self._x(time_ms), self.height() / 2) for time_ms in times)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, left, right in (("outline", first, last), ("accent_fill", start, end)):
                painter.setPen(QPen(theme.colour(colour), 6, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(left, right)
            painter.setPen(QPen(theme.colour("accent_fill"), 2))
            painter.setBrush(theme.colour("on_accent"))
            for handle in (start, end):
                painter.drawEllipse(handle, _RADIUS - 1, _RADIUS - 1)

    def _x(self, time_ms: float) -> float:
        return _RADIUS + (self.width() - 2 * _RADIUS) * time_ms / self._duration_ms


class BoxFrame(QWidget):
    """A frame of any shape over a picture. A drag moves it, moves its sides, or draws a new one."""

    dragged = Signal(object)
    """Carries the new `Box`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, accessibleName=tr("The part to keep"))
        self._box, self._size = Box(0, 0, 2, 2), (2, 2)
        self._pressed, self._start = QPointF(), QRectF()
        self._held: list[bool] = []
        """Which of the left, top, right and bottom sides follow the pointer."""
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_box(self, box: Box, size: tuple[int, int]) -> None:
        """`size` is the picture's own, in pixels."""
        self._box, self._size = box, size
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, frame = event.position(), self._frame()
        self._pressed, self._start = point, frame
        gaps = (
            point.x() - frame.left(),
            point.y() - frame.top(),
            frame.right() - point.x(),
            frame.bottom() - point.y(),
        )
        self._held = [abs(gap) <= _REACH for gap in gaps]
        if min(gaps) < -_REACH or (self._box[2:] == self._size and not any(self._held)):
            self._start, self._held = QRectF(point, point), [False, False, True, True]
        elif not any(self._held):
            self._held = [True] * 4

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        start, moved = self._start, event.position() - self._pressed
        across, down = moved.x(), moved.y()
        if all(self._held):  # The whole box stops at the picture's edge, and keeps its size.
            across = max(-start.left(), min(across, self.width() - start.right()))
            down = max(-start.top(), min(down, self.height() - start.bottom()))
        steps = (step * is_held for step, is_held in zip((across, down, across, down), self._held, strict=True))
        frame = start.adjusted(*steps).normalized().intersected(QRectF(self.rect()))
        scale = self._size[0] / self.width(), self._size[1] / self.height()
        width, height = (
            self._box[2:] if all(self._held) else (_even(frame.width() * scale[0]), _even(frame.height() * scale[1]))
        )
        width, height = min(width, self._size[0]), min(height, self._size[1])
        x = min(_even(frame.left() * scale[0]), self._size[0] - width)
        y = min(_even(frame.top() * scale[1]), self._size[1] - height)
        if width and height:
            self.dragged.emit(Box(x, y, width, height))

    def paintEvent(self, event: QPaintEvent) -> None:
        frame: QRect = self._frame().toRect()
        with QPainter(self) as painter:
            paint_frame(painter, self, frame)
            inner = QRectF(frame).adjusted(2, 2, -2, -2)
            painter.drawPoints([inner.topLeft(), inner.topRight(), inner.bottomLeft(), inner.bottomRight()])

    def _frame(self) -> QRectF:
        across, down = self.width() / self._size[0], self.height() / self._size[1]
        x, y, width, height = self._box
        return QRectF(x * across, y * down, width * across, height * down)


def _even(pixels: float) -> int:
    """Encoders need even sizes."""
    return 2 * round(pixels / 2)
