"""Draws each line in view as a block in its speaker's lane, with its text, its recording and its state."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from app.theme import theme
from app.timecode import format_speed
from app.workspace.badges import Badge, draw_pill, speaker_colour, speed_badge, state_badge
from app.workspace.document import Document
from app.workspace.timeline.canvas import MIDDLE_LEFT, Canvas, blended, faded, fitted, full_height_level
from app.workspace.timeline.geometry import NAMES_WIDTH
from core.media.waveform import Waveform
from core.model.delivery import Delivery
from core.model.segment import Segment, SpeakerId
from core.model.timing import Timing, timing

_LETTER_WIDTH = 9
_SHORT_WIDTH = 28
"""A narrower block has room for no more than three letters."""
_WIDEST_TEXT_OUTSIDE = 110
_ROUNDED_WIDTH = 24
"""From this width, a block has rounded corners and shows its recording's waveform."""
_TEXT_BESIDE_A_WARNING, _TEXT_BESIDE_A_SPEED = 40, 90
"""A badge shares a block's first row only if it leaves this many pixels for the text."""
_CALM_TONES = ("muted", "success")


class BlockPainter:
    def __init__(self, canvas: Canvas, document: Document, recordings: Mapping[str, Waveform | None]) -> None:
        self.missing_recordings: list[str] = []
        """The keys of the recordings whose waveforms would be drawn, and have not been read yet."""
        self._canvas, self._document, self._recordings = canvas, document, recordings
        self._painter, self._geometry, self._metrics = canvas.painter, canvas.geometry, canvas.painter.fontMetrics()
        self._wave_top = self._metrics.height() + 8
        self._wave_height = self._geometry.lane_height - self._wave_top - 6
        self._waves: dict[SpeakerId, tuple[NDArray[np.float32], NDArray[np.uint32]]] = {}
        """Each lane's peaks and their colours, by column. One image for a lane is much quicker than one for a line."""
        self._colours = {key: speaker_colour(key) for key in self._geometry.lanes}
        self._tints: dict[tuple[SpeakerId, float], QColor] = {}

    def draw(self, rows: Sequence[Segment]) -> None:
        geometry, document = self._geometry, self._document
        overruns, next_lefts = [], self._next_lefts(rows)
        for row in rows:
            block = geometry.block(row)
            if block.bottom() < geometry.lanes_top or block.top() > geometry.height:
                continue
            left, right = round(block.left()), round(block.right())
            # Clamp the block to the viewport, because at the closest zoom a long line would be slow to draw whole.
            block.setLeft(max(left, NAMES_WIDTH - 8))
            block.setRight(min(max(right, left + 2), geometry.width + 8))
            self._draw_box(row, block)
            if row.overlap_ms:
                overlap = QRectF(right, block.top(), row.overlap_ms / geometry.ms_per_pixel, block.height())
                faint = faded(self._colours[row.speaker_id], 0.1)
                self._painter.fillRect(overlap.intersected(self._painter.window()), faint)
            speed = speed_badge(document, row)
            if speed and (delivery := document.delivery(row)):
                fit = timing(row, delivery.duration_ms)
                self._draw_recording(row, block, delivery, fit, self._ink(row, speed))
                if fit.overrun_ms:
                    x = round(geometry.x_of(row.end_ms + row.overlap_ms))
                    overruns.append(QRectF(x, block.top(), fit.overrun_ms / geometry.ms_per_pixel, block.height()))
            is_flagged = document.ids_with("outdated", "endsEarly", among=[row.id])
            badge = speed if speed and not is_flagged else state_badge(document, row)
            self._draw_label(row, block, badge, next_lefts[row.id])
        for speaker_id, (peaks, colours) in self._waves.items():
            top = geometry.lane_top(speaker_id) + self._wave_top
            self._canvas.wave(self._canvas.band(top, self._wave_height), peaks, colours)
        for area in overruns:
            self._painter.fillRect(area, QBrush(faded(theme.colour("danger"), 0.7), Qt.BrushStyle.BDiagPattern))

    def _next_lefts(self, rows: Sequence[Segment]) -> dict[int, float]:
        """For each line, where the next block in its lane begins."""
        by_line: dict[int, float] = {}
        by_lane: dict[SpeakerId, float] = {}
        for row in reversed(rows):
            by_line[row.id] = by_lane.get(row.speaker_id, self._geometry.width)
            by_lane[row.speaker_id] = self._geometry.x_of(row.start_ms)
        return by_line

    def _tint(self, row: Segment, share: float) -> QColor:
        if (key := (row.speaker_id, share)) not in self._tints:
            self._tints[key] = blended(theme.colour("surface"), self._colours[row.speaker_id], share)
        return self._tints[key]

    def _ink(self, row: Segment, speed: Badge) -> QColor:
        if speed.tone in _CALM_TONES:
            return self._colours[row.speaker_id]
        return theme.colour(speed.tone).lighter(100 if theme.is_dark else 140)

    def _draw_box(self, row: Segment, block: QRectF) -> None:
        painter, width = self._painter, block.width()
        fill, edge, thickness = self._tint(row, 0.17 if width >= _ROUNDED_WIDTH else 0.4), self._tint(row, 0.65), 1
        if row.id in self._document.highlighted:
            fill, edge, thickness = theme.colour("success_soft"), theme.colour("success"), 2
        elif row.id in self._document.selection:
            fill, edge, thickness = self._tint(row, 0.3), theme.colour("accent"), 2
        if width >= _ROUNDED_WIDTH:
            self._draw_rounded(block, fill, QPen(edge, thickness))
        elif width > 0:
            painter.fillRect(block, edge)
            if width > 2 * thickness:
                painter.fillRect(block.adjusted(thickness, thickness, -thickness, -thickness), fill)

    def _draw_rounded(self, area: QRectF, fill: QColor, pen: QPen) -> None:
        painter, inset = self._painter, pen.widthF() / 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen)
        painter.setBrush(fill)
        painter.drawRoundedRect(area.adjusted(inset, inset, -inset, -inset), 4, 4)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _draw_recording(self, row: Segment, block: QRectF, delivery: Delivery, fit: Timing, ink: QColor) -> None:
        """Draw each phrase where and as fast as it is heard: as a waveform if there is room, or else as a bar."""
        canvas, geometry, key = self._canvas, self._geometry, self._document.states[row.id].recording
        waveform = None
        if block.width() >= _ROUNDED_WIDTH and self._wave_height >= 9:
            waveform = self._recordings.get(key)
            if key not in self._recordings:
                self.missing_recordings.append(key)
        speed = delivery.stretch * fit.applied_acceleration
        for start_ms, end_ms, after_ms in delivery.phrases:
            heard_ms = row.start_ms + after_ms / fit.applied_acceleration
            left = max(geometry.x_of(heard_ms) + 1, NAMES_WIDTH)
            right = min(geometry.x_of(heard_ms + (end_ms - start_ms) / speed) - 1, geometry.width)
            if right <= left:
                continue
            if not waveform:
                self._painter.fillRect(QRectF(left, block.bottom() - 5, right - left, 3), ink)
                continue
            if row.speaker_id not in self._waves:
                empty = np.full(canvas.columns, -1, np.float32)
                self._waves[row.speaker_id] = empty, np.zeros(canvas.columns, np.uint32)
            peaks, colours = self._waves[row.speaker_id]
            first = int((left - NAMES_WIDTH) * canvas.scale)
            stop = min(canvas.columns, math.ceil((right - NAMES_WIDTH) * canvas.scale))
            first_ms, last_ms = (start_ms + (geometry.time_at(x) - heard_ms) * speed for x in (left, right))
            peaks[first:stop] = waveform.peaks(first_ms, last_ms, stop - first) / full_height_level(waveform)
            colours[first:stop] = ink.rgba()

    def _draw_label(self, row: Segment, block: QRectF, badge: Badge, next_left: float) -> None:
        """The text comes first. A warning that has no room beside it becomes a bar along the block's top."""
        padding = 5 if block.width() >= 2 * _ROUNDED_WIDTH else 2
        left, right = max(block.left(), NAMES_WIDTH) + padding, min(block.right(), self._geometry.width) - 2
        line = QRectF(left, block.top() + 3, right - left, self._metrics.height())
        is_calm = badge.tone in _CALM_TONES
        pill = QRectF(line)
        pill.setLeft(right - 1 - (self._metrics.horizontalAdvance(badge.text) + 8))
        if not self._document.delivery(row) and block.height() > 2 * line.height() + 6 and pill.left() >= left - 1:
            pill.moveBottomLeft(QPointF(left - 1, block.bottom() - 4))
            self._draw_badge(pill, badge)
        elif pill.left() - left >= (_TEXT_BESIDE_A_SPEED if is_calm else _TEXT_BESIDE_A_WARNING):
            if badge.text != format_speed(1):
                line.setRight(pill.left() - 2)
                self._draw_badge(pill.translated(-1, 0), badge)
        elif not is_calm and block.width() > 0:
            self._painter.fillRect(QRectF(block.left(), block.top(), block.width(), 3), theme.colour(badge.tone))
        fit = self._document.fit(row)
        free_left = right + 5 + (fit.overrun_ms / self._geometry.ms_per_pixel if fit else 0)
        self._draw_text(row, line, QRectF(free_left, line.top(), next_left - free_left - 4, line.height()))

    def _draw_text(self, row: Segment, inside: QRectF, after: QRectF) -> None:
        """A short block's text stands after it, if the lane has more room there. A line with no text has its number."""
        document = self._document
        text = document.pending_translations.get(row.id) or row.target_text or row.source_text
        text = text or str(document.shown.segments.number(row.id))
        is_short = row.window_ms / self._geometry.ms_per_pixel < _SHORT_WIDTH and inside.left() > NAMES_WIDTH + 2
        is_outside = is_short and inside.width() < min(after.width(), self._metrics.horizontalAdvance(text))
        area = after if is_outside else inside
        area.setWidth(min(area.width(), _WIDEST_TEXT_OUTSIDE) if is_outside else area.width())
        if area.width() >= _LETTER_WIDTH:
            self._painter.setPen(theme.colour("muted" if is_outside else "text"))
            self._painter.drawText(area, MIDDLE_LEFT, fitted(self._metrics, text, area.width()))

    def _draw_badge(self, pill: QRectF, badge: Badge) -> None:
        if badge.tone in _CALM_TONES:
            self._painter.setPen(theme.colour(badge.tone))
            self._painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, badge.text)
        else:
            draw_pill(self._painter, pill, badge)
