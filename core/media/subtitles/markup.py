"""Between plain text and the markup of subtitle formats. What `escape` writes never reads back as markup."""

import html
import re
import unicodedata

from core.media.plans import SubtitleFormat
from core.scripts import without_direction_marks

_JOINER = "\u2060"
"""SRT and ASS have no escapes, so this invisible character keeps a user's `<i>` or `\\N` from being markup."""

_OPENS_MARKUP = re.compile(r"<(?=\s*[/\w])|&(?=#?\w+;)|\\(?=\w)|-(?=>)")
_ANY_MARKUP = re.compile(r"[<{&\\]")
_TAG_NAME = "(?:[bciuspv]|em|strong|font|span|lang|ruby|rt)"
_TAG = re.compile(
    rf"< ?/? ?{_TAG_NAME}(?:\s*|\.[^<>]*|\s+[\w-]+\s?=[^<>]*)>|<(?:v|lang|font|span)\s[^<>]*>"
    r"|<\d[\d:.]+>|\{(?:\\|[yY]:)[^{}]*\}",
    re.I,
)
"""What follows a short name must look like a class or an attribute, since "a < b and c > d" is text."""
_READING_AID = re.compile(r"<rt>[^<]*", re.I)
_BREAK = re.compile(r"(?i:<br ?/?>)|\\N")
_ENTITY = re.compile(r"&#?\w{1,32};")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\u2060\ufeff]")
_MISDECODED_NOTE = re.compile(r"¶(?!¶? ?\d)")
"""Captions that were taken from television often have a paragraph sign where the musical note was."""
_ASS_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")
_ASS_OVERRIDE = re.compile(r"\{[^{}]*\}")


def escape(text: str, format: SubtitleFormat) -> str:
    """A cue's wrapped text as it stands in a file or track of this format. Its line breaks stay line breaks."""
    lines = [line for line in _INVISIBLE.sub("", text).splitlines() if line.strip()]
    text = "\n".join(lines)
    if format == "vtt":
        text = html.escape(text, quote=False)
        return re.sub(r"\\(?=\w)|\{(?=\\|[yY]:)", rf"\g<0>{_JOINER}", text)
    # Players hide whatever stands in braces, and no escape for them works in all.
    text = _OPENS_MARKUP.sub(rf"\g<0>{_JOINER}", text).replace("{", "｛").replace("}", "｝")
    if format == "ass":
        return text.replace("\\\n", f"\\{_JOINER}\n").replace("\n", r"\N")
    return text


def plain_from_html(text: str) -> str:
    """The plain text of an SRT or WebVTT cue. Its rows stay apart."""
    if not _ANY_MARKUP.search(text):
        return _rows(text)
    text = _TAG.sub("", _READING_AID.sub("", _BREAK.sub("\n", text)))
    return _rows(_ENTITY.sub(lambda match: html.unescape(match[0]), text))


def plain_from_ass(text: str) -> str:
    text = text.replace(r"\{", "\0(").replace(r"\}", "\0)")
    text = _ASS_OVERRIDE.sub("", _ASS_DRAWING.sub("", text)).replace("\0(", "{").replace("\0)", "}")
    return _rows(re.sub(r"\\[nN]", "\n", text).replace(r"\h", " "))


def _rows(text: str) -> str:
    """Accents are joined to their letters: translators and voices don't know them apart."""
    lines = unicodedata.normalize("NFC", _MISDECODED_NOTE.sub("♪", _INVISIBLE.sub("", text))).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if without_direction_marks(line).strip())
