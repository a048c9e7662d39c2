"""Small widgets in the app's look. None of them reads its text as markup, since much of it is the user's."""

import html
from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from app.icons import icon
from app.text_direction import text_option

B = TypeVar("B", bound=QBoxLayout)
W = TypeVar("W", bound=QWidget)
LayoutItem = QWidget | QLayout | int | None
"""In a row or a column, a number is a gap and None takes up the spare room."""


class Label(QLabel):
    """`kind` is one of muted, strong, heading, title, success, warning and danger."""

    def __init__(self, text: str = "", kind: str = "", *, wrap: bool = False, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("kind", kind)
        self.setWordWrap(wrap)

    def say(self, text: str, kind: str | None = None) -> None:
        """Set the text, and hide the label if the text is empty."""
        self.setText(text)
        self.setVisible(bool(text))
        if kind is not None:
            restyle(self, "kind", kind)


class ElidedLabel(Label):
    """One line in its text's own direction, cut short with an ellipsis when it doesn't fit."""

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(min(40, self.sizeHint().width()), super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width() + 1)
        option = text_option(self.text(), wrap=False)
        option.setAlignment(option.alignment() | Qt.AlignmentFlag.AlignVCenter)
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect().toRectF(), text, option)


class Symbol(QWidget):
    """A decorative icon, which can't be clicked."""

    def __init__(self, name: str, colour: str = "muted", side: int = 20) -> None:
        super().__init__()
        self.setFixedSize(side, side)
        self.show_icon(name, colour)

    def show_icon(self, name: str, colour: str) -> None:
        self._icon = icon(name, colour)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Banner(QFrame):
    """A tinted message with buttons for its remedies. It is hidden while the message is empty."""

    _ICONS: ClassVar = {"accent": "info", "success": "check", "warning": "warning", "danger": "warning"}

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self._symbol = Symbol("info")
        self.label = Label(wrap=True)
        layout = row(self._symbol, self.label, *buttons, spacing=10, margins=(12, 9))
        layout.setStretchFactor(self.label, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, tone: str = "warning", icon_name: str = "") -> None:
        self.label.setText(text)
        self._symbol.show_icon(icon_name or self._ICONS[tone], tone)
        restyle(self, "tone", tone)
        self.setVisible(bool(text))


class Form(QFormLayout):
    def __init__(self, *rows: tuple[str, QWidget | QLayout], label_width: int = 120) -> None:
        super().__init__()
        self._label_width = label_width
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(16)
        self.setVerticalSpacing(10)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for title, field in rows:
            self.add(title, field)

    def add(self, title: str, field: QWidget | QLayout) -> None:
        label = Label(title)
        label.setMinimumHeight(30 if title else 0)  # A form aligns labels at the top, so match a field's height.
        label.setMinimumWidth(max(self._label_width, label.sizeHint().width()))
        if isinstance(field, QWidget) and title:
            label.setBuddy(field)
            field.setAccessibleName(title)
        self.addRow(label, field)


def named(widget: W, name: str, kind: str = "") -> W:
    """Give the widget its name for screen readers, and the `kind` that resources/style.qss selects it by."""
    widget.setAccessibleName(name)
    if kind:
        widget.setProperty("kind", kind)
        widget.ensurePolished()  # Otherwise a list would lay out its first rows without the style's padding.
    return widget


def frame(kind: str, layout: QLayout) -> QFrame:
    """`kind` is one of header, footer, card and drop, or empty for no decoration."""
    made = QFrame()
    made.setProperty("kind", kind)
    made.setLayout(layout)
    return made


def wide_column(least_width: int, *parts: LayoutItem, spacing: int = 8) -> QFrame:
    """A top-aligned column. Unlike a widget with a minimum width, it grows where a translation needs more room."""
    layout = column(*parts, None, spacing=spacing)
    layout.addStrut(least_width)
    return frame("", layout)


def search_field(name: str, on_change: Callable[[], object]) -> QLineEdit:
    field = named(QLineEdit(placeholderText=name, clearButtonEnabled=True, maxLength=255), name)
    field.addAction(icon("search", "muted"), QLineEdit.ActionPosition.LeadingPosition)
    field.textChanged.connect(lambda: on_change())
    return field


def table(name: str, *headings: str) -> QTreeWidget:
    """A flat table whose first column stretches to fill the width."""
    made = named(QTreeWidget(), name, "rows")
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setHeaderLabels(headings)
    made.header().setStretchLastSection(False)
    made.header().setDefaultSectionSize(115)
    made.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return made


def fit_rows(made: QTreeWidget, most: int) -> None:
    """Make a table as tall as its rows. Beyond `most` of them, it scrolls."""
    rows = min(made.topLevelItemCount(), most) * max(made.sizeHintForRow(0), 0)
    made.setFixedHeight(made.header().sizeHint().height() + rows + 2 * made.frameWidth() + 2)


def plain_tip(text: str) -> str:
    """Escape text for `setToolTip`, which would otherwise guess whether the text is HTML."""
    spacing = "pre-wrap" if len(text) > 80 else "pre"
    return f'<p style="white-space: {spacing}">{html.escape(text)}</p>' if text else ""


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Change a property that resources/style.qss selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, on_click: Callable[[], object], kind: str = "", icon_name: str = "") -> QPushButton:
    """`kind` is one of primary, quiet, warning and danger."""
    made = QPushButton(text.replace("&", "&&"), autoDefault=True)
    made.setProperty("kind", kind)
    if icon_name:
        made.setIcon(icon(icon_name, "on_accent" if kind == "primary" else "text"))
    made.clicked.connect(lambda: on_click())
    return made


def icon_button(icon_name: str, name: str, on_click: Callable[[], object]) -> QToolButton:
    made = named(QToolButton(), name)
    made.setIcon(icon(icon_name))
    made.setIconSize(QSize(18, 18))
    made.setToolTip(plain_tip(name))
    made.clicked.connect(lambda: on_click())
    return made


def row(*parts: LayoutItem, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: LayoutItem, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def delete_widgets(widgets: Iterable[QWidget]) -> None:
    """They are hidden at once, and deleted only after the click that may have led here has been handled."""
    for widget in widgets:
        widget.hide()
        widget.deleteLater()


def _filled(layout: B, parts: tuple[LayoutItem, ...], spacing: int, margins: tuple[int, int]) -> B:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins, *margins)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        elif part is None:
            layout.addStretch(1)
        else:
            layout.addSpacing(part)
    return layout
