"""The grid of project cards."""

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.formatting import languages_text, length_text
from app.icons import icon
from app.library.cards import CardModel, Index
from app.theme import theme
from core.messages import tr
from core.store.projects import ProjectCard

_LEAST_WIDTH = 270
_GAP = 8
_PADDING = 12
_RADIUS = 10
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class CardGrid(QListView):
    opened = Signal(str)
    menu_wanted = Signal(QPoint)

    def __init__(self, cards: CardModel) -> None:
        super().__init__(uniformItemSizes=True)
        self.setAccessibleName(tr("Projects"))
        self.setMouseTracking(True)
        self.cards = cards
        self.setProperty("kind", "cards")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(32)
        self.setModel(cards)
        self.setItemDelegate(_CardDelegate(self))
        self._kept_id = ""
        cards.modelAboutToBeReset.connect(self._keep_place)
        cards.modelReset.connect(self._return_to_place)

    @property
    def current(self) -> ProjectCard | None:
        return self.cards.cards[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Room is always left for the scroll bar: if showing it resized the cards, it could flicker on and off.
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 4
        width = room // max(1, room // _LEAST_WIDTH)
        text_height = 2 * self.fontMetrics().height() + 2 * _PADDING + 8
        self.setGridSize(QSize(width, (width - 2 * _GAP) * 9 // 16 + text_height + 2 * _GAP))
        super().resizeEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and index == self.currentIndex() and self.current:
            more = _more_rect(self.visualRect(index), self.fontMetrics().height())
            if more.contains(event.position().toPoint()):
                self.menu_wanted.emit(self.viewport().mapToGlobal(more.bottomLeft()))
            else:
                self.opened.emit(self.current.id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current:
            self.opened.emit(self.current.id)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if (index := self.indexAt(event.pos()) if by_mouse else self.currentIndex()).isValid():
            self.setCurrentIndex(index)
            self.menu_wanted.emit(
                self.viewport().mapToGlobal(event.pos() if by_mouse else self.visualRect(index).center())
            )

    def _keep_place(self) -> None:
        self._kept_id = self.current.id if self.current else ""

    def _return_to_place(self) -> None:
        for number, card in enumerate(self.cards.cards):
            if card.id == self._kept_id:
                self.setCurrentIndex(self.cards.index(number))


class _CardDelegate(QStyledItemDelegate):
    def __init__(self, grid: CardGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card = self._grid.cards.cards[index.row()]
        body = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        screen = QRect(body.topLeft(), QSize(body.width(), body.width() * 9 // 16))
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(body).adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(outline, theme.colour("surface"))
        self._paint_picture(painter, card, screen, outline)
        self._paint_words(painter, card, option, screen)
        is_current = bool(option.state & QStyle.StateFlag.State_HasFocus)
        is_hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        colour = theme.colour("accent" if is_current or is_hovered else "border")
        painter.strokePath(outline, QPen(colour, 2 if is_current else 1))
        painter.restore()

    def _paint_picture(self, painter: QPainter, card: ProjectCard, screen: QRect, outline: QPainterPath) -> None:
        def within(rect: QRectF) -> QPainterPath:
            """A path to fill instead of clipping to the card, because clipping leaves its corners jagged."""
            shape = QPainterPath()
            shape.addRect(rect)
            return shape.intersected(outline)

        picture = self._grid.cards.picture(card)
        painter.fillPath(within(QRectF(screen)), theme.colour("screen" if picture else "accent_soft"))
        if picture:
            fills = picture.width() > 1.3 * picture.height()
            mode = Qt.AspectRatioMode.KeepAspectRatioByExpanding if fills else Qt.AspectRatioMode.KeepAspectRatio
            place = QRectF(QPoint(), picture.size().scaled(screen.size(), mode))
            place.moveCenter(QRectF(screen).center())
            brush, scale = QBrush(picture), place.width() / picture.width()
            brush.setTransform(brush.transform().translate(place.x(), place.y()).scale(scale, scale))
            painter.fillPath(within(place.intersected(QRectF(screen))), brush)
        else:
            place = QRectF(screen.center().x() - 22, screen.center().y() - 22, 44, 44)
            icon("video" if card.settings.source.has_picture else "sound", "accent").paint(painter, place.toRect())
        length = length_text(card.settings.source.duration_ms)
        badge = QRect(0, 0, painter.fontMetrics().horizontalAdvance(length) + 12, painter.fontMetrics().height() + 2)
        badge.moveBottomRight(screen.bottomRight() - QPoint(8, 10))
        _pill(painter, badge, length, QColor("white"), QColor(0, 0, 0, 180))
        status = self._grid.cards.status(card)
        pill = QRect(0, 0, painter.fontMetrics().horizontalAdvance(status.text) + 16, badge.height())
        pill.moveBottomLeft(screen.bottomLeft() + QPoint(8, -10))
        tint = "surface" if status.colour == "muted" else f"{status.colour}_soft"
        _pill(painter, pill, status.text, theme.colour(status.colour), theme.colour(tint))
        if (progress := status.progress) is not None:
            bar = QRect(screen.left(), screen.bottom() - 3, screen.width(), 4)
            painter.fillRect(bar, theme.colour("border"))
            painter.fillRect(bar.adjusted(0, 0, -round(bar.width() * (1 - progress)), 0), theme.colour("accent_fill"))

    def _paint_words(self, painter: QPainter, card: ProjectCard, option: QStyleOptionViewItem, screen: QRect) -> None:
        metrics = option.fontMetrics
        line = QRect(
            screen.left() + _PADDING, screen.bottom() + _PADDING, screen.width() - 2 * _PADDING, metrics.height()
        )
        more = _more_rect(option.rect, metrics.height())
        icon("more", "muted").paint(painter, more.adjusted(6, 6, -6, -6))
        second = line.translated(0, metrics.height() + 6)
        languages = languages_text(card.settings, card.languages)
        if metrics.horizontalAdvance(languages) > second.width():
            languages = languages_text(card.settings, card.languages, str.upper)  # Tags take less room than names.
        painter.setPen(theme.colour("muted"))
        painter.drawText(second, _LEFT, metrics.elidedText(languages, Qt.TextElideMode.ElideRight, second.width()))
        bold = QFont(option.font)
        bold.setWeight(QFont.Weight.DemiBold)
        line.setRight(more.left())
        painter.setFont(bold)
        painter.setPen(theme.colour("text"))
        name = " ".join(card.settings.name.split())
        painter.drawText(line, _LEFT, QFontMetrics(bold).elidedText(name, Qt.TextElideMode.ElideRight, line.width()))


def _more_rect(cell: QRect, line_height: int) -> QRect:
    top = cell.top() + _GAP + (cell.width() - 2 * _GAP) * 9 // 16 + _PADDING + line_height // 2
    return QRect(cell.right() - _GAP - 36, top - 16, 30, 30)


def _pill(painter: QPainter, rect: QRect, text: str, colour: QColor, fill: QColor) -> None:
    shape = QPainterPath()
    shape.addRoundedRect(rect, 5, 5)
    painter.fillPath(shape, fill)
    painter.setPen(colour)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
