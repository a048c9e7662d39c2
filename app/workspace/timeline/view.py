"""The timeline's scrolling, zooming and dragging."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from app.theme import theme
from app.timecode import format_time
from app.widgets import plain_tip
from app.workspace.badges import state_badge
from app.workspace.document import Document
from app.workspace.preview.player import Player
from app.workspace.timeline.dragging import EditModes
from app.workspace.timeline.geometry import NAMES_WIDTH, Geometry
from app.workspace.timeline.gestures import Gesture, gesture_for, grip_at
from app.workspace.timeline.overview import Overview
from app.workspace.timeline.painting import TimelinePainter
from app.workspace.timeline.scroll_bar import ProgressScrollBar
from app.workspace.timeline.waveforms import Waveforms
from app.workspace.toolbar import hide_idle_handle
from core.messages import tr

_CLOSEST_MS_PER_PIXEL = 1.0
_FIRST_VIEW_MS = 24_000


class Timeline(QAbstractScrollArea):
    edit_requested = Signal()
    line_step_requested = Signal(int)
    menu_requested = Signal(QPoint)

    def __init__(self, document: Document, player: Player, modes: EditModes) -> None:
        super().__init__()
        self._modes = modes
        self.waveforms = Waveforms(document, player)
        self._document, self._player = document, player
        self._overview = Overview(document)
        self._zoom: float | None = None
        """The zoom in milliseconds per pixel, or None until the person zooms."""
        self._picture: QPixmap | None = None
        self._playhead_ms = 0
        self._gesture: Gesture | None = None
        self._pointer = (QPointF(), Qt.KeyboardModifier.NoModifier)
        self._edge_scroll = QTimer(self, interval=30)
        self._edge_scroll.timeout.connect(self._scroll_towards_pointer)
        self.setAccessibleName(tr("Timeline"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBar(ProgressScrollBar(document))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        hide_idle_handle(self.horizontalScrollBar())
        hide_idle_handle(self.verticalScrollBar())
        self.setStyleSheet("QAbstractScrollArea::corner { background: palette(base); border: none; }")
        self.setMinimumHeight(116)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        for signal in (document.lines_restyled, document.selection_changed, self.waveforms.changed, theme.changed):
            signal.connect(self._redraw)
        document.language_changed.connect(self.cancel_drag)
        document.changed.connect(self._lay_out)
        document.states_changed.connect(self._lay_out)
        document.reveal_requested.connect(self._reveal_line)
        player.moved.connect(self._move_playhead)

    @property
    def view_geometry(self) -> Geometry:
        size, scale = self.viewport().size(), self._ms_per_pixel()
        # Scrolling moves by whole pixels, because fractions would make the waveform shimmer.
        start_ms = self.horizontalScrollBar().value() // scale * scale
        lanes = tuple(self._document.shown.speakers)
        return Geometry(size.width(), size.height(), start_ms, scale, lanes, self.verticalScrollBar().value())

    @property
    def is_dragging(self) -> bool:
        return self._gesture is not None

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Zoom around `x`, or else around the playhead if it is in view."""
        geometry = self.view_geometry
        if x is None:
            x = geometry.x_of(self._player.position_ms)
            x = x if NAMES_WIDTH <= x <= geometry.width else (NAMES_WIDTH + geometry.width) / 2
        self._zoom = geometry.ms_per_pixel / factor
        self._lay_out()
        self.horizontalScrollBar().setValue(round(geometry.time_at(x) - (x - NAMES_WIDTH - 0.5) * self._ms_per_pixel()))

    def zoom_to_fit(self) -> None:
        self._zoom = float("inf")
        self._lay_out()

    def cancel_drag(self) -> None:
        if gesture := self._end_gesture():
            gesture.cancel()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        geometry, scale = self.view_geometry, self.devicePixelRatioF()
        if self._picture is None or self._picture.devicePixelRatio() != scale:
            self._picture = QPixmap(self.viewport().size() * scale)
            self._picture.setDevicePixelRatio(scale)
            with QPainter(self._picture) as painter:
                painter.setFont(self.font())
                waveforms, drawing = self.waveforms, TimelinePainter(painter, self._document, geometry, self._overview)
                waveforms.read_recordings(drawing.draw(waveforms.original, waveforms.note, waveforms.recordings))
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self.hasFocus():
                painter.fillRect(0, 0, geometry.width, 1, theme.colour("accent"))
            if self._gesture and self._gesture.snapped_ms is not None:
                painter.fillRect(
                    round(geometry.x_of(self._gesture.snapped_ms)), 0, 1, geometry.height, theme.colour("warning")
                )
            if NAMES_WIDTH <= (x := round(geometry.x_of(self._playhead_ms))) <= geometry.width:
                painter.fillRect(x - 1, 0, 2, geometry.height, theme.colour("text"))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour("text"))
                painter.drawPolygon(QPolygonF([QPointF(x - 6, 0), QPointF(x + 6, 0), QPointF(x, 8)]))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), event.position().x())
            return True
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), self._tip(QPointF(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, geometry = event.angleDelta(), self.view_geometry
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.25 ** (turn.y() / 120), max(NAMES_WIDTH, event.position().x()))
        elif event.position().x() < NAMES_WIDTH:
            super().wheelEvent(event)
        else:
            self._scroll_by(-(turn.x() + turn.y()) * geometry.ms_per_pixel * 0.8)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and event.position().x() >= NAMES_WIDTH:
            self.cancel_drag()
            self._gesture = gesture_for(self._document, self._player, self._modes, self.view_geometry, event)
            self._gesture.press()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            self._pointer = (event.position(), event.modifiers())
            self._gesture.drag(self.view_geometry, *self._pointer)
            self._edge_scroll.start() if self._overshoot() else self._edge_scroll.stop()
        else:
            grip = grip_at(self._document, self.view_geometry, event.position())
            trims = grip and grip.edge
            self.viewport().setCursor(Qt.CursorShape.SizeHorCursor if trims else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (gesture := self._end_gesture()):
            gesture.drop()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and grip_at(
            self._document, self.view_geometry, event.position()
        ):
            self.edit_requested.emit()
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        grip = grip_at(self._document, self.view_geometry, QPointF(event.pos()))
        if grip and grip.row.id not in self._document.selection:
            self._document.select([grip.row.id], reveal=True)
        self.menu_requested.emit(event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.cancel_drag()
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        player, document = self._player, self._document
        far = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        match event.key():
            case Qt.Key.Key_Escape:
                self.cancel_drag() if self._gesture else document.select([])
            case Qt.Key.Key_Left | Qt.Key.Key_Right:
                direction = 1 if event.key() == Qt.Key.Key_Right else -1
                player.seek(player.position_ms + 1000 * direction) if far else player.step(direction)
            case Qt.Key.Key_Up | Qt.Key.Key_Down:
                self.line_step_requested.emit(1 if event.key() == Qt.Key.Key_Down else -1)
            case Qt.Key.Key_Home | Qt.Key.Key_End:
                player.seek(player.duration_ms if event.key() == Qt.Key.Key_End else 0)
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self.edit_requested.emit()
            case _:
                super().keyPressEvent(event)

    def _room(self) -> int:
        return max(1, self.viewport().width() - NAMES_WIDTH)

    def _whole_ms(self) -> int:
        return round(self._player.duration_ms * 1.01)

    def _ms_per_pixel(self) -> float:
        chosen = self._zoom or _FIRST_VIEW_MS / self._room()
        return max(_CLOSEST_MS_PER_PIXEL, min(chosen, self._whole_ms() / self._room()))

    def _lay_out(self) -> None:
        view_ms = round(self._room() * self._ms_per_pixel())
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        across.setRange(0, max(0, self._whole_ms() - view_ms))
        across.setPageStep(view_ms)
        across.setSingleStep(view_ms // 20)
        down.setRange(0, self.view_geometry.hidden_height)
        down.setPageStep(self.viewport().height())
        down.setSingleStep(10)
        self._redraw()

    def _redraw(self) -> None:
        self._picture = None
        self.viewport().update()

    def _scroll_by(self, delta_ms: float) -> None:
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + round(delta_ms))

    def _move_playhead(self, time_ms: int) -> None:
        geometry, before_ms = self.view_geometry, self._playhead_ms
        self._playhead_ms = time_ms
        was_in_view = geometry.start_ms <= before_ms <= geometry.end_ms
        jumped = not self._player.rate or abs(time_ms - before_ms) > 1000
        # During playback, the view doesn't follow the playhead if the person has scrolled away from it.
        if not self._gesture and (was_in_view or jumped) and not geometry.start_ms <= time_ms <= geometry.end_ms:
            lead = 0.9 if self._player.rate < 0 else 0.3 if jumped else 0.05
            self.horizontalScrollBar().setValue(round(time_ms - lead * (geometry.end_ms - geometry.start_ms)))
        for x in {
            round(geometry.x_of(one)) for one in (before_ms, time_ms) if geometry.start_ms <= one <= geometry.end_ms
        }:
            self.viewport().update(QRect(x - 8, 0, 16, geometry.height))

    def _reveal_line(self, segment_id: int) -> None:
        geometry, row = self.view_geometry, self._document.project.segments.get(segment_id)
        if row and not self._gesture:
            watched = max(row.start_ms, geometry.start_ms) <= self._playhead_ms <= min(row.end_ms, geometry.end_ms)
            if not watched and (row.start_ms < geometry.start_ms or row.end_ms > geometry.end_ms):
                spare_ms = max(0, geometry.end_ms - geometry.start_ms - row.window_ms)
                self.horizontalScrollBar().setValue(round(row.start_ms - spare_ms * 0.3))
            top = geometry.lane_top(row.speaker_id)
            shift = min(0, top - geometry.lanes_top) + max(0, top + geometry.lane_height - geometry.height)
            self.verticalScrollBar().setValue(geometry.scrolled + shift)

    def _overshoot(self) -> float:
        x = self._pointer[0].x()
        return min(0, x - NAMES_WIDTH) + max(0, x - self.viewport().width())

    def _scroll_towards_pointer(self) -> None:
        if self._gesture:
            self._scroll_by(self._overshoot() * self._ms_per_pixel() / 2)
            self._gesture.drag(self.view_geometry, *self._pointer)

    def _end_gesture(self) -> Gesture | None:
        gesture, self._gesture = self._gesture, None
        self._edge_scroll.stop()
        self.viewport().update()
        return gesture

    def _tip(self, point: QPointF) -> str:
        if not (grip := grip_at(self._document, self.view_geometry, point)):
            return ""
        row = grip.row
        number = tr("Line {number}", number=self._document.project.segments.number(row.id))
        times = f"{format_time(row.start_ms)} – {format_time(row.end_ms)}"
        heading = " · ".join(filter(None, (number, times, state_badge(self._document, row).text)))
        return plain_tip("\n".join(filter(None, (heading, row.source_text[:300], row.target_text[:300]))))
