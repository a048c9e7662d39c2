"""A subtitle file's bytes to text. Sheets are decoded the same way.

Decoding is strict: a file that mixes UTF-8 with another encoding is refused, naming the line. A mix of two legacy code
pages can't be told from a clean file, as chardet is just as confident of it, so it is read in the likelier one.
"""

import codecs
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

from core.errors import Code, DubroomError, Notice, invalid
from core.messages import tr

_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]*m")
"""Text that was saved from a terminal has ANSI colour codes, and chardet then takes it for binary."""
_NUMBERS_AND_TIMES = re.compile(rb"(?<![^\r\n])[\d:,. >-]+(?![^\r\n])")
"""Cue numbers and times are alike in every code page, and make chardet misread short files twice as often."""
_LINE_BREAK = re.compile(r"\r*\n|\r")
_UNDECODED = re.compile("[\udc80-\udcff]")
"""What the `surrogateescape` error handler leaves for each byte that it can't decode."""
_PUNCTUATION_OR_SYMBOL = re.compile("[\u2010-\u27bf]")
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")
_ASCII = bytes(range(128))
_TELLING_BYTES = 30
"""With fewer bytes than this outside ASCII, several code pages may fit a file equally well."""
_LONGEST_ACCIDENT = 5
"""A line in a legacy encoding is at times valid UTF-8 as well, but hardly ever with more letters than this."""


@dataclass(frozen=True, slots=True)
class Decoded:
    lines: list[str]
    encoding: str
    """Python's name for the encoding."""
    warnings: tuple[Notice, ...] = ()


def decode(content: bytes, name: str, named_encoding: str = "") -> Decoded:
    """A file that is UTF-8 is read as such whatever is named, so one name serves a transcript and its translation."""
    named = named_encoding and _known(named_encoding)
    encoding = "utf-8" if _is_mostly_utf_8(content) else named or _detected(content, name)
    is_guess = not named and not encoding.startswith("utf")
    try:
        lines = _LINE_BREAK.split(content.decode(encoding).replace("\ufeff", ""))
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding, "replace")
        raise _other_encoding(name, len(_LINE_BREAK.split(before)), encoding) from None
    if is_guess and (line := _first_utf_8_line(content, lines)):
        raise _other_encoding(name, line, encoding)
    if not (is_guess and 0 < len(content.translate(None, _ASCII)) < _TELLING_BYTES):
        return Decoded(lines, encoding)
    message = tr(
        "{name} has too few special letters to be sure of its encoding, and was read as {encoding}: “{line}”. If that "
        "is wrong, start again and name the encoding.",
        name=name,
        encoding=encoding,
        line="".join(filter(str.isprintable, next(line for line in lines if not line.isascii())))[:120],
    )
    return Decoded(lines, encoding, (Notice("encodingGuessed", message),))


def _known(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        "".encode(encoding)  # This refuses a codec that is not for text, such as base64.
        if (name := codecs.lookup(encoding).name) not in _NOT_FOR_FILES:
            return name
    message = tr(
        "{field} names no encoding. Use one such as windows-1250, koi8-u or shift_jis.", field="subtitleEncoding"
    )
    raise invalid("subtitleEncoding", message)


def _detected(content: bytes, name: str) -> str:
    import chardet  # deferred: most files are UTF-8, and it is slow to import

    sample = content if b"\0" in content else _legacy_text(content)
    found = chardet.detect(sample, max_bytes=len(content) + 1, prefer_superset=True, compat_names=False)
    if not found["encoding"]:
        message = tr("{name} is not text in a known encoding. Save it as UTF-8 and try again.", name=name)
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)
    return codecs.lookup(found["encoding"]).name


def _legacy_text(content: bytes) -> bytes:
    """The text for chardet, without lines pasted in as UTF-8, which would rule out an encoding such as EUC-KR."""
    lines = _NUMBERS_AND_TIMES.sub(b"", _COLOUR_CODE.sub(b"", content)).splitlines(keepends=True)
    legacy = (line for line in lines if line.isascii() or _UNDECODED.search(line.decode("utf-8", "surrogateescape")))
    return b"".join(legacy).strip(b"\r\n")


def _is_mostly_utf_8(content: bytes) -> bool:
    """chardet takes UTF-8 with one stray byte for a code page, which would garble every other line."""
    text, stray = _UNDECODED.subn("", content.decode("utf-8", "surrogateescape"))
    return len(text) - len(text.encode("ascii", "ignore")) >= max(stray, 1)


def _first_utf_8_line(content: bytes, lines: list[str]) -> int | None:
    """The number of a line that was pasted as UTF-8 into a file in a legacy encoding, which decodes to `lines`."""
    scripts = {_script(character) for character in set("".join(lines)) if not character.isascii()}
    for number, line in enumerate(_LINE_BREAK.split(content.decode("utf-8", "surrogateescape")), 1):
        if line.isascii() or _UNDECODED.search(line):
            continue
        special = [character for character in line if not character.isascii()]
        is_at_home = scripts.issuperset(map(_script, special))
        if is_at_home or len(special) > _LONGEST_ACCIDENT or _PUNCTUATION_OR_SYMBOL.search(line):
            return number
    return None


def _script(character: str) -> str:
    """The first word of the character's Unicode name, such as LATIN or CYRILLIC."""
    return unicodedata.name(character, "").partition(" ")[0]


def _other_encoding(name: str, line: int, encoding: str) -> DubroomError:
    message = tr(
        "Line {line} of {name} is not {encoding} text. Type that line again in a text editor or, if the whole file is "
        "in another encoding, name it.",
        line=line,
        name=name,
        encoding=encoding,
    )
    return DubroomError(Code.SUBTITLES_UNREADABLE, message, line=line)
