"""What a press, a drag and a release do in the timeline.

A drag holds a lease and shows the real edit as a draft. Nothing is saved before the release, which is one undo step.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from app.workspace.document import Document, with_one_dub
from app.workspace.preview.player import Player
from app.workspace.timeline import dragging
from app.workspace.timeline.dragging import Edge, EditModes
from app.workspace.timeline.geometry import NAMES_WIDTH, RULER_HEIGHT, Geometry
from core.commands.receipts import Receipt
from core.commands.segments.operations import Operation
from core.errors import DubroomError
from core.model.project import Dub, Project
from core.model.segment import DubRows, Segment

_GRIP_PIXELS = 6
_NARROWEST_TRIMMED = 4
"""A block of fewer pixels can only be moved, since a drag can't be meant for just one of its edges."""
_SNAP_PIXELS = 7
_RIPPLE_SHOWN = 160
_Modifier = Qt.KeyboardModifier


@dataclass(frozen=True, slots=True)
class Grip:
    row: Segment
    edge: Edge | None
    """The edge that is held, or None where the line is held as a whole."""


def grip_at(document: Document, geometry: Geometry, point: QPointF) -> Grip | None:
    """What a press here takes hold of: in a lane any line, and on the waveform the edge of a selected one."""
    time_ms, reach_ms, lane = (
        geometry.time_at(point.x()),
        _GRIP_PIXELS * geometry.ms_per_pixel,
        geometry.lane_at(point.y()),
    )
    if point.x() < NAMES_WIDTH or point.y() < RULER_HEIGHT:
        return None
    near = document.project.segments.between(round(time_ms - reach_ms), round(time_ms + reach_ms) + 1)
    near = [row for row in near if (row.speaker_id == lane if lane else row.id in document.selection)]
    if not near:
        return None
    row = min(near, key=lambda row: max(0, row.start_ms - time_ms, time_ms - row.end_ms))
    inner_ms = min(reach_ms, row.window_ms / 4)
    edge: Edge | None = None
    if row.window_ms >= _NARROWEST_TRIMMED * geometry.ms_per_pixel or not lane:
        edge = "start" if time_ms < row.start_ms + inner_ms else "end" if time_ms > row.end_ms - inner_ms else None
    return Grip(row, edge) if edge or lane else None


def gesture_for(
    document: Document, player: Player, modes: EditModes, geometry: Geometry, event: QMouseEvent
) -> "Gesture":
    grip = grip_at(document, geometry, event.position())
    kind = _Edit if grip or geometry.lane_at(event.position().y()) else _Scrub
    return kind(document, player, modes, geometry, event, grip)


class Gesture(ABC):
    """One use of the mouse, from its press to its release."""

    def __init__(
        self,
        document: Document,
        player: Player,
        modes: EditModes,
        geometry: Geometry,
        event: QMouseEvent,
        grip: Grip | None,
    ) -> None:
        self.snapped_ms: int | None = None
        self._document, self._player, self._modes, self._grip = document, player, modes, grip
        self._origin, self._modifiers = event.position(), event.modifiers()
        self._origin_ms = round(geometry.time_at(self._origin.x()))
        self._lane = geometry.lane_at(self._origin.y())
        self._dragged = False
        self._operations: list[Operation] = []
        self._paused_rate = 0

    @abstractmethod
    def press(self) -> None: ...

    @abstractmethod
    def drag(self, geometry: Geometry, point: QPointF, modifiers: Qt.KeyboardModifier) -> None: ...

    @abstractmethod
    def drop(self) -> None: ...

    @abstractmethod
    def cancel(self) -> None: ...


