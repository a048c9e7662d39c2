"""The previews of a trim and a crop. They show what the form's fields say, and dragging in one fills the fields."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLineEdit, QWidget

from app.crop_frame import SHAPES
from app.serial_reader import SerialReader
from app.session import Session
from app.still_view import StillView
from app.timecode import format_time
from app.video_tools.fields import ArgumentField
from app.video_tools.handles import BoxFrame, SpanSlider
from app.widgets import Label, button, column, row
from core.commands.sources import FileContents, FileFrame
from core.media.plans import Span
from core.messages import tr
from core.model.crop import Aspect, Box, Crop

_WIDTH = 440


class _FileStill(StillView):
    """Reads one frame at a time, and skips those that a drag has passed meanwhile."""

    def __init__(self, session: Session, height: int) -> None:
        super().__init__()
        self._wanted: FileFrame | None = None
        self._reader: SerialReader[bytes] = SerialReader(session, self, self._show)
        self.setFixedHeight(height)

    def show_frame(self, contents: FileContents, time_ms: int) -> None:
        if (wanted := FileFrame(path=str(contents.path), time_ms=time_ms)) != self._wanted:
            self._wanted = wanted
            self._reader.read(wanted)

    def _show(self, jpeg: bytes | None) -> None:
        self.set_image(QImage.fromData(jpeg or b""))


class ToolPreview(QWidget):
    """It is hidden while it has no video."""

    def __init__(self, fields: Mapping[str, ArgumentField], *names: str) -> None:
        super().__init__()
        self._contents: FileContents | None = None
        self._fields = {name: fields[name] for name in names}
        self._entries = {name: one.entry for name, one in self._fields.items() if isinstance(one.entry, QLineEdit)}
        for entry in self._entries.values():
            entry.textEdited.connect(self._follow_fields)
        self.setFixedWidth(_WIDTH)
        self.hide()

    def show_video(self, contents: FileContents | None) -> None:
        self._contents = contents if contents and contents.info.picture else None
        self.setVisible(self._contents is not None)
        self._follow_fields()

    def _show(self, contents: FileContents) -> None:
        raise NotImplementedError

    def _follow_fields(self) -> None:
        if self._contents:
            self._show(self._contents)

    def _number(self, name: str, least: float, most: float, default: float) -> float:
        """A field's number within these bounds. Text that is no number is left for Run to refuse."""
        value = self._fields[name].read()
        return max(least, min(value, most)) if isinstance(value, int | float) else default

    def _fill(self, **values: float) -> None:
        locale = QLocale()
        locale.setNumberOptions(QLocale.NumberOption.OmitGroupSeparator)
        for name, value in values.items():
            self._entries[name].setText(locale.toString(float(value), "g", 10))
        self._follow_fields()


class TrimPreview(ToolPreview):
    """The first and the last frame that the trim keeps."""

    def __init__(self, session: Session, fields: Mapping[str, ArgumentField]) -> None:
        super().__init__(fields, "start", "end")
        self.first, self.last = _FileStill(session, 122), _FileStill(session, 122)
        self._start, self.length, self._end = Label(kind="muted"), Label(), Label(kind="muted")
        self.slider = SpanSlider()
        self.slider.dragged.connect(self._take)
        times = row(self._start, None, self.length, None, self._end)
        self.setLayout(column(row(self.first, self.last), self.slider, times, None))

    def _take(self, span: Span) -> None:
        self._fill(start=span.start_ms / 1000, end=span.end_ms / 1000)

    def _show(self, contents: FileContents) -> None:
        whole = contents.info.duration_ms / 1000
        start = self._number("start", 0, whole, 0)
        span = Span(round(1000 * start), round(1000 * self._number("end", start, whole, whole)))
        self.slider.show_span(span, contents.info.duration_ms)
        self.first.show_frame(contents, span.start_ms)
        self.last.show_frame(contents, max(span.start_ms, span.end_ms - 1))
        self._start.setText(format_time(span.start_ms, 2))
        self._end.setText(format_time(span.end_ms, 2))
        self.length.setText(tr("Keeps {amount}", amount=format_time(span.end_ms - span.start_ms, 2)))


class CropPreview(ToolPreview):
    """The crop's box over the video's middle frame, with the Export dialog's shapes to start from."""

    def __init__(self, session: Session, fields: Mapping[str, ArgumentField]) -> None:
        super().__init__(fields, *Box._fields)
        self._size = (2, 2)
        self.still = _FileStill(session, _WIDTH * 9 // 16)
        self.frame = BoxFrame(self.still)
        self.still.placed.connect(self.frame.setGeometry)
        self.frame.dragged.connect(self._take)
        self.size_label = Label()
        shapes = [button(aspect, partial(self._take_shape, aspect)) for aspect in SHAPES]
        for shape, title in zip(shapes, SHAPES.values(), strict=True):
            shape.setToolTip(tr(title))
        hint = Label(tr("Drag over the picture to choose what to keep."), "muted", wrap=True)
        self.setLayout(column(self.still, row(self.size_label, None, *shapes), hint, None))

    def _take(self, box: Box) -> None:
        self._fill(**box._asdict())

    def _take_shape(self, aspect: Aspect) -> None:
        self._take(Crop(aspect).box(*self._size))

    def _show(self, contents: FileContents) -> None:
        assert contents.info.picture
        self._size = whole_width, whole_height = contents.info.picture.width, contents.info.picture.height
        x, y = round(self._number("x", 0, whole_width - 1, 0)), round(self._number("y", 0, whole_height - 1, 0))
        width = round(self._number("width", 1, whole_width - x, whole_width - x))
        height = round(self._number("height", 1, whole_height - y, whole_height - y))
        self.frame.show_box(Box(x, y, width, height), self._size)
        self.still.show_frame(contents, contents.info.duration_ms // 2)
        self.size_label.setText(tr("Keeps {width} × {height}", width=width, height=height))
