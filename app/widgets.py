"""Small widgets in the app's look. None of them reads its text as markup, since much of it is the user's."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLabel, QLayout, QPushButton, QToolButton, QVBoxLayout, QWidget

from app.icons import icon

B = TypeVar("B", bound=QBoxLayout)
Part = QWidget | QLayout | int | None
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
        """Hidden while it has nothing to say."""
        self.setText(text)
        self.setVisible(bool(text))
        if kind is not None:
            restyle(self, "kind", kind)


class ElidedLabel(Label):
    """One line, which gives way when there is no room for it."""

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(min(40, self.sizeHint().width()), super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft, text)


def plain_tip(text: str) -> str:
    """For `setToolTip`, which would otherwise guess whether the text is HTML."""
    spacing = "pre-wrap" if len(text) > 80 else "pre"
    return f'<p style="white-space: {spacing}">{html.escape(text)}</p>' if text else ""


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Change a property that resources/style.qss selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, on_click: Callable[[], object], kind: str = "", icon_name: str = "") -> QPushButton:
    """`kind` is one of primary, quiet and danger."""
    made = QPushButton(text.replace("&", "&&"), autoDefault=True)
    made.setProperty("kind", kind)
    if icon_name:
        made.setIcon(icon(icon_name, "on_accent" if kind == "primary" else "text"))
    made.clicked.connect(lambda: on_click())
    return made


def icon_button(icon_name: str, name: str, on_click: Callable[[], object]) -> QToolButton:
    made = QToolButton(icon=icon(icon_name), iconSize=QSize(18, 18), toolTip=plain_tip(name), accessibleName=name)
    made.clicked.connect(lambda: on_click())
    return made


def row(*parts: Part, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def _filled(layout: B, parts: tuple[Part, ...], spacing: int, margins: tuple[int, int]) -> B:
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
