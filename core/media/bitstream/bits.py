"""The fields of an H.264 or HEVC header, read and replaced bit by bit."""

import re

_NEEDS_ESCAPE = re.compile(b"\0\0(?=[\0-\3]|\\Z)")
PAST_HEADER = re.compile(b"(?s).{1024}.*?[^\0-\3]")
"""This matches a unit's start, up to a place past any header where no emulation prevention is pending."""


class Bits:
    """Reads a unit's fields in order. `edited` gives the unit back with the replacements made."""

    def __init__(self, unit: bytes) -> None:
        payload = unit[1:].replace(b"\0\0\3", b"\0\0")
        self._bits = f"{int.from_bytes(payload):0{8 * len(payload)}b}"
        self._kept = ""
        self._copied = self.at = 0

    def fixed(self, width: int) -> int:
        self.at += width
        return int(self._bits[self.at - width : self.at], 2)

    def golomb(self) -> int:
        """Read an unsigned Exp-Golomb code. A signed one has the same length, so this skips it too."""
        return self.fixed(2 * (self._bits.index("1", self.at) - self.at) + 1) - 1

    def replace(self, since: int, bits: str) -> None:
        """Put `bits` in place of all that was read from position `since`."""
        self._kept += self._bits[self._copied : since] + bits
        self._copied = self.at

    def edited(self, realign: bool) -> bytes:
        """With `realign`, what follows the header starts on a byte, as arithmetic coding needs."""
        self.replace(self.at, "")
        if realign:
            bits = self._kept + "1" * (-len(self._kept) % 8) + self._bits[self.at + -self.at % 8 :]
        else:
            bits = self._kept + self._bits[self.at :].rstrip("0")
            bits += "0" * (-len(bits) % 8)
        return _NEEDS_ESCAPE.sub(b"\0\0\3", int(bits, 2).to_bytes(len(bits) // 8))


def golomb(value: int) -> str:
    return f"{value + 1:0{2 * (value + 1).bit_length() - 1}b}"
