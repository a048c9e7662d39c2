"""Draws the timeline, apart from its playhead. The cost follows the width, not the project's length."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QFont, QPainter

from app.theme import theme
from app.timecode import format_time
from app.workspace.badges import Badge, draw_pill, pill_around, speaker_colour
from app.workspace.document import Document
from app.workspace.timeline.blocks import BlockPainter
from app.workspace.timeline.canvas import MIDDLE_LEFT, Canvas, faded, fitted, full_height_level
from app.workspace.timeline.geometry import NAMES_WIDTH, RULER_HEIGHT, Geometry
from app.workspace.timeline.overview import Overview
from core.media.waveform import Waveform
from core.messages import tr
from core.model.delivery import spoken_phrases
from core.model.segment import Segment, SpeakerId
from core.model.spans import Span

_MOST_BLOCKS = 120
"""With more lines in view, a lane is drawn as one strip."""
_LIFT = 0.6
"""The exponent applied to waveform levels, so that a quiet speaker stays visible beside a loud one."""
_TICKS_MS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, *(60_000 * n for n in (1, 2, 5, 10, 30, 60)))


class TimelinePainter:
    def __init__(self, painter: QPainter, document: Document, geometry: Geometry, overview: Overview) -> None:
        self._painter, self._document, self._geometry, self._overview = painter, document, geometry, overview
        self._canvas = Canvas(painter, geometry)
        self._rows = self._rows_in_view()
        """The lines in view, or None if there are too many to draw one by one."""
        if self._rows is None:
            overview.refresh()

    def draw(self, original: Waveform | None, note: str, recordings: Mapping[str, Waveform | None]) -> list[str]:
        """`note` says why there is no `original`. Returns the keys of the recordings that `recordings` lacks."""
        painter, geometry, font = self._painter, self._geometry, self._painter.font()
        small = QFont(font)
        small.setPointSizeF(font.pointSizeF() * 0.9)
        painter.setFont(small)
        painter.fillRect(0, 0, geometry.width, geometry.height, theme.colour("surface"))
        self._draw_ruler()
        self._draw_original(original, note)
        unfinished = list(self._unfinished_areas())
        for area in unfinished:
            self._shade(area)
        painter.setClipRect(0, geometry.lanes_top, geometry.width, geometry.height)
        self._draw_pending()
        blocks = BlockPainter(self._canvas, self._document, recordings)
        if self._rows is None:
            self._draw_strips()
        else:
            blocks.draw(self._rows)
        painter.setClipping(False)
        end = max(NAMES_WIDTH, geometry.x_of(self._document.settings.source.duration_ms))
        beyond = QRectF(end, RULER_HEIGHT, geometry.width, geometry.height)
        painter.fillRect(beyond, faded(theme.colour("outline"), 0.25))
        painter.setFont(font)
        self._draw_names()
        for area in unfinished:
            self._label_unfinished(area)
        return blocks.missing_recordings

    def _rows_in_view(self) -> list[Segment] | None:
        project, start_ms, end_ms = self._document.shown, int(self._geometry.start_ms), math.ceil(self._geometry.end_ms)
        if len(project.dubs[project.language].rows.between(start_ms, end_ms)) > _MOST_BLOCKS:
            return None
        # A line that lies before the view may be heard in it, because it overruns or talks over the next.
        earlier = project.segments.between(start_ms - 30_000, start_ms)
        earlier = [row for row in earlier[:-2] if row.overlap_ms] + earlier[-2:]
        return [row for row in earlier if row.end_ms <= start_ms] + project.segments.between(start_ms, end_ms)

    def _draw_ruler(self) -> None:
        painter, geometry = self._painter, self._geometry
        step = next((ms for ms in _TICKS_MS if ms / geometry.ms_per_pixel >= 76), 6 * _TICKS_MS[-1])
        painter.fillRect(0, 0, geometry.width, RULER_HEIGHT, theme.colour("alternate"))
        grid, tick = faded(theme.colour("border"), 0.5), theme.colour("outline")
        decimals = 0 if step >= 1000 else 1 if step >= 100 else 2
        painter.setPen(theme.colour("muted"))
        for time_ms in range(int(geometry.start_ms // step) * step, math.ceil(geometry.end_ms), step):
            x = round(geometry.x_of(time_ms))
            painter.fillRect(x, RULER_HEIGHT, 1, geometry.height, grid)
            painter.fillRect(x, 5, 1, RULER_HEIGHT - 5, tick)
            painter.fillRect(round(geometry.x_of(time_ms + step / 2)), RULER_HEIGHT - 4, 1, 4, tick)
            painter.drawText(QRectF(x + 5, 0, 80, RULER_HEIGHT - 2), MIDDLE_LEFT, format_time(time_ms, decimals))

    def _draw_original(self, waveform: Waveform | None, note: str) -> None:
        painter, canvas, geometry, accent = self._painter, self._canvas, self._geometry, theme.colour("accent")
        area, selection = canvas.band(RULER_HEIGHT, geometry.lanes_top - RULER_HEIGHT), self._document.selection
        selected = [(row.start_ms, row.end_ms) for row in self._rows or () if row.id in selection]
        spans = self._overview.windows_ms[self._overview.is_among(selection)] if self._rows is None else selected
        canvas.strip(area, canvas.covered(spans), faded(accent, 0.14))
        if waveform:
            self._draw_waveform(area.adjusted(0, 4, 0, -4), waveform)
        else:
            painter.setPen(theme.colour("muted"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, note)
        for x in (geometry.x_of(time_ms) for span in selected for time_ms in span):
            painter.fillRect(QRectF(round(x), area.top(), 1, area.height()), accent)

    def _draw_waveform(self, area: QRectF, waveform: Waveform) -> None:
        """Speech has its speaker's colour, and all other sound is grey."""
        canvas, geometry, grey = self._canvas, self._geometry, np.uint32(theme.colour("outline").rgba())
        colours = np.full(canvas.columns, grey)
        for speaker_id in geometry.lanes:
            colours[self._speaking(speaker_id)] = speaker_colour(speaker_id).rgba()
        loudest = full_height_level(waveform)
        music, voice, whole = (
            (levels(geometry.start_ms, geometry.end_ms, canvas.columns) / loudest) ** _LIFT
            for levels in (waveform.music, waveform.voice, waveform.peaks)
        )
        # Where the voice has been separated, the quieter of the two stands in front, so that both always show.
        is_separated = voice > 0
        is_covered = is_separated & (music > voice)
        canvas.wave(area, np.where(is_separated, np.maximum(voice, music), whole), np.where(is_covered, grey, colours))
        quieter = np.minimum(voice, music)
        if (is_visible := quieter * area.height() >= 2).any():
            canvas.wave(area, np.where(is_visible, quieter, -1), np.where(is_covered, colours, grey))

    def _speaking(self, speaker_id: SpeakerId) -> NDArray[np.bool_]:
        """The columns of a speaker's phrases, or of their whole lines where there are too many to tell the pauses."""
        if self._rows is None:
            return self._canvas.covered(self._overview.spoken_ms[self._overview.speaker_ids == speaker_id])
        return self._canvas.covered(
            (row.spoken_start_ms + start_ms, row.spoken_start_ms + end_ms)
            for row in self._rows
            if row.speaker_id == speaker_id
            for start_ms, end_ms in spoken_phrases(row)
        )

    def _draw_strips(self) -> None:
        canvas, geometry, overview, document = self._canvas, self._geometry, self._overview, self._document
        highlighted, selected = overview.is_among(document.highlighted), overview.is_among(document.selection)
        for speaker_id in geometry.lanes:
            top, height = geometry.lane_top(speaker_id) + 3, geometry.lane_height - 6
            if top + height < geometry.lanes_top or top > geometry.height:
                continue
            theirs = overview.speaker_ids == speaker_id
            for chosen, area, colour in (
                (theirs, canvas.band(top + 6, height - 6), faded(speaker_colour(speaker_id), 0.55)),
                (theirs & overview.has_problem, canvas.band(top, 4), theme.colour("warning")),
                (theirs & highlighted, canvas.band(top, height), theme.colour("success")),
                (theirs & selected, canvas.band(top, height), theme.colour("accent")),
            ):
                if chosen.any():
                    canvas.strip(area, canvas.covered(overview.windows_ms[chosen]), colour)

    def _unfinished_areas(self) -> Iterator[QRectF]:
        """The stretches in view whose lines are still to come, over the lanes' whole height."""
        geometry = self._geometry
        for start_ms, end_ms in self._document.project.unfinished_spans:
            left, right = max(NAMES_WIDTH, geometry.x_of(start_ms)), min(geometry.width, geometry.x_of(end_ms))
            if left < right:
                width = round(right) - round(left)
                yield QRectF(round(left), geometry.lanes_top, width, geometry.height - geometry.lanes_top)

    def _shade(self, area: QRectF) -> None:
        with_waveform = area.adjusted(0, RULER_HEIGHT - area.top(), 0, 0)
        self._painter.fillRect(with_waveform, faded(theme.colour("window"), 0.45))
        self._painter.fillRect(area, QBrush(theme.colour("border"), Qt.BrushStyle.BDiagPattern))

    def _label_unfinished(self, area: QRectF) -> None:
        text = self._document.unfinished_title
        pill = pill_around(self._painter.fontMetrics(), text)
        if pill.width() < area.width():
            pill.moveCenter(area.center())
            draw_pill(self._painter, pill, Badge(text, "muted"))

    def _draw_pending(self) -> None:
        """Draw the lines that a running job has recognised, and not yet added to the project."""
        canvas, geometry, document = self._canvas, self._geometry, self._document
        lanes = {number: speaker.id for speaker in document.shown.speakers.values() for number in speaker.heard_as}
        spans: dict[SpeakerId, list[Span]] = {}
        for line in document.pending_lines:
            spans.setdefault(lanes.get(line.speaker, geometry.lanes[0]), []).append((line.start_ms, line.end_ms))
        for speaker_id, theirs in spans.items():
            area = canvas.band(geometry.lane_top(speaker_id) + 3, geometry.lane_height - 6)
            canvas.strip(area, canvas.covered(theirs), faded(theme.colour("outline"), 0.45))

    def _draw_names(self) -> None:
        painter, geometry, border = self._painter, self._geometry, theme.colour("border")
        painter.fillRect(0, 0, NAMES_WIDTH, geometry.height, theme.colour("alternate"))
        painter.fillRect(NAMES_WIDTH - 1, 0, 1, geometry.height, border)
        painter.fillRect(0, RULER_HEIGHT - 1, geometry.width, 1, border)
        painter.setPen(theme.colour("muted"))
        area = QRectF(12, RULER_HEIGHT, NAMES_WIDTH - 16, geometry.lanes_top - RULER_HEIGHT)
        painter.drawText(area, MIDDLE_LEFT, tr("Original"))
        painter.setClipRect(0, geometry.lanes_top, geometry.width, geometry.height)
        for speaker in self._document.shown.speakers.values():
            top, height = geometry.lane_top(speaker.id), geometry.lane_height
            painter.fillRect(0, top + 1, 4, height - 1, speaker_colour(speaker.id))
            painter.setPen(theme.colour("text"))
            name = fitted(painter.fontMetrics(), speaker.name, NAMES_WIDTH - 16)
            painter.drawText(QRectF(12, top, NAMES_WIDTH - 16, height), MIDDLE_LEFT, name)
            painter.setPen(border)
            painter.drawLine(QLineF(0, top, geometry.width, top))
        painter.setClipping(False)
