"""Choosing and hearing the lines that make up a speaker's reference clip."""

from PySide6.QtCore import QLocale, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from app.timecode import format_time
from app.widgets import Label, button, column, fit_rows, plain_tip, row, table
from core.commands.cloning import ReferenceClip
from core.messages import tr
from core.model.reference_clip import LONGEST_MS, SHORTEST_MS, Excerpt, length_ms
from core.model.spans import Spans

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ReferenceEditor(QWidget):
    changed = Signal()
    play_wanted = Signal(object)
    """Carries the spans to play."""
    stop_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.clip = ReferenceClip([], (), ())
        self._items: list[QTreeWidgetItem] = []
        self.lines = table(tr("Voice sample"), tr("Line"), tr("Time"), tr("Length"), tr("Sound"))
        for section in (1, 2, 3):
            self.lines.header().setSectionResizeMode(section, QHeaderView.ResizeMode.ResizeToContents)
        self.lines.itemChanged.connect(self._count)
        self.lines.itemDoubleClicked.connect(self._play_line)
        self.total = Label(wrap=True)
        self._play = button(tr("Hear the sample"), lambda: self.play_wanted.emit(self.spans), "", "play")
        stop = button(tr("Stop"), self.stop_wanted.emit, "quiet")
        self._reset = button(tr("Use the cleanest"), lambda: self._tick(self.clip.cleanest), "quiet")
        controls = row(self._play, stop, self.total, self._reset)
        controls.setStretchFactor(self.total, 1)
        self.setLayout(column(self.lines, controls))

    @property
    def chosen(self) -> list[Excerpt]:
        pairs = zip(self.clip.excerpts, self._items, strict=True)
        return [one for one, item in pairs if item.checkState(0) == _CHECKED]

    @property
    def spans(self) -> Spans:
        return tuple(sorted(one.span for one in self.chosen))

    @property
    def is_usable(self) -> bool:
        return SHORTEST_MS <= length_ms(self.chosen) <= LONGEST_MS

    def show_clip(self, clip: ReferenceClip) -> None:
        """The chosen lines come first, since they would be hard to find among dozens."""
        excerpts = sorted(clip.excerpts, key=lambda one: one.span not in clip.chosen)
        self.clip, self._items = ReferenceClip(excerpts, clip.chosen, clip.cleanest), []
        for one in excerpts:
            sound = tr("Distorted") if one.is_clipped else tr("Music or noise") if one.is_noisy else tr("Clean")
            item = QTreeWidgetItem([one.text or "…", format_time(one.start_ms, 0), _seconds(one.duration_ms), sound])
            item.setToolTip(0, plain_tip(one.text))
            self._items.append(item)
        self.lines.clear()
        self.lines.addTopLevelItems(self._items)
        self._tick(clip.chosen)
        fit_rows(self.lines, 5)

    def _tick(self, spans: Spans) -> None:
        for one, item in zip(self.clip.excerpts, self._items, strict=True):
            item.setCheckState(0, _CHECKED if one.span in spans else _UNCHECKED)

    def _count(self) -> None:
        chosen = self.chosen
        length = _seconds(length_ms(chosen))
        if not self.is_usable:
            self.total.say(tr("{length}. Choose from 10 to 20 s.", length=length), "danger")
        elif any(one.is_clipped or one.is_noisy for one in chosen):
            self.total.say(tr("{length}. The clone may pick up its noise.", length=length), "warning")
        else:
            self.total.say(length, "muted")
        self._play.setEnabled(bool(chosen))
        self._reset.setEnabled(self.spans != self.clip.cleanest)
        self.changed.emit()

    def _play_line(self, item: QTreeWidgetItem) -> None:
        self.play_wanted.emit((self.clip.excerpts[self.lines.indexOfTopLevelItem(item)].span,))


def _seconds(duration_ms: int) -> str:
    return f"{QLocale().toString(duration_ms // 100 / 10, 'f', 1)} s"
