"""Drop-down lists of languages and other choices."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QCollator, Qt, Signal
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
)

from core.engines.models import catalog
from core.engines.models.whisper_languages import LANGUAGES
from core.languages import language_name
from core.messages import mark, tr
from core.model.project import SubtitleTracks

ENGINE_NAMES: dict[str, str] = {
    "recogniser": mark("Recogniser"),
    "translator": mark("Translator"),
    "voice": mark("Voice"),
    "separator": mark("Separator"),
}
SUBTITLE_TRACK_TITLES: dict[SubtitleTracks, str] = {
    "none": mark("None"),
    "translated": mark("Translation"),
    "source": mark("Original"),
    "both": mark("Both languages"),
}


class Picker(QComboBox):
    """Options are pairs of a value and its label. Only a person's choice emits `chosen`."""

    chosen = Signal(object)

    def __init__(self, name: str, options: Iterable[tuple[Any, str]] = ()) -> None:
        super().__init__(maxVisibleItems=16, minimumContentsLength=12)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.view().setProperty("kind", "rows")
        for value, label in options:
            self.addItem(label, value)
        self.activated.connect(self._choose)

    @property
    def value(self) -> Any:
        return self.currentData()

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(next((at for at in range(self.count()) if self.itemData(at) == value), 0))

    def set_options(self, options: Iterable[tuple[Any, str]]) -> None:
        """The value stays if it is still an option."""
        value = self.value
        self.clear()
        for one, label in options:
            self.addItem(label, one)
        self.set_value(value)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 640))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the combo box as Qt does, but end a label that doesn't fit with an ellipsis."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past the combo box must not change its value.

    def _choose(self) -> None:
        self.chosen.emit(self.value)


def speaker_count_picker() -> Picker:
    counts = [(count, str(count)) for count in range(1, 21)]
    return Picker(tr("Speakers"), [(None, tr("Detect automatically")), *counts])


def subtitle_tracks_picker() -> Picker:
    return Picker(tr("Subtitle tracks"), [(tracks, tr(title)) for tracks, title in SUBTITLE_TRACK_TITLES.items()])


def language_options(tags: Iterable[str]) -> list[tuple[str, str]]:
    """Each tag with its name, in the alphabetical order of the interface's language."""
    collator = QCollator()
    return sorted(((tag, language_name(tag)) for tag in tags), key=lambda option: collator.sortKey(option[1]))


class LanguagePicker(Picker):
    """The languages to dub into or, with `spoken`, those that can be recognised. `empty` names the choice of none."""

    def __init__(self, name: str, *, spoken: bool = False, empty: str = "") -> None:
        options = language_options(LANGUAGES if spoken else catalog.target_languages())
        super().__init__(name, [("", empty), *options] if empty else options)

    def set_value(self, value: str) -> None:
        if value and self.findData(value) < 0:
            self.addItem(language_name(value), value)
        super().set_value(value)
