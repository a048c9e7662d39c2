"""Lines of text turned into glyphs, by Qt's text engine: it joins, orders and falls back between fonts.

Every line is shaped at one size and without hinting, and is scaled when it is drawn. So a small preview and a 4K
picture show the same shapes in the same places.
"""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import regex
from PySide6.QtCore import QLocale, QLoggingCategory, QPointF, Qt
from PySide6.QtGui import QFont, QGlyphRun, QGuiApplication, QTextLayout, QTextOption

from core.languages import base_language
from core.model.caption_style import CaptionStyle
from core.scripts import DIRECTION_MARKS

EM = 128
"""The size of shaped text, in pixels."""

# The window and a worker have different default fonts, so the families are named. Qt adds the system's others.
_SANS = {"win32": ("Segoe UI",), "darwin": ("Helvetica Neue",)}.get(
    sys.platform, ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans Devanagari", "Noto Sans Thai")
)
# These languages share characters that each draws in its own way. The families are Linux's, Windows's and macOS's.
_HAN = {
    "ja": ("Noto Sans CJK JP", "Yu Gothic", "Hiragino Sans"),
    "ko": ("Noto Sans CJK KR", "Malgun Gothic", "Apple SD Gothic Neo"),
    "simplified": ("Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC"),
    "traditional": ("Noto Sans CJK TC", "Microsoft JhengHei", "PingFang TC"),
}
_CONTROLS = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}\ufffc]")


@cache
def start_qt() -> None:
    """Fonts need an application, which lasts as long as the process. Call this only in a worker or in the window."""
    QLoggingCategory.setFilterRules("qt.text.font.db=false")  # It reports each font that it passes over for a script.
    if QGuiApplication.instance() is None:
        # The offscreen platform doesn't see Windows's fonts, and Windows's own platform needs no screen.
        platform = "windows" if sys.platform == "win32" else "offscreen"
        # The theme is named because the environment may name the desktop's, which would look for a screen.
        QGuiApplication(["dubroom", "-platform", platform, "-platformtheme", platform])


def shaped(lines: Sequence[str], style: CaptionStyle, language: str) -> list[list[QGlyphRun]]:
    """The glyphs of each line of one text. A line starts near x = 0, and has its baseline at y = 0."""
    start_qt()
    text = " ".join(lines)
    font = _font(style.font, style.bold, _han_forms(text, language))
    direction = _direction(text, language)
    own = Qt.LayoutDirection.LayoutDirectionAuto
    return [_runs(line, font, own if line.startswith(tuple(DIRECTION_MARKS)) else direction) for line in lines]


def _runs(text: str, font: QFont, direction: Qt.LayoutDirection) -> list[QGlyphRun]:
    option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setTextDirection(direction)
    option.setWrapMode(QTextOption.WrapMode.NoWrap)
    option.setUseDesignMetrics(True)
    layout = QTextLayout(_CONTROLS.sub(" ", text).strip(), font)
    layout.setTextOption(option)
    layout.beginLayout()
    line = layout.createLine()
    line.setNumColumns(2 * len(text))
    layout.endLayout()
    line.setPosition(QPointF(0, -line.ascent()))
    return layout.glyphRuns()


@lru_cache(maxsize=32)
def _font(family: str, bold: bool, han_forms: str) -> QFont:
    font = QFont([*filter(None, [family]), *_SANS, *_HAN.get(han_forms, ()), "sans-serif"])
    font.setStyleHint(QFont.StyleHint.SansSerif)
    font.setPixelSize(EM)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _han_forms(text: str, language: str) -> str:
    """Whose forms of the Chinese characters the text needs. It is empty for a text that has none of these scripts."""
    if not regex.search(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]", text):
        return ""
    if base_language(language) == "ja" or regex.search(r"[\p{Hiragana}\p{Katakana}]", text):
        return "ja"
    if base_language(language) == "ko" or regex.search(r"\p{Hangul}", text):
        return "ko"
    return "traditional" if QLocale(language).script() == QLocale.Script.TraditionalHanScript else "simplified"


def _direction(text: str, language: str) -> Qt.LayoutDirection:
    """The first letter decides, except that Arabic or Hebrew may open with a name in Latin letters."""
    leftwards = [kind != "L" for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")]
    expected = QLocale(language).textDirection() == Qt.LayoutDirection.RightToLeft
    return (
        Qt.LayoutDirection.RightToLeft
        if any(leftwards if expected else leftwards[:1])
        else Qt.LayoutDirection.LeftToRight
    )
