"""The list of voices. Only the rows in sight are painted, so thousands cost no more than ten."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.dialogs.voices.player import VoicePlayer
from app.dialogs.voices.rows import VoiceRows, size_and_state, traits_text, use_text
from app.formatting import one_line
from app.icons import icon
from app.item_models import Index
from app.theme import theme
from app.widgets import named
from core.commands.voices import VoiceChoice
from core.messages import tr

_GAP, _DISC = 10, 30
_USE_TONES = {"cleared": "success", "restricted": "danger", "unknown": "warning"}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class VoiceList(QListView):
    play_wanted = Signal()
    """The current voice's button was clicked, or Space was pressed."""
    choose_wanted = Signal()
    typed = Signal(str)

    def __init__(self, rows: VoiceRows, player: VoicePlayer) -> None:
        super().__init__(uniformItemSizes=True)
        self.setMouseTracking(True)
        named(self, tr("Voices"), "rows")
        self.setAccessibleDescription(tr("Space plays the voice, and Enter chooses it."))
        self.rows, self.empty_text = rows, ""
        self.setModel(rows)
        self.setItemDelegate(_RowPainter(self, rows, player))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        player.changed.connect(self._repaint)

    @property
    def voice(self) -> VoiceChoice | None:
        index = self.currentIndex()
        return self.rows.shown[index.row()] if index.isValid() else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            if not event.isAutoRepeat():
                self.play_wanted.emit()
        elif event.text().isalnum():
            self.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self._is_on_a_button(event):
            self.play_wanted.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        is_on_a_row = event.button() == Qt.MouseButton.LeftButton and self.indexAt(event.position().toPoint()).isValid()
        if is_on_a_row and not self._is_on_a_button(event):
            self.choose_wanted.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.shown:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.empty_text)

    def _is_on_a_button(self, event: QMouseEvent) -> bool:
        point = event.position().toPoint()
        is_left = event.button() == Qt.MouseButton.LeftButton
        return is_left and self.indexAt(point).isValid() and point.x() < _DISC + 3 * _GAP // 2

    def _repaint(self) -> None:
        self.viewport().update()


class _RowPainter(QStyledItemDelegate):
    def __init__(self, view: QListView, rows: VoiceRows, player: VoicePlayer) -> None:
        super().__init__(view)
        self._view, self._rows, self._player = view, rows, player

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, 2 * self._view.fontMetrics().height() + 18)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        voice, area, metrics = self._rows.shown[index.row()], option.rect, self._view.fontMetrics()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_selected := bool(option.state & QStyle.StateFlag.State_Selected):
            _fill(painter, area, "accent_soft", 6)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            _fill(painter, area, "alternate", 6)
        self._paint_button(painter, QRect(area.left() + _GAP, area.center().y() - _DISC // 2 + 1, _DISC, _DISC), voice)

        def cell(left: int, width: int, line: int) -> QRect:
            return QRect(left, area.top() + 7 + line * (metrics.height() + 3), width - _GAP, metrics.height() + 1)

        size_width, use_width = 18 * metrics.averageCharWidth(), area.width() // 4
        name_left, size_left = area.left() + _DISC + 2 * _GAP, area.right() - size_width
        use_left = size_left - use_width
        state, size = size_and_state(voice)
        use_tone = "text" if voice.at_provider else _USE_TONES[voice.terms.commercial]
        _write(painter, cell(name_left, use_left - name_left, 1), traits_text(voice), "muted")
        _write(painter, cell(use_left, use_width, 0), use_text(voice), use_tone)
        _write(painter, cell(use_left, use_width, 1), voice.terms.licence, "muted")
        _write(painter, cell(size_left, size_width, 0), state, "text" if voice.is_installed else "muted")
        _write(painter, cell(size_left, size_width, 1), size, "muted")
        self._paint_name(painter, cell(name_left, use_left - name_left, 0), voice, is_selected)
        painter.restore()

    def _paint_button(self, painter: QPainter, disc: QRect, voice: VoiceChoice) -> None:
        state = self._player.state if self._player.voice == voice.id else "idle"
        resting = "download" if voice.download_bytes and not voice.has_sample else "play"
        _fill(painter, disc, "hover" if state == "idle" else "accent_fill", _DISC // 2)
        name = resting if state == "idle" else "pause" if state == "playing" else "clock"
        icon(name, "text" if state == "idle" else "on_accent").paint(painter, disc.adjusted(7, 7, -7, -7))

    def _paint_name(self, painter: QPainter, room: QRect, voice: VoiceChoice, is_selected: bool) -> None:
        plain, strong = painter.font(), QFont(painter.font())
        strong.setWeight(QFont.Weight.DemiBold)
        marks = self._rows.marks(voice)
        name_width = min(QFontMetrics(strong).horizontalAdvance(voice.name) + 2, room.width() // (2 if marks else 1))
        painter.setFont(strong)
        _write(painter, QRect(room.left(), room.top(), name_width, room.height()), voice.name, "text")
        painter.setFont(plain)
        left = room.left() + name_width + 8
        for text, tone in marks:
            width = min(painter.fontMetrics().horizontalAdvance(text) + 16, room.right() - left)
            if width > 40:
                _fill(
                    painter,
                    pill := QRect(left, room.top(), width, room.height()),
                    "surface" if is_selected else f"{tone}_soft",
                    8,
                )
                _write(painter, pill.adjusted(7, 0, -7, 0), text, tone)
            left += width + 4


def _fill(painter: QPainter, area: QRect, colour: str, radius: int) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(colour))
    painter.drawRoundedRect(QRectF(area), radius, radius)


def _write(painter: QPainter, area: QRect, text: str, colour: str) -> None:
    painter.setPen(theme.colour(colour))
    elided = painter.fontMetrics().elidedText(one_line(text), Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, _LEFT, elided)
