"""The Export dialog's choice of one language, some or all."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from app.pickers import Picker
from app.widgets import column, named
from core.languages import language_name
from core.messages import tr

EACH, TRACKS, SOME = "each", "tracks", "some"
"""The choices of several languages. No language has one of these as its tag."""
_CELL = QSize(142, 28)
_TAG = Qt.ItemDataRole.UserRole


class LanguageChoice(QWidget):
    changed = Signal()

    def __init__(self, wish: str | None, ticked: Sequence[str]) -> None:
        """`wish` is the person's last choice: EACH, TRACKS, SOME or a tag. It is selected whenever it is offered."""
        super().__init__()
        self.wish = wish
        self._ticked = set(ticked)
        self._tags: Sequence[str] = ()
        self.picker = Picker(tr("Language"))
        self.list = named(QListWidget(), tr("Languages to export"), "rows")
        self.list.setFlow(QListWidget.Flow.LeftToRight)
        self.list.setWrapping(True)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setGridSize(_CELL)
        self.setLayout(column(self.picker, self.list, spacing=6))
        self.setFocusProxy(self.picker)
        self.picker.chosen.connect(self._choose)
        self.list.itemChanged.connect(self._tick)

    @property
    def languages(self) -> tuple[str, ...]:
        chosen = self.picker.value
        if chosen == SOME:
            return tuple(tag for tag in self._tags if tag in self._ticked)
        return tuple(self._tags) if chosen in (EACH, TRACKS, None) else (chosen,)

    def offer(self, tags: Sequence[str], *, as_tracks: bool, as_package: bool, all_at_first: bool) -> None:
        """The first of `tags` is the current language. `as_tracks` offers all of them in one file."""
        self._tags = tags
        self.picker.clear()
        for tag in sorted(filter(None, tags)):
            self.picker.addItem(language_name(tag), tag)
        if len(tags) > 1:
            self.picker.addItem(
                tr("All languages") if as_package else tr("All languages, each in a file of its own"), EACH
            )
        if len(tags) > 1 and as_tracks:
            self.picker.addItem(tr("All languages, as the audio tracks of one file"), TRACKS)
        if len(tags) > 2:
            self.picker.addItem(tr("Some languages…"), SOME)
        wishes = (self.wish, EACH if all_at_first or self.wish in (TRACKS, SOME) else None, tags[0])
        self.picker.set_value(next((one for one in wishes if one and self.picker.findData(one) >= 0), None))
        if self._ticked.isdisjoint(tags):
            self._ticked = set(tags)
        with QSignalBlocker(self.list):
            self.list.clear()
            for tag in sorted(filter(None, tags)):
                item = QListWidgetItem(language_name(tag), self.list)
                item.setData(_TAG, tag)
                item.setSizeHint(_CELL)
                item.setCheckState(Qt.CheckState.Checked if tag in self._ticked else Qt.CheckState.Unchecked)
        self.list.setFixedHeight(_CELL.height() * (1 if len(tags) <= 3 else 2) + 10)
        self.list.setVisible(self.picker.value == SOME)

    def _choose(self, value: str) -> None:
        self.wish = value
        self.list.setVisible(value == SOME)
        self.changed.emit()

    def _tick(self, item: QListWidgetItem) -> None:
        self._ticked ^= {item.data(_TAG)}
        self.changed.emit()
