"""Laying out the user's text, in whatever direction its script runs."""

import unicodedata

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption


def text_option(text: str, *, centred: bool = False, wrap: bool = True) -> QTextOption:
    """The first letter decides the direction, and the side that the lines start from."""
    first = next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L")
    side = Qt.AlignmentFlag.AlignLeft if first == "L" else Qt.AlignmentFlag.AlignRight
    option = QTextOption(Qt.AlignmentFlag.AlignCenter if centred else side | Qt.AlignmentFlag.AlignAbsolute)
    option.setTextDirection(Qt.LayoutDirection.LeftToRight if first == "L" else Qt.LayoutDirection.RightToLeft)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere if wrap else QTextOption.WrapMode.NoWrap)
    return option
