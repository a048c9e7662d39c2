"""How the library's cards and headings are drawn, and where their controls lie."""

from typing import Literal

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from app.formatting import languages_text, length_text, one_line
from app.icons import icon
from app.item_models import Index
from app.library.cards import CardModel, Row
from app.library.groups import Group
from app.library.states import Chip
from app.theme import theme
from core.messages import tr
from core.store.projects import ProjectCard

Control = Literal["tick", "more", "edit"]

_LEAST_WIDTH = 244
_GAP = 8
_PADDING = 10
_RADIUS = 10
_HEADING_HEIGHT = 46
_CHIP_GAP = 4
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ELIDE = Qt.TextElideMode.ElideRight


class CardDelegate(QStyledItemDelegate):
    def __init__(self, view: QWidget, cards: CardModel) -> None:
        super().__init__(view)
        self._view, self._cards = view, cards
        self._card_size = self._heading_size = QSize()

    def fit(self, room: int) -> None:
        """Size the cards to fill rows of this width. A heading takes a whole row."""
        columns = max(1, room // _LEAST_WIDTH)
        width = room // columns
        text_height = 3 * (self._view.fontMetrics().height() + 2 + _CHIP_GAP) + 2 * _PADDING - _CHIP_GAP
        self._card_size = QSize(width, (width - 2 * _GAP) * 9 // 16 + text_height + 2 * _GAP)
        self._heading_size = QSize(width * columns, _HEADING_HEIGHT)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._heading_size if isinstance(self._cards.rows[index.row()], Group) else self._card_size

    def controls(self, row: Row, cell: QRect) -> dict[Control, QRect]:
        metrics = self._view.fontMetrics()
        if not isinstance(row, Group):
            top = cell.top() + _GAP + (cell.width() - 2 * _GAP) * 9 // 16 + _PADDING + metrics.height() // 2
            tick = QRect(cell.left() + _GAP, cell.top() + _GAP, 36, 36)
            return {"tick": tick, "more": QRect(cell.right() - _GAP - 34, top - 15, 30, 30)}
        top = cell.center().y() - 14
        found: dict[Control, QRect] = {"tick": QRect(cell.left() + _GAP + 3, top, 30, 30)} if row.cards else {}
        if row.series:
            width = metrics.horizontalAdvance(tr("Cast and glossary…")) + 28
            found["more"] = QRect(cell.right() - _GAP - 34, top, 30, 30)
            found["edit"] = QRect(found["more"].left() - width - 6, top, width, 30)
        return found

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._cards.rows[index.row()]
        controls = self.controls(row, option.rect)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if isinstance(row, Group):
            self._paint_heading(painter, row, option, controls)
        else:
            self._paint_card(painter, row, option, controls["more"])
        is_pointed_at = option.state & QStyle.StateFlag.State_MouseOver
        if "tick" in controls and (is_pointed_at or self._cards.selected_ids or isinstance(row, Group)):
            _tick(painter, controls["tick"], self._cards.check_state(row))
        if "more" in controls:
            icon("more", "muted").paint(painter, controls["more"].adjusted(6, 6, -6, -6))
        painter.restore()

    def _paint_heading(
        self, painter: QPainter, group: Group, option: QStyleOptionViewItem, controls: dict[Control, QRect]
    ) -> None:
        body = option.rect.adjusted(_GAP, 4, -_GAP, -2)
        if option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillPath(_rounded(body, 8), theme.colour("hover"))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.strokePath(_rounded(body, 8), QPen(theme.colour("accent"), 1))
        line = body.adjusted(40, 0, -8, 0)
        if edit := controls.get("edit"):
            _pill(painter, edit, tr("Cast and glossary…"), theme.colour("text"), theme.colour("control"))
            painter.strokePath(_rounded(edit, 5), QPen(theme.colour("outline"), 1))
            line.setRight(edit.left() - 12)
        line.setLeft(_draw_name(painter, line.adjusted(0, 0, -160, 0), group.title, option.font, 1.15) + 6)
        chevron = "chevron-right" if group.id in self._cards.folded_ids else "chevron-down"
        place = QRect(line.left(), line.center().y() - 7, 16, 16)
        if group.cards:
            icon(chevron, "muted").paint(painter, place)
        else:
            icon("series", "muted").paint(painter, place.translated(body.left() + 10 - place.left(), 0))
        line.setLeft(line.left() + 26)
        painter.setPen(theme.colour("muted"))
        painter.drawText(line, _LEFT, option.fontMetrics.elidedText(group.facts, _ELIDE, line.width()))

    def _paint_card(self, painter: QPainter, card: ProjectCard, option: QStyleOptionViewItem, more: QRect) -> None:
        body = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        screen = QRect(body.topLeft(), QSize(body.width(), body.width() * 9 // 16))
        outline, metrics = _rounded(body, _RADIUS), option.fontMetrics
        painter.fillPath(outline, theme.colour("surface"))
        self._paint_picture(painter, card, screen, outline)
        line = QRect(
            body.left() + _PADDING, screen.bottom() + _PADDING, body.width() - 2 * _PADDING, metrics.height() + 2
        )
        title = QRect(line.topLeft(), QPoint(more.left(), line.bottom()))
        _draw_name(painter, title, card.settings.name, option.font)
        line.translate(0, line.height() + _CHIP_GAP)
        chips, lines = self._cards.chips(card), [line, line.translated(0, line.height() + _CHIP_GAP)]
        if len(chips) < 2:  # Several chips name their languages themselves, and need both lines.
            languages = languages_text(card.settings, card.languages)
            if metrics.horizontalAdvance(languages) > line.width():
                languages = languages_text(card.settings, card.languages, as_tags=True)
            painter.setPen(theme.colour("muted"))
            painter.drawText(lines.pop(0), _LEFT, metrics.elidedText(languages, _ELIDE, line.width()))
        _draw_chips(painter, chips, lines)
        is_selected = card.id in self._cards.selected_ids
        is_current = bool(option.state & QStyle.StateFlag.State_HasFocus)
        is_hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        colour = theme.colour("accent" if is_current or is_hovered or is_selected else "border")
        painter.strokePath(outline, QPen(colour, 2 if is_current or is_selected else 1))
        if is_current and self._cards.selected_ids:
            painter.strokePath(_rounded(body.adjusted(-4, -4, 4, 4), _RADIUS + 4), QPen(colour, 1))

    def _paint_picture(self, painter: QPainter, card: ProjectCard, screen: QRect, outline: QPainterPath) -> None:
        def within(rect: QRectF) -> QPainterPath:
            """A path to fill instead of clipping to the card, because clipping leaves its corners jagged."""
            shape = QPainterPath()
            shape.addRect(rect)
            return shape.intersected(outline)

        picture = self._cards.picture(card)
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
        status = self._cards.status(card)
        if status.text:
            words = painter.fontMetrics().elidedText(status.text, _ELIDE, badge.left() - screen.left() - 28)
            pill = QRect(0, 0, painter.fontMetrics().horizontalAdvance(words) + 16, badge.height())
            pill.moveBottomLeft(screen.bottomLeft() + QPoint(8, -10))
            tint = "surface" if status.colour == "muted" else f"{status.colour}_soft"
            _pill(painter, pill, words, theme.colour(status.colour), theme.colour(tint))
        if (progress := status.progress) is not None:
            bar = QRect(screen.left(), screen.bottom() - 3, screen.width(), 4)
            painter.fillRect(bar, theme.colour("border"))
            painter.fillRect(bar.adjusted(0, 0, -round(bar.width() * (1 - progress)), 0), theme.colour("accent_fill"))


def _draw_name(painter: QPainter, line: QRect, name: str, font: QFont, scale: float = 1) -> int:
    """Returns where the text ends."""
    bold = QFont(font)
    bold.setWeight(QFont.Weight.DemiBold)
    bold.setPointSizeF(font.pointSizeF() * scale)
    text = QFontMetrics(bold).elidedText(one_line(name), _ELIDE, line.width())
    painter.setFont(bold)
    painter.setPen(theme.colour("text"))
    painter.drawText(line, _LEFT, text)
    painter.setFont(font)
    return line.left() + QFontMetrics(bold).horizontalAdvance(text)


def _draw_chips(painter: QPainter, chips: list[Chip], lines: list[QRect]) -> None:
    """Fill the lines in turn. Chips that find no room are counted in a last one, and the tooltip has them all."""
    font, left = painter.font(), list(chips)
    font.setPointSizeF(font.pointSizeF() * 0.9)
    painter.setFont(font)
    metrics = painter.fontMetrics()

    def draw(chip: Chip, free: QRect, room: int) -> None:
        text = metrics.elidedText(chip.text, Qt.TextElideMode.ElideLeft, room - 12)
        place = QRect(free.topLeft(), QSize(metrics.horizontalAdvance(text) + 12, free.height()))
        tint = "hover" if chip.colour in ("muted", "text") else f"{chip.colour}_soft"
        _pill(painter, place, text, theme.colour(chip.colour), theme.colour(tint))
        free.setLeft(place.right() + 1 + _CHIP_GAP)

    for line in lines:
        free = QRect(line)
        while left:
            room = free.width() - (metrics.horizontalAdvance("+0") + 16 if line is lines[-1] and left[1:] else 0)
            if free != line and metrics.horizontalAdvance(left[0].text) + 12 > room:
                break
            draw(left.pop(0), free, room)
    if left:
        draw(Chip(f"+{len(left)}", "muted"), free, free.width() + _CHIP_GAP)


def _tick(painter: QPainter, control: QRect, state: Qt.CheckState) -> None:
    box, is_empty = QRect(0, 0, 18, 18), state == Qt.CheckState.Unchecked
    box.moveCenter(control.center())
    painter.fillPath(_rounded(box, 4), theme.colour("surface" if is_empty else "accent_fill"))
    painter.strokePath(_rounded(box, 4), QPen(theme.colour("muted" if is_empty else "on_accent"), 1))
    if state == Qt.CheckState.Checked:
        icon("ticked").paint(painter, box.adjusted(1, 1, -1, -1))
    elif not is_empty:
        painter.fillRect(box.adjusted(5, 8, -5, -8), theme.colour("on_accent"))


def _rounded(rect: QRect, radius: int) -> QPainterPath:
    shape = QPainterPath()
    shape.addRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
    return shape


def _pill(painter: QPainter, rect: QRect, text: str, colour: QColor, fill: QColor) -> None:
    painter.fillPath(_rounded(rect, 5), fill)
    painter.setPen(colour)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
