"""Laying out the user's text, in whatever direction its script runs."""

import unicodedata

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption


def text_option(
    text: str, alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeading, wrap: bool = True
) -> QTextOption:
    """The first letter decides the direction, as it does in a text field."""
    first = next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L")
    option = QTextOption(alignment)
    option.setTextDirection(Qt.LayoutDirection.LeftToRight if first == "L" else Qt.LayoutDirection.RightToLeft)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere if wrap else QTextOption.WrapMode.NoWrap)
    return option
