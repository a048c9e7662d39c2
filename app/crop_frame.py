"""The frame that shows what a clip keeps of the picture. A person drags it, or moves it with the arrow keys."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QActionGroup,
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QRegion,
)
from PySide6.QtWidgets import QMenu, QWidget

from app.still_view import StillView
from app.theme import COLOURS
from core.messages import mark, tr
from core.model.crop import Aspect, Crop

SHAPES: dict[Aspect, str] = {
    "9:16": mark("Vertical (9:16)"),
    "1:1": mark("Square (1:1)"),
    "4:5": mark("Portrait (4:5)"),
}

_STEPS = {Qt.Key.Key_Left: -0.01, Qt.Key.Key_Up: -0.01, Qt.Key.Key_Right: 0.01, Qt.Key.Key_Down: 0.01}
_ENDS = {Qt.Key.Key_Home: 0.0, Qt.Key.Key_End: 1.0}
_FOCUSED = COLOURS["accent"][1]  # The picture around the frame is dark in both themes.
_SNAP = 4  # The frame jumps to the centre from this many pixels away.


class CropFrame(QWidget):
    """It lies over a picture that its parent paints, and is hidden while there is no crop."""

    moved = Signal(object)
    """The new `Crop`, or None."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, accessibleName=tr("Frame of the clip"))
        self.crop: Crop | None = None
        self._size = (16, 9)
        self._grip: float | None = None
        """While it is dragged, how far the pointer is from the frame's leading edge."""
        self.setToolTip(tr("Drag the frame, or move it with the arrow keys."))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.hide()

    def set_picture(self, place: QRect, size: tuple[int, int]) -> None:
        """`place` is where the parent shows the picture, and `size` is the picture's own, in pixels."""
        self._size = size
        self.setGeometry(place)
        self._refresh()

    def set_crop(self, crop: Crop | None) -> None:
        if crop != self.crop:
            self.crop = crop
            self._refresh()
            self.moved.emit(crop)

    def kept(self) -> QRect:
        """What the clip keeps, in the parent's coordinates."""
        return self._frame().toRect().translated(self.pos())

    def add_choices(self, menu: QMenu) -> None:
        group = QActionGroup(menu)
        for aspect in (None, *SHAPES):
            action = group.addAction(menu.addAction(tr(SHAPES[aspect]) if aspect else tr("Whole picture")))
            action.setCheckable(True)
            action.setData(aspect)
            action.triggered.connect(lambda _=False, aspect=aspect: self._choose(aspect))
        self._tick(group)
        menu.aboutToShow.connect(partial(self._tick, group))

    def event(self, event: QEvent) -> bool:
        # The window has shortcuts on the same keys, which the frame takes while it has the focus.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() in (*_STEPS, *_ENDS))
            return event.isAccepted()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.crop and key in _STEPS:
            stride = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._move_to(self.crop.position + stride * _STEPS[key])
        elif key in _ENDS:
            self._move_to(_ENDS[key])
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A press beside the frame brings its middle there."""
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
            return
        frame = self._frame()
        held = event.position() if frame.contains(event.position()) else frame.center()
        self._grip = self._along(held - frame.topLeft())
        if held != event.position():
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None and (spare := self._along(self._spare())) > 0:
            edge = self._along(event.position()) - self._grip
            self._move_to(0.5 if abs(edge - spare / 2) <= min(_SNAP, spare / 10) else edge / spare)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def paintEvent(self, event: QPaintEvent) -> None:
        frame = self._frame().toRect()
        with QPainter(self) as painter:
            paint_frame(painter, self, frame)
            inner = QRectF(frame).adjusted(2, 2, -2, -2)
            if self._slides_across():
                handles = [(QPointF(x, inner.center().y()), QPointF(0, 10)) for x in (inner.left(), inner.right())]
            else:
                handles = [(QPointF(inner.center().x(), y), QPointF(10, 0)) for y in (inner.top(), inner.bottom())]
            for middle, reach in handles if self._along(self._spare()) > 0 else ():
                painter.drawLine(middle - reach, middle + reach)

    def _choose(self, aspect: Aspect | None) -> None:
        self.set_crop(Crop(aspect, self.crop.position if self.crop else 0.5) if aspect else None)
        if aspect:
            self.setFocus()

    def _tick(self, group: QActionGroup) -> None:
        for action in group.actions():
            action.setChecked(action.data() == (self.crop and self.crop.aspect))

    def _move_to(self, position: float) -> None:
        if self.crop:
            self.set_crop(replace(self.crop, position=round(min(1.0, max(0.0, position)), 4)))

    def _refresh(self) -> None:
        self.setVisible(self.crop is not None)
        self.setCursor(Qt.CursorShape.SizeHorCursor if self._slides_across() else Qt.CursorShape.SizeVerCursor)
        if crop := self.crop:
            percent = round(100 * crop.position)
            self.setAccessibleDescription(tr("{shape}, at {percent}%", shape=tr(SHAPES[crop.aspect]), percent=percent))
        self.update()

    def _frame(self) -> QRectF:
        if not self.crop:
            return QRectF(self.rect())
        x, y, width, height = self.crop.box(*self._size)
        across, down = self.width() / self._size[0], self.height() / self._size[1]
        return QRectF(x * across, y * down, width * across, height * down)

    def _spare(self) -> QPointF:
        frame = self._frame()
        return QPointF(self.width() - frame.width(), self.height() - frame.height())

    def _slides_across(self) -> bool:
        return self._spare().x() >= self._spare().y()

    def _along(self, point: QPointF) -> float:
        return point.x() if self._slides_across() else point.y()


def paint_frame(painter: QPainter, widget: QWidget, frame: QRect) -> None:
    """Dim the widget around the frame and outline the frame. The painter is left with the pen for its handles."""
    painter.setClipRegion(QRegion(widget.rect()).subtracted(QRegion(frame)))
    painter.fillRect(widget.rect(), QColor(0, 0, 0, 150))
    painter.setClipping(False)
    colour = QColor(_FOCUSED if widget.hasFocus() else "white")
    painter.setPen(QPen(colour, 2, j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(frame.adjusted(1, 1, -1, -1))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 6, c=Qt.PenCapStyle.RoundCap))


class CropView(StillView):
    """A still with the frame over it, for a dialog."""

    moved = Signal(float)
    """The frame's new position."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = CropFrame(self)
        self.frame.moved.connect(self._tell)
        self.placed.connect(self._cover)
        self.setFocusProxy(self.frame)

    @property
    def crop(self) -> Crop | None:
        return self.frame.crop

    def set_crop(self, crop: Crop | None) -> None:
        """This sends no `moved`."""
        with QSignalBlocker(self):
            self.frame.set_crop(crop)

    def _cover(self, place: QRect) -> None:
        self.frame.set_picture(place, (self.picture_size.width(), self.picture_size.height()))

    def _tell(self, crop: Crop | None) -> None:
        if crop:
            self.moved.emit(crop.position)
