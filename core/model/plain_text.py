"""Text that has been through a spreadsheet or an editor."""

import re
import unicodedata

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff\ufffe\uffff]")
_LINE_BREAK = re.compile(r"\r+\n?")


def tidied(text: str) -> str:
    """The text without what such programs add, drop or change unasked."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", text))
    return unicodedata.normalize("NFC", text.strip())
