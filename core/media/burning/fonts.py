"""Whether this computer's fonts can draw a text. A caption is never burned in as a row of boxes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from struct import Struct

import regex
from babel import Locale
from PySide6.QtCore import QLocale
from PySide6.QtGui import QFont, QFontDatabase, QRawFont

from core.errors import Code, DubroomError
from core.media.burning.shaping import shaped, start_qt
from core.messages import current_language, tr
from core.model.caption_style import CaptionStyle
from core.model.captions.track import CaptionTrack

_EMOJI, _HAN, _NO_SCRIPT = "Zsye", "Hani", "Zyyy"  # Scripts are named as in ISO 15924.
_PACKAGES = dict.fromkeys((_HAN, "Hira", "Kana", "Hang", "Bopo"), "fonts-noto-cjk") | {_EMOJI: "fonts-noto-color-emoji"}
_MOST_LISTED = 5
_WINDOWS_METRICS = Struct(">74xHH")
"""usWinAscent and usWinDescent, in a font's OS/2 table."""


def check_fonts(track: CaptionTrack) -> None:
    texts = [(one.lines, track.language) for one in track.captions] + [(one.second_lines, "") for one in track.captions]
    _check(texts, track.style)


def check_languages(languages: Iterable[str], style: CaptionStyle) -> None:
    """Check the fonts before any caption exists. Each language's name for itself stands for its script."""
    _check([((QLocale(language).nativeLanguageName(),), language) for language in languages], style)


def font_problem(track: CaptionTrack) -> str:
    """What `check_fonts` would say, or nothing."""
    try:
        check_fonts(track)
    except DubroomError as error:
        return error.message
    return ""


def line_height(style: CaptionStyle) -> float | None:
    """The height by which ASS players size the style's font, in ems. None if the font is not installed."""
    start_qt()
    font = QRawFont.fromFont(QFont(style.font, weight=QFont.Weight.Bold if style.bold else QFont.Weight.Normal))
    table = font.fontTable("OS/2").data()
    if not QFontDatabase.hasFamily(style.font) or len(table) < _WINDOWS_METRICS.size:
        return None
    return float(sum(_WINDOWS_METRICS.unpack_from(table)) / font.unitsPerEm())


def _check(texts: Sequence[tuple[tuple[str, ...], str]], style: CaptionStyle) -> None:
    start_qt()
    if style.font and not QFontDatabase.hasFamily(style.font):
        message = tr("The captions' font, {font}, is not installed. Install it, or choose another.", font=style.font)
        raise DubroomError(Code.FONT_MISSING, message, scripts=[])
    suspects = {
        character: language
        for lines, language in dict.fromkeys(texts)
        if lines and _lacks_glyphs(lines, style, language)
        for character in regex.findall(r"\X", " ".join(lines))
    }
    missing = [each for each, language in suspects.items() if each.strip() and _lacks_glyphs([each], style, language)]
    if missing:
        raise _refusal(missing)


def _lacks_glyphs(lines: Sequence[str], style: CaptionStyle, language: str) -> bool:
    """Glyph 0 is every font's box. Qt's own font of boxes has no name, and macOS's is LastResort."""
    return any(
        0 in run.glyphIndexes() or run.rawFont().familyName().lstrip(".") in ("", "LastResort")
        for runs in shaped(lines, style, language)
        for run in runs
    )


def _refusal(missing: Sequence[str]) -> DubroomError:
    scripts = _scripts_of("".join(missing))
    if not scripts:
        listed = ", ".join(" ".join(f"U+{ord(each):04X}" for each in one[:3]) for one in missing[:_MOST_LISTED])
        message = tr(
            "No font on this computer has these characters of the captions: {characters}. Remove them from the text, "
            "or install a font that has them.",
            characters=listed,
        )
        return DubroomError(Code.FONT_MISSING, message, scripts=[_NO_SCRIPT])
    names = dict(Locale(current_language()).scripts) | {_HAN: tr("Chinese characters")}
    message = tr(
        "No font on this computer can draw {scripts} ({example}), so the captions can't be burned in. Install one, "
        "such as Noto (on Debian or Ubuntu: {packages}), or export the captions as a track or a file.",
        scripts=", ".join(names.get(script, script) for script in scripts),
        example=" ".join(missing[:_MOST_LISTED]),
        packages=" ".join(dict.fromkeys(_PACKAGES.get(script, "fonts-noto-core") for script in scripts)),
    )
    return DubroomError(Code.FONT_MISSING, message, scripts=scripts)


def _scripts_of(text: str) -> list[str]:
    scripts = []
    for script in (code for code in map(str, Locale("en").scripts) if not code.startswith(("Z", "Q"))):
        with suppress(regex.error):  # Some codes, such as Hans, name a way of writing and no set of characters.
            scripts += [script] if regex.search(rf"\p{{Script={script}}}", text) else []
    return scripts + ([_EMOJI] if regex.search(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]", text) else [])
