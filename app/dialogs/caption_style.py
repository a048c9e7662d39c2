"""The look and the limits of captions, chosen beside a picture that shows them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontDatabase, QImage, QLinearGradient, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QDoubleSpinBox, QLayout, QPushButton, QWidget

from app.caption_painting import paint_caption
from app.dialogs.base import FittedDialog
from app.pickers import Picker
from app.theme import theme
from app.widgets import Form, Label, button, column, named, row
from core.media.burning.fonts import font_problem
from core.messages import mark, tr
from core.model.caption_style import PRESETS, RANGES, STYLE_TITLES, CaptionStyle, Limits, Position, limits_for
from core.model.captions.track import CaptionTrack

_POSITIONS: dict[Position, str] = {"bottom": mark("Bottom"), "middle": mark("Middle"), "top": mark("Top")}
# For each number: its title, its suffix, and how much one step changes it.
_NUMBERS = {
    "size": (mark("Size"), "%", 0.5),
    "outline": (mark("Outline"), "%", 1),
    "box_opacity": (mark("Box"), "%", 5),
    "second_size": (mark("Source text"), "%", 5),
    "margin": (mark("Distance from the edge"), "%", 1),
    "line_length": (mark("Characters in a line"), "", 1),
    "line_count": (mark("Lines at once"), "", 1),
    "reading_speed": (mark("Characters a second"), "", 1),
    "least_duration_ms": (mark("Least duration"), " ms", 100),
}
_LIMITS = [name for name in _NUMBERS if name in Limits._fields]
_COLOURS = {
    "colour": mark("Text colour"),
    "outline_colour": mark("Outline colour"),
    "box_colour": mark("Box colour"),
    "second_colour": mark("Source text colour"),
}


def style_picker() -> Picker:
    return Picker(tr("Style"), ((name, tr(title)) for name, title in STYLE_TITLES.items()))


class CaptionStyleDialog(FittedDialog):
    """`sample` lays out a caption in a style, and `still` is the picture behind it, which may be null."""

    chosen = Signal(object)
    """The `CaptionStyle`, when the person saves it."""

    def __init__(
        self, parent: QWidget, style: CaptionStyle, sample: Callable[[CaptionStyle], CaptionTrack], still: QImage
    ) -> None:
        super().__init__(parent, tr("Caption style"))
        self.caption_style, self._sample = style, sample
        self.preview = _CaptionPreview(still)
        self.problem = Label(kind="warning", wrap=True)
        families = [(family, family) for family in dict.fromkeys([*QFontDatabase.families(), style.font]) if family]
        usable = [choice for choice in families if not replace(style, font=choice[0]).fault()]
        self.pickers = {
            "font": Picker(tr("Font"), [("", tr("Sans-serif")), *usable]),
            "position": Picker(tr("Position"), ((key, tr(title)) for key, title in _POSITIONS.items())),
        }
        self.preset = style_picker()
        self.preset.chosen.connect(lambda name: self._show(PRESETS[name]))
        self.bold = QCheckBox(tr("Bold"))
        self.bold.clicked.connect(lambda checked: self._change("bold", checked))
        self.numbers = {name: self._number(name) for name in _NUMBERS}
        self.colours = {name: self._swatch(name) for name in _COLOURS}
        for name, picker in self.pickers.items():
            picker.chosen.connect(partial(self._change, name))
        self.automatic = QCheckBox(tr("Limits that suit the language and the picture"))
        self.automatic.clicked.connect(self._choose_limits)
        self.accepted.connect(lambda: self.chosen.emit(self.caption_style))
        self.for_series = button(tr("Save for the series"), self.accept)
        """Whoever opens the dialog shows and connects it, if the project is an episode."""
        self.lay_out(
            self._content(), primary=button(tr("Save"), self.accept, "primary"), extra=self.for_series, width=860
        )
        self.for_series.hide()
        self._show(style)

    def _content(self) -> QLayout:
        def coloured(number: str, colour: str) -> tuple[str, QLayout]:
            return tr(_NUMBERS[number][0]), row(self.numbers[number], self.colours[colour])

        look = Form(
            (tr("Start from"), self.preset),
            (tr("Font"), row(self.pickers["font"], self.bold)),
            coloured("size", "colour"),
            coloured("outline", "outline_colour"),
            coloured("box_opacity", "box_colour"),
            coloured("second_size", "second_colour"),
            (tr("Position"), row(self.pickers["position"], self.numbers["margin"])),
            label_width=84,
        )
        limits = [(tr(_NUMBERS[name][0]), self.numbers[name]) for name in _LIMITS]
        return column(
            row(self.preview, look, spacing=20),
            self.problem,
            self.automatic,
            row(Form(*limits[:2], label_width=150), Form(*limits[2:], label_width=150), spacing=20),
            spacing=12,
        )

    def _number(self, name: str) -> QDoubleSpinBox:
        title, suffix, step = _NUMBERS[name]
        field = named(QDoubleSpinBox(suffix=suffix, singleStep=step), tr(title))
        field.setKeyboardTracking(False)
        field.setToolTip(tr(title))
        field.setDecimals(1 if step < 1 else 0)
        field.setRange(*RANGES[name])
        is_whole = name in _LIMITS and name != "reading_speed"
        field.valueChanged.connect(lambda value: self._change(name, round(value) if is_whole else value))
        return field

    def _swatch(self, name: str) -> QPushButton:
        def choose() -> None:
            dialog = QColorDialog(QColor(getattr(self.caption_style, name)), self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle(tr(_COLOURS[name]))
            dialog.colorSelected.connect(lambda colour: self._change(name, colour.name().upper()))
            dialog.open()

        swatch = named(button("", choose), tr(_COLOURS[name]))
        swatch.setToolTip(tr(_COLOURS[name]))
        swatch.setIconSize(QSize(32, 14))
        swatch.setFixedWidth(56)
        return swatch

    def _choose_limits(self, is_automatic: bool) -> None:
        limits = PRESETS[self.caption_style.preset] if is_automatic else self._limits()
        self._show(replace(self.caption_style, **{name: getattr(limits, name) for name in _LIMITS}))

    def _limits(self) -> Limits:
        return limits_for(self.caption_style, self.preview.track.language, self.preview.track.aspect)

    def _change(self, name: str, value: Any) -> None:
        self._show(replace(self.caption_style, **{name: value}))

    def _show(self, style: CaptionStyle) -> None:
        self.caption_style = style
        self.preview.track = self._sample(style)
        self.preview.update()
        self.problem.say(font_problem(self.preview.track))
        self.preset.set_value(style.preset)
        self.bold.setChecked(style.bold)
        self.automatic.setChecked(all(getattr(style, name) == getattr(PRESETS[style.preset], name) for name in _LIMITS))
        for name, picker in self.pickers.items():
            picker.set_value(getattr(style, name))
        limits = self._limits()._asdict()
        for name, field in self.numbers.items():
            field.blockSignals(True)
            field.setValue(limits[name] if getattr(style, name) is None else getattr(style, name))
            field.blockSignals(False)
            field.setEnabled(name not in limits or not self.automatic.isChecked())
        for name, swatch in self.colours.items():
            swatch.setIcon(_patch(getattr(style, name)))
            swatch.setAccessibleDescription(getattr(style, name))
        for control in (self.numbers["outline"], self.colours["outline_colour"]):
            control.setEnabled(not style.box_opacity)
        self.numbers["margin"].setEnabled(style.position != "middle")


class _CaptionPreview(QWidget):
    def __init__(self, still: QImage) -> None:
        super().__init__(accessibleName=tr("Preview"))
        self.track = CaptionTrack("", ())
        self._still = still
        self.setFixedSize(464, 290)

    def paintEvent(self, event: QPaintEvent) -> None:
        shape = QSize(round(1000 * self.track.aspect), 1000)
        picture = QRect(QPoint(), shape.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        picture.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("screen"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            # With no picture, the caption is shown against both dark and light.
            backdrop = QLinearGradient(picture.topLeft(), picture.topRight())
            backdrop.setStops([(0, QColor("#23303f")), (1, QColor("#c9d3de"))])
            painter.fillRect(picture, backdrop)
            painter.drawImage(picture, self._still)
            for caption in self.track.captions[:1]:
                paint_caption(painter, picture, caption, self.track.style, self.track.language)


def _patch(colour: str) -> QPixmap:
    patch = QPixmap(64, 28)
    patch.fill(theme.colour("outline"))
    with QPainter(patch) as painter:
        painter.fillRect(patch.rect().adjusted(2, 2, -2, -2), QColor(colour))
    return patch