class _Scrub(Gesture):
    def press(self) -> None:
        self._paused_rate = self._player.rate
        self._player.pause()
        self._player.seek(self._origin_ms)

    def drag(self, geometry: Geometry, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        self._dragged = True
        self._player.seek(geometry.time_at(point.x()))

    def drop(self) -> None:
        under = self._document.project.segments.between(self._origin_ms, self._origin_ms + 1)
        if under and not self._dragged and self._origin.y() >= RULER_HEIGHT:
            self._document.select([under[0].id], reveal=True)
        self.cancel()

    def cancel(self) -> None:
        if self._paused_rate:
            self._player.play(self._paused_rate)


class _Edit(Gesture):
    """Moves, trims, or in an empty part of a lane draws a new line."""

    def press(self) -> None:
        document, row = self._document, self._grip and self._grip.row
        if row and self._modifiers & _Modifier.ControlModifier:
            document.select(document.selection ^ {row.id}, row.id)
        elif row and self._extends and (anchor := document.current):
            span = document.project.segments.between(min(row.start_ms, anchor.start_ms), max(row.end_ms, anchor.end_ms))
            document.select(one.id for one in span)
        elif row:
            document.select(document.selection if row.id in document.selection else [row.id], row.id, reveal=True)

    def drag(self, geometry: Geometry, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        document = self._document
        least = 2 if self._grip and self._grip.edge else QApplication.startDragDistance() // 2
        if not self._dragged and (point - self._origin).manhattanLength() <= least:
            return
        if not self._dragged and self._grip:
            row, segments = self._grip.row, document.project.segments
            rows = [*document.selected(), row, *filter(None, (segments.before(row), segments.after(row)))]
            later = segments.rows(segments.position(rows[0])) if self._modes.ripple else []
            document.hold(self, [one.id for one in rows + later])
        self._dragged = True
        self._operations = self._edit(geometry, point, modifiers)
        try:
            document.try_out(dragging.change_of(self._drafted_part(), self._operations))
        except DubroomError:  # For example, the line lies past the end of a replaced source.
            self._operations = []
            document.try_out(None)

    def drop(self) -> None:
        document = self._document
        if self._operations:
            document.edit(self._operations, self._saved)
            document.release(self)
            return
        self.cancel()
        if not self._dragged and not self._modifiers & (_Modifier.ControlModifier | _Modifier.ShiftModifier):
            document.select([self._grip.row.id] if self._grip else [])
            self._player.seek(self._origin_ms)

    def cancel(self) -> None:
        self._document.try_out(None)
        self._document.release(self)

    @property
    def _extends(self) -> bool:
        return bool(self._modifiers & _Modifier.ShiftModifier and self._grip and not self._grip.edge)

    def _drafted_part(self) -> Project:
        """The project to draft on. A ripple gets only the nearest lines, so that it costs the same in any project."""
        project, segments = with_one_dub(self._document.project), self._document.project.segments
        if not (self._modes.ripple and self._grip):
            return project
        places = [segments.position(row) for row in (self._grip.row, *self._document.selected())]
        rows = project.dubs[project.language].rows.ordered[max(0, min(places) - 1) : max(places) + _RIPPLE_SHOWN]
        return replace(project, dubs={project.language: Dub(project.dub, DubRows(rows))})

    def _saved(self, receipt: Receipt | None) -> None:
        self._document.try_out(None)
        if receipt and receipt.created_ids:
            self._document.select(receipt.created_ids, reveal=True)

    def _edit(self, geometry: Geometry, point: QPointF, modifiers: Qt.KeyboardModifier) -> list[Operation]:
        project, modes, grip = self._document.project, self._modes, self._grip
        delta_ms = round(geometry.time_at(point.x())) - self._origin_ms
        if grip is None:
            end_ms = self._origin_ms + delta_ms
            end_ms += self._snap(geometry, [end_ms], [], modifiers)
            lane = self._lane if self._lane in project.speakers else None
            return dragging.drawn(project, self._origin_ms, end_ms, lane) if lane else []
        if not (row := project.segments.get(grip.row.id)):
            return []
        if grip.edge:
            time_ms = (row.start_ms if grip.edge == "start" else row.end_ms) + delta_ms
            time_ms += self._snap(geometry, [time_ms], [row], modifiers)
            return dragging.trimmed(project, row, grip.edge, time_ms, modes, bool(modifiers & _Modifier.ShiftModifier))
        rows = self._document.selected() if row.id in self._document.selection else [row]
        lane = geometry.lane_at(point.y())
        new_lane = lane if lane != self._lane else None
        if new_lane and abs(point.x() - self._origin.x()) < 2 * _SNAP_PIXELS:
            delta_ms, self.snapped_ms = 0, None  # A little sideways drift on the way to another lane is not a move.
        else:
            delta_ms += self._snap(geometry, [row.start_ms + delta_ms, row.end_ms + delta_ms], rows, modifiers)
        return dragging.moved(project, rows, delta_ms, modes, new_lane)

    def _snap(
        self, geometry: Geometry, edges_ms: list[int], moving: list[Segment], modifiers: Qt.KeyboardModifier
    ) -> int:
        """The shift that snaps an edge to the playhead, a window, the original's speech or the recording's end."""
        self.snapped_ms = None
        if self._modes.snap == bool(modifiers & _Modifier.AltModifier):
            return 0
        reach_ms, ids = _SNAP_PIXELS * geometry.ms_per_pixel, {row.id for row in moving}
        near = self._document.project.segments.between(round(edges_ms[0] - reach_ms), round(edges_ms[-1] + reach_ms))
        targets = [
            self._player.position_ms,
            *(ms for row in near if row.id not in ids for ms in (row.start_ms, row.end_ms)),
        ]
        if self._grip:
            row, state = self._grip.row, self._document.states.get(self._grip.row.id)
            targets += [row.spoken_start_ms, row.spoken_end_ms]
            if self._grip.edge == "end" and state and state.voicing.duration_ms:
                targets.append(row.start_ms + state.voicing.duration_ms)
        shift_ms, self.snapped_ms = dragging.snapped(edges_ms, targets, reach_ms)
        return shift_ms
