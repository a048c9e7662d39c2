"""The Export dialog's choice of the whole video, the selected lines or a range."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from app.pickers import Picker
from app.timecode import format_time, parse_time
from app.widgets import Label, column, named, row
from core.dubbing.clips import SHORTEST_CLIP_MS
from core.media.plans import Span
from core.messages import tr


class RangeChoice(QWidget):
    changed = Signal()

    def __init__(self, duration_ms: int, selected: int) -> None:
        """`selected` is the number of lines that are selected."""
        super().__init__()
        self._duration_ms = duration_ms
        options = [("whole", tr("The whole video")), ("range", tr("From one time to another"))]
        if selected:
            options.insert(1, ("lines", tr("The selected lines ({count})", count=selected)))
        self.picker = Picker(tr("Part"), options)
        self.start = named(QLineEdit(format_time(0), maxLength=16), tr("Start time"))
        self.end = named(QLineEdit(format_time(duration_ms), maxLength=16), tr("End time"))
        self._times = QWidget()
        self._times.setLayout(row(self.start, Label("–"), self.end))
        self.setLayout(column(self.picker, self._times, spacing=6))
        self.setFocusProxy(self.picker)
        self._times.hide()
        self.picker.chosen.connect(self._choose)
        for field in (self.start, self.end):
            field.textEdited.connect(self._type)

    @property
    def span(self) -> Span | None:
        """None for the whole video, and while there is a `fault`."""
        start_ms, end_ms = parse_time(self.start.text().strip()), parse_time(self.end.text().strip())
        if self.picker.value == "whole" or start_ms is None or end_ms is None:
            return None
        end_ms = min(end_ms, self._duration_ms)
        return Span(start_ms, end_ms) if end_ms - start_ms >= SHORTEST_CLIP_MS else None

    @property
    def fault(self) -> str:
        if self.span or self.picker.value == "whole":
            return ""
        return tr("Type a start and a later end between 0:00 and {length}.", length=format_time(self._duration_ms))

    def set_span(self, span: Span) -> None:
        if span != self.span:
            self.start.setText(format_time(span.start_ms))
            self.end.setText(format_time(min(span.end_ms, self._duration_ms)))
            self.changed.emit()

    def choose_range(self, span: Span) -> None:
        self.picker.set_value("range")
        self.set_span(span)
        self._choose()
        self.end.setFocus()

    def _choose(self) -> None:
        self._times.setVisible(self.picker.value != "whole")
        self.changed.emit()

    def _type(self) -> None:
        self.picker.set_value("range")
        self.changed.emit()
