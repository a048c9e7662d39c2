"""The light and dark looks. Widgets that paint themselves ask `theme.colour` each time, and so follow a change."""

from string import Template
from typing import Literal

from PySide6.QtCore import QDir, QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

import resources

Choice = Literal["system", "light", "dark"]

# Light, then dark. Every colour for text has a contrast of at least 4.5 on window, surface and its own soft tint.
COLOURS = {
    "window": ("#f4f5f8", "#16181d"),
    "surface": ("#ffffff", "#1f2229"),
    "alternate": ("#f8f9fb", "#23262e"),
    "control": ("#ffffff", "#2b2f39"),
    "hover": ("#e9ebf1", "#343945"),
    "border": ("#dadde5", "#343945"),
    "outline": ("#bfc4d0", "#4a5060"),
    "text": ("#1b1e26", "#e8eaf0"),
    "muted": ("#5c6373", "#a0a7b6"),
    "disabled": ("#9fa5b2", "#666d7c"),
    "accent": ("#4f4bd8", "#a3a1ff"),
    "accent_fill": ("#4f4bd8", "#605ce6"),
    "accent_hover": ("#423ec2", "#6d69f0"),
    "accent_soft": ("#e6e5fc", "#33335e"),
    "on_accent": ("#ffffff", "#ffffff"),
    "success": ("#14703f", "#62d295"),
    "success_soft": ("#dff4e7", "#1c3a2b"),
    "warning": ("#8a5600", "#f2be5c"),
    "warning_soft": ("#fdf0d5", "#41351a"),
    "danger": ("#b92631", "#ff8f95"),
    "danger_soft": ("#fde6e7", "#47242a"),
    "screen": ("#101114", "#0b0c0e"),
}
_SPEAKERS = (
    ("#3b73d9", "#6ea2ff"),
    ("#0f8a80", "#45cfc1"),
    ("#a04bc4", "#cf8cf0"),
    ("#b8641a", "#f0a060"),
    ("#568a1e", "#9ccc5c"),
    ("#c43f83", "#f585bb"),
)
_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window,),
    "surface": (_Role.Base, _Role.ToolTipBase),
    "alternate": (_Role.AlternateBase,),
    "control": (_Role.Button, _Role.Light),
    "border": (_Role.Mid, _Role.Midlight),
    "outline": (_Role.Dark, _Role.Shadow),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Link, _Role.LinkVisited),
    "accent_fill": (_Role.Highlight, _Role.Accent),
    "on_accent": (_Role.HighlightedText, _Role.BrightText),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.is_dark = False
        self._started = False

    def colour(self, name: str) -> QColor:
        return QColor(COLOURS[name][self.is_dark])

    def speaker_colour(self, number: int) -> QColor:
        return QColor(_SPEAKERS[number % len(_SPEAKERS)][self.is_dark])

    def apply(self, choice: Choice) -> None:
        hints = QApplication.styleHints()
        self._choice = choice
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        hints.setColorScheme(schemes.get(choice, Qt.ColorScheme.Unknown))  # The title bar and native dialogs follow it.
        if not self._started:
            QApplication.setStyle("Fusion")
            QDir.addSearchPath("icons", resources.FOLDER / "icons")
            hints.colorSchemeChanged.connect(self._paint)
        self._paint()

    def _paint(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        is_dark = self._choice == "dark" or (self._choice == "system" and system_is_dark)
        application = QApplication.instance()
        if (self._started and is_dark == self.is_dark) or not isinstance(application, QApplication):
            return
        self._started, self.is_dark = True, is_dark
        palette = QPalette()
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, self.colour(name))
        for role in _PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.colour("disabled"))
        application.setPalette(palette)
        sheet = Template((resources.FOLDER / "style.qss").read_text(encoding="utf-8"))
        points = QApplication.font().pointSizeF()
        sizes = {"heading_size": f"{points * 1.15:.1f}pt", "title_size": f"{points * 1.6:.1f}pt"}
        application.setStyleSheet(sheet.substitute({name: pair[is_dark] for name, pair in COLOURS.items()} | sizes))
        self.changed.emit()


theme = Theme()
