"""Draws the table's rows, and says how tall each needs to be."""

import math
from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QTextCharFormat, QTextLayout

from app.icons import icon
from app.text_direction import text_option
from app.theme import theme
from app.workspace.badges import Badge, soft_colour, speaker_colour, speed_badge, state_badge
from app.workspace.document import Document
from app.workspace.table.model import Column, LinesModel
from core.messages import tr
from core.model.pace import budget_chars
from core.model.segment import Segment

PAD_X, PAD_Y = 7, 6
_MOST_TEXT_LINES = 7
_MOST_CHARACTERS = 1200
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute


@lru_cache(512)
def _laid_out(text: str, width: int, font: str) -> tuple[QTextLayout, int]:
    """Return the text's layout and its height. Text beyond the first few lines shows only in the editor."""
    described = QFont()
    described.fromString(font)
    layout = QTextLayout(text[:_MOST_CHARACTERS].replace("\n", "\u2028"), described)
    layout.setCacheEnabled(True)
    layout.setTextOption(text_option(text))
    layout.beginLayout()
    height = 0
    while layout.lineCount() < _MOST_TEXT_LINES and (line := layout.createLine()).isValid():
        line.setLineWidth(max(1, width - 2 * PAD_X))
        line.setPosition(QPointF(0, height))
        height += math.ceil(line.height())
    layout.endLayout()
    return layout, height


class Cells:
    def __init__(self, document: Document, model: LinesModel) -> None:
        self.playing_id = 0
        """The line under the playhead."""
        self.typing: tuple[int, int] | None = None
        """The line whose translation is being typed, and its length so far."""
        self._document, self._model = document, model

    def text_height(self, text: str, width: int, font: QFont) -> int:
        return _laid_out(text, width, font.toString())[1] + 2 * PAD_Y + 1

    def draw_row(self, painter: QPainter, position: int, cells: list[QRect]) -> None:
        document, model, row = self._document, self._model, self._model.segment(position)
        whole = cells[0].united(cells[-1])
        highlighted = row is not None and row.id in document.highlighted
        selected = row is not None and row.id in document.selection
        if selected or highlighted:
            painter.fillRect(whole, theme.colour("accent_soft" if selected else "success_soft"))
        painter.fillRect(whole.left(), whole.bottom(), whole.width(), 1, theme.colour("border"))
        if row and row.id == self.playing_id:
            painter.fillRect(whole.left(), whole.top(), 3, whole.height() - 1, theme.colour("accent"))
        height = painter.fontMetrics().height()
        first = [QRect(cell.x() + PAD_X, cell.y() + PAD_Y, cell.width() - 2 * PAD_X, height) for cell in cells]
        painter.setPen(theme.colour("muted"))
        painter.drawText(first[Column.NUMBER].adjusted(2, 0, PAD_X, 0), _LEFT, model.text(position, Column.NUMBER))
        for number, time in enumerate(model.text(position, Column.TIMES).split()):
            painter.drawText(first[Column.TIMES].translated(0, number * height), _LEFT, time)
        for column in (Column.SOURCE, Column.TRANSLATION):
            settled = row and (column == Column.SOURCE or row.id not in document.pending_translations)
            painter.setPen(theme.colour("text" if settled else "muted"))
            doubts = row.doubts if row and column == Column.SOURCE else ()
            self._draw_text(painter, model.text(position, column), cells[column], doubts)
        if row is None:
            self._draw_badge(painter, Badge(model.text(position, Column.VOICE), "muted"), first[Column.VOICE])
            return
        self._draw_speaker(painter, row, first[Column.SPEAKER])
        self._draw_badge(painter, state_badge(document, row), first[Column.VOICE])
        second = first[Column.VOICE].translated(0, height + 1)
        if self.typing and self.typing[0] == row.id and document.settings.target_language:
            length, room = self.typing[1], budget_chars(document.project, row, row.available_ms)
            painter.setPen(theme.colour("warning" if length > room else "muted"))
            _draw_elided(painter, second.adjusted(6, 0, PAD_X, 0), tr("{count} of {room}", count=length, room=room))
        elif speed := speed_badge(document, row):
            painter.setPen(theme.colour(speed.tone))
            painter.drawText(second.adjusted(6, 0, 0, 0), _LEFT, speed.text)
        if row.spoken_text:
            icon("sound", "muted").paint(painter, second.right() - height, second.top(), height, height)
        if highlighted:
            icon("assistant", "success").paint(painter, first[0].left(), second.top(), height, height)
        elif row.approved:
            icon("check", "success").paint(painter, first[0].left(), second.top(), height, height)

    def _draw_text(self, painter: QPainter, text: str, cell: QRect, doubts: Iterable[tuple[int, int]]) -> None:
        layout = _laid_out(text, cell.width(), painter.font().toString())[0]
        pattern, doubted, found = self._model.search.pattern, QTextCharFormat(), QTextCharFormat()
        doubted.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        doubted.setUnderlineColor(theme.colour("warning"))
        marks = [_mark(text, start, end, doubted) for start, end in doubts]
        if pattern:
            found.setBackground(theme.colour("warning_soft"))
            found.setForeground(theme.colour("warning"))
            found.setFontUnderline(True)
            marks += [_mark(text, *match.span(), found) for match in pattern.finditer(text[:_MOST_CHARACTERS])]
        layout.draw(painter, QPointF(cell.x() + PAD_X, cell.y() + PAD_Y), marks)

    def _draw_speaker(self, painter: QPainter, row: Segment, line: QRect) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(speaker_colour(row.speaker_id))
        painter.drawEllipse(QRectF(line.left(), line.center().y() - 3, 8, 8))
        painter.setPen(theme.colour("text"))
        _draw_elided(painter, line.adjusted(13, 0, PAD_X, 0), self._document.shown.speakers[row.speaker_id].name)

    def _draw_badge(self, painter: QPainter, badge: Badge, line: QRect) -> None:
        if badge.text and badge.tone != "success":
            width = min(painter.fontMetrics().horizontalAdvance(badge.text) + 12, line.width() + PAD_X - 2)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(soft_colour(badge.tone))
            painter.drawRoundedRect(QRectF(line.left(), line.top() - 1, width, line.height() + 2), 4, 4)
        painter.setPen(theme.colour(badge.tone))
        _draw_elided(painter, line.adjusted(6, 0, 0, 0), badge.text)


def _draw_elided(painter: QPainter, line: QRect, text: str) -> None:
    elided = painter.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, line.width())
    painter.drawText(line, _LEFT, elided)


def _mark(text: str, start: int, end: int, look: QTextCharFormat) -> QTextLayout.FormatRange:
    mark = QTextLayout.FormatRange()
    mark.start, mark.length, mark.format = _units(text[:start]), _units(text[start:end]), look
    return mark


def _units(text: str) -> int:
    """The text's length in UTF-16 code units, which is how Qt counts positions."""
    return len(text.encode("utf-16-le", "replace")) // 2
