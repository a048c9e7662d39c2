"""Draws the timeline, apart from its playhead. The cost follows the width, not the project's length."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QImage, QPainter, QPen

from app.theme import theme
from app.timecode import format_speed, format_time
from app.workspace.badges import Badge, soft_colour, speaker_colour, speed_badge, state_badge
from app.workspace.document import Document
from app.workspace.timeline.geometry import NAMES_WIDTH, RULER_HEIGHT, Geometry
from core.media.waveform import Waveform
from core.messages import tr
from core.model.delivery import spoken_phrases
from core.model.segment import Segment, SpeakerId

_MOST_BLOCKS = 150
"""With more lines in view, a lane is drawn as one strip."""
_LABELLED_WIDTH = 36
_LIFT = 0.6
"""The exponent applied to waveform levels, so that a quiet speaker stays visible beside a loud one."""
_TICKS_MS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, *(60_000 * n for n in (1, 2, 5, 10, 30, 60)))
_MIDDLE_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute


class Painting:
    def __init__(
        self, painter: QPainter, document: Document, geometry: Geometry, recordings: Mapping[str, Waveform | None]
    ) -> None:
        self.wanted: list[str] = []
        """The recordings whose waveforms are missing from the picture."""
        self._painter, self._document, self._geometry, self._recordings = painter, document, geometry, recordings
        self._scale = painter.device().devicePixelRatioF()
        self._columns = max(1, round((geometry.width - NAMES_WIDTH) * self._scale))
        self._font = painter.font()
        self._small = QFont(self._font)
        self._small.setPointSizeF(self._font.pointSizeF() * 0.9)
        segments = document.shown.segments
        self._rows = segments.between(int(geometry.start_ms), math.ceil(geometry.end_ms))
        earlier = segments.between(int(geometry.start_ms) - 30_000, int(geometry.start_ms))
        # These may be heard past their windows.
        earlier = [row for row in earlier[:-2] if row.overlap_ms] + earlier[-2:]
        self._rows[:0] = [row for row in earlier if row.end_ms <= geometry.start_ms]

    def draw(self, original: Waveform | None, note: str) -> None:
        """`note` says why there is no waveform."""
        painter, geometry = self._painter, self._geometry
        painter.fillRect(0, 0, geometry.width, geometry.height, theme.colour("surface"))
        painter.setFont(self._small)
        self._ruler()
        self._original(original, note)
        painter.setClipRect(0, geometry.lanes_top, geometry.width, geometry.height)
        if len(self._rows) > _MOST_BLOCKS:
            self._strips()
        else:
            self._blocks()
        self._pending()
        painter.setClipping(False)
        beyond = max(NAMES_WIDTH, geometry.x_of(self._document.settings.source.duration_ms))
        painter.fillRect(QRectF(beyond, RULER_HEIGHT, geometry.width, geometry.height), _faded("outline", 0.25))
        self._names()

    def _ruler(self) -> None:
        painter, geometry = self._painter, self._geometry
        step = next((ms for ms in _TICKS_MS if ms / geometry.ms_per_pixel >= 76), 6 * _TICKS_MS[-1])
        painter.fillRect(0, 0, geometry.width, RULER_HEIGHT, theme.colour("alternate"))
        grid, tick = _faded("border", 0.5), theme.colour("outline")
        painter.setPen(theme.colour("muted"))
        for time_ms in range(int(geometry.start_ms // step) * step, math.ceil(geometry.end_ms), step):
            x = round(geometry.x_of(time_ms))
            painter.fillRect(x, RULER_HEIGHT, 1, geometry.height, grid)
            painter.fillRect(x, 5, 1, RULER_HEIGHT - 5, tick)
            painter.fillRect(round(geometry.x_of(time_ms + step / 2)), RULER_HEIGHT - 4, 1, 4, tick)
            decimals = 0 if step >= 1000 else 1 if step >= 100 else 2
            painter.drawText(QRectF(x + 5, 0, 80, RULER_HEIGHT - 2), _MIDDLE_LEFT, format_time(time_ms, decimals))

    def _original(self, waveform: Waveform | None, note: str) -> None:
        painter, geometry, document = self._painter, self._geometry, self._document
        area = QRectF(NAMES_WIDTH, RULER_HEIGHT, geometry.width - NAMES_WIDTH, geometry.lanes_top - RULER_HEIGHT)
        selected = [row for row in self._rows if row.id in document.selection]
        self._strip(area, self._covered((row.start_ms, row.end_ms) for row in selected), _faded("accent", 0.14))
        if waveform is None:
            painter.setPen(theme.colour("muted"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, note)
        else:
            colours = np.full(self._columns, theme.colour("outline").rgba(), np.uint32)
            for speaker_id, rows in self._by_speaker().items():
                colours[self._covered(self._spoken_spans(rows))] = speaker_colour(speaker_id).rgba()
            view, band = (geometry.start_ms, geometry.end_ms, self._columns), area.adjusted(0, 4, 0, -4)
            music, voice, whole = (
                (levels(*view) / _loudest(waveform)) ** _LIFT
                for levels in (waveform.music, waveform.voice, waveform.peaks)
            )
            # Where the voice has been separated, the quieter of the two stands in front, so that both always show.
            is_separated, grey = voice > 0, np.uint32(theme.colour("outline").rgba())
            is_covered = is_separated & (music > voice)
            louder = np.where(is_separated, np.maximum(voice, music), whole)
            self._wave(band, louder, np.where(is_covered, grey, colours))
            if is_separated.any():
                quieter = np.where(is_separated, np.minimum(voice, music), -1)
                self._wave(band, quieter, np.where(is_covered, colours, grey))
        if len(selected) <= _MOST_BLOCKS:
            for x in (geometry.x_of(ms) for row in selected for ms in (row.start_ms, row.end_ms)):
                painter.fillRect(QRectF(round(x), area.top(), 1, area.height()), theme.colour("accent"))

    def _spoken_spans(self, rows: list[Segment]) -> Iterable[tuple[int, int]]:
        """The original's phrases, or its whole lines where there are too many to tell the pauses."""
        if len(self._rows) > _MOST_BLOCKS:
            return ((row.spoken_start_ms, row.spoken_end_ms) for row in rows)
        return (
            (row.spoken_start_ms + start_ms, row.spoken_start_ms + end_ms)
            for row in rows
            for start_ms, end_ms in spoken_phrases(row)
        )

    def _strips(self) -> None:
        geometry, document = self._geometry, self._document
        for speaker_id, rows in self._by_speaker().items():
            area = QRectF(NAMES_WIDTH, geometry.lane_top(speaker_id) + 3, geometry.width - NAMES_WIDTH, 0)
            area.setHeight(geometry.lane_height - 6)
            troubled = [row for row in rows if (state := document.states.get(row.id)) and state.problems]
            for some, part, colour in (
                (rows, area.adjusted(0, 6, 0, 0), _with_alpha(speaker_colour(speaker_id), 0.55)),
                (troubled, area.adjusted(0, 0, 0, 4 - area.height()), theme.colour("warning")),
                ([row for row in rows if row.id in document.highlighted], area, theme.colour("success")),
                ([row for row in rows if row.id in document.selection], area, theme.colour("accent")),
            ):
                self._strip(part, self._covered((row.start_ms, row.end_ms) for row in some), colour)

    def _blocks(self) -> None:
        painter, geometry, document = self._painter, self._geometry, self._document
        surface, accent, success = theme.colour("surface"), theme.colour("accent"), theme.colour("success")
        overruns = []
        for row in self._rows:
            block, colour = geometry.block(row), speaker_colour(row.speaker_id)
            if block.bottom() < geometry.lanes_top or block.top() > geometry.height:
                continue
            selected, highlighted = row.id in document.selection, row.id in document.highlighted
            fill = theme.colour("success_soft") if highlighted else _mixed(surface, colour, 0.3 if selected else 0.17)
            edge = success if highlighted else accent if selected else _mixed(surface, colour, 0.65)
            inset = 1 if selected or highlighted else 0.5
            left, right = round(block.left()), round(block.right())
            # Clamp the block to the viewport, because at the closest zoom a long line would be slow to draw whole.
            block.setLeft(max(left, NAMES_WIDTH - 8))
            block.setRight(min(max(right, left + 2), geometry.width + 8))
            labelled = block.width() >= _LABELLED_WIDTH
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, labelled)
            painter.setPen(QPen(edge, 2 * inset))
            painter.setBrush(fill)
            if labelled:
                painter.drawRoundedRect(block.adjusted(inset, inset, -inset, -inset), 4, 4)
            elif block.width() > 0:
                painter.drawRect(block.adjusted(0, 0, -1, -1))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            if row.overlap_ms:
                overlap = QRectF(right, block.top(), row.overlap_ms / geometry.ms_per_pixel, block.height())
                painter.fillRect(overlap.intersected(painter.window()), _with_alpha(QColor(colour), 0.1))
            fit, speed = document.fit(row), speed_badge(document, row)
            if speed:
                is_calm = speed.tone == "muted"
                ink = colour if is_calm else theme.colour(speed.tone).lighter(100 if theme.is_dark else 140)
                self._recording(row, block, ink, labelled)
            if fit and fit.overrun_ms:
                left_ms, width = row.end_ms + row.overlap_ms, fit.overrun_ms / geometry.ms_per_pixel
                overruns.append(QRectF(round(geometry.x_of(left_ms)), block.top(), width, block.height()))
            if labelled:
                is_flagged = document.ids_with("outdated", "endsEarly", among=[row.id])
                self._label(row, block, speed if speed and not is_flagged else state_badge(document, row))
        for area in overruns:
            painter.fillRect(area, QBrush(_faded("danger", 0.7), Qt.BrushStyle.BDiagPattern))

    def _recording(self, row: Segment, block: QRectF, colour: QColor, detailed: bool) -> None:
        """Draw each phrase of a line's recording where and as fast as it is heard, including any overrun."""
        geometry, key = self._geometry, self._document.states[row.id].recording
        if not ((delivery := self._document.delivery(row)) and (fit := self._document.fit(row))):
            return
        top = block.top() + self._painter.fontMetrics().height() + 5
        roomy = detailed and block.bottom() - top >= 12
        if roomy and key not in self._recordings:
            self.wanted.append(key)
        speed = delivery.stretch * fit.applied_acceleration
        for start_ms, end_ms, after_ms in delivery.phrases:
            heard_ms = row.start_ms + after_ms / fit.applied_acceleration
            left = max(geometry.x_of(heard_ms) + 1, NAMES_WIDTH)
            right = min(geometry.x_of(heard_ms + (end_ms - start_ms) / speed) - 1, geometry.width)
            if right <= left:
                continue
            if roomy and (waveform := self._recordings.get(key)):
                first_ms, last_ms = (start_ms + (geometry.time_at(x) - heard_ms) * speed for x in (left, right))
                peaks = waveform.peaks(first_ms, last_ms, math.ceil((right - left) * self._scale)) / _loudest(waveform)
                self._wave(QRectF(left, top, right - left, block.bottom() - top - 3), peaks, np.uint32(colour.rgba()))
            else:
                self._painter.fillRect(QRectF(left, block.bottom() - 5, right - left, 3), colour)

    def _label(self, row: Segment, block: QRectF, badge: Badge) -> None:
        painter = self._painter
        metrics = painter.fontMetrics()
        left, right = max(block.left(), NAMES_WIDTH) + 5, min(block.right(), self._geometry.width) - 3
        line = QRectF(left, block.top() + 3, right - left, metrics.height())
        if badge.tone not in ("muted", "success") and metrics.horizontalAdvance(badge.text) + 6 > line.width():
            badge = Badge("!", badge.tone)
        width = metrics.horizontalAdvance(badge.text) + 8
        unremarkable = badge.text == format_speed(1) and line.width() < 4 * width
        if badge.text and width <= line.width() + 2 and not unremarkable:
            below = not self._document.fit(row) and block.height() > 2 * line.height() + 6
            pill = QRectF(right - width, line.top(), width, line.height())
            if below:
                pill.moveBottomLeft(QPointF(left - 1, block.bottom() - 4))
            else:
                line.setRight(pill.left() - 2)
            if badge.tone != "muted":
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(soft_colour(badge.tone))
                painter.drawRoundedRect(pill, 3, 3)
            painter.setPen(theme.colour("text" if badge.tone == "muted" else badge.tone))
            painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, badge.text)
        if line.width() > 24:
            text = self._document.pending_translations.get(row.id) or row.target_text or row.source_text
            painter.setPen(theme.colour("text"))
            painter.drawText(line, _MIDDLE_LEFT, _elided(metrics, text, line.width()))

    def _pending(self) -> None:
        """Draw the lines that a running transcription has recognised so far."""
        geometry = self._geometry
        spans = [(line.start_ms, line.end_ms) for line in self._document.pending_lines]
        area = QRectF(NAMES_WIDTH, geometry.lanes_top + 3, geometry.width - NAMES_WIDTH, geometry.lane_height - 6)
        self._strip(area, self._covered(spans), _faded("outline", 0.45))

    def _names(self) -> None:
        painter, geometry, border = self._painter, self._geometry, theme.colour("border")
        painter.setFont(self._font)
        painter.fillRect(0, 0, NAMES_WIDTH, geometry.height, theme.colour("alternate"))
        painter.fillRect(NAMES_WIDTH - 1, 0, 1, geometry.height, border)
        painter.fillRect(0, RULER_HEIGHT - 1, geometry.width, 1, border)
        painter.setPen(theme.colour("muted"))
        area = QRectF(12, RULER_HEIGHT, NAMES_WIDTH - 16, geometry.lanes_top - RULER_HEIGHT)
        painter.drawText(area, _MIDDLE_LEFT, tr("Original"))
        painter.setClipRect(0, geometry.lanes_top, geometry.width, geometry.height)
        for speaker in self._document.shown.speakers.values():
            top, height = geometry.lane_top(speaker.id), geometry.lane_height
            painter.fillRect(0, top + 1, 4, height - 1, speaker_colour(speaker.id))
            painter.setPen(theme.colour("text"))
            name = _elided(painter.fontMetrics(), speaker.name, NAMES_WIDTH - 16)
            painter.drawText(QRectF(12, top, NAMES_WIDTH - 16, height), _MIDDLE_LEFT, name)
            painter.setPen(border)
            painter.drawLine(QLineF(0, top, geometry.width, top))
        painter.setClipping(False)

    def _by_speaker(self) -> dict[SpeakerId, list[Segment]]:
        groups: dict[SpeakerId, list[Segment]] = {}
        for row in self._rows:
            groups.setdefault(row.speaker_id, []).append(row)
        return groups

    def _covered(self, spans: Iterable[Sequence[int]]) -> NDArray[np.bool_]:
        """For each column of device pixels, whether a span meets it."""
        times = np.fromiter(chain.from_iterable(spans), float).reshape(-1, 2) - self._geometry.start_ms
        columns = times * self._scale / self._geometry.ms_per_pixel + np.array([0, 1])
        opened, closed = (
            np.bincount(edge, minlength=self._columns + 1) for edge in np.clip(columns, 0, self._columns).astype(int).T
        )
        return np.cumsum(opened - closed)[:-1] > 0

    def _strip(self, area: QRectF, covered: NDArray[np.bool_], colour: QColor) -> None:
        if covered.any():
            self._pixels(area, covered[None] * np.uint32(colour.rgba()))

    def _wave(self, area: QRectF, peaks: NDArray[np.floating], colours: NDArray[np.uint32] | np.uint32) -> None:
        height = max(1, round(area.height() * self._scale))
        distances = np.abs(np.arange(height, dtype=np.float32) - (height - 1) // 2)[:, None]
        self._pixels(area, (distances <= peaks * (height / 2)) * colours)

    def _pixels(self, area: QRectF, pixels: NDArray[np.uint32]) -> None:
        height, width = pixels.shape
        self._painter.drawImage(area, QImage(pixels.data, width, height, QImage.Format.Format_ARGB32))


def _loudest(waveform: Waveform) -> float:
    """The level that is drawn at full height. It has a floor, so that noise isn't enlarged to look like speech."""
    return max(0.05, float(waveform.peaks(0, 2**31, 1)[0]))


def _elided(metrics: QFontMetrics, text: str, width: float) -> str:
    return metrics.elidedText(" ".join(text[: int(width) // 2 + 8].split()), Qt.TextElideMode.ElideRight, int(width))


def _faded(name: str, alpha: float) -> QColor:
    return _with_alpha(theme.colour(name), alpha)


def _with_alpha(colour: QColor, alpha: float) -> QColor:
    colour.setAlphaF(alpha)
    return colour


def _mixed(base: QColor, tint: QColor, share: float) -> QColor:
    channels = zip((base.red(), base.green(), base.blue()), (tint.red(), tint.green(), tint.blue()), strict=True)
    red, green, blue = (round(first + (second - first) * share) for first, second in channels)
    return QColor(red, green, blue)
