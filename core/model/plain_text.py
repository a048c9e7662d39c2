"""Text that has been through a spreadsheet or an editor."""

import re
import unicodedata

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff\ufffe\uffff]")
_LINE_BREAK = re.compile(r"\r+\n?")
_LEGACY_ENCODINGS = ("cp1252", "cp1250", "cp1251", "latin-1", "mac-roman")


def tidied(text: str) -> str:
    """The text without what such programs add, drop or change unasked."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", text))
    return unicodedata.normalize("NFC", text.strip())


def is_garbled(original: str, returned: str) -> bool:
    """Whether one of the original's letters came back as a legacy encoding shows UTF-8, such as ü as Ã¼."""
    lost = (letter.encode(errors="replace") for letter in set(original) - set(returned) if not letter.isascii())
    misread = (letter.decode(encoding, errors="replace") for letter in lost for encoding in _LEGACY_ENCODINGS)
    return any(len(one) > 1 and one in returned for one in misread)
