"""Changes to the tracks of an MP4 or MOV file that FFmpeg has just written, which its muxer can't be asked to make."""

import math
import mmap
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

ByteRange = tuple[int, int]


def end_track(path: Path, number: int, end_s: Fraction) -> None:
    """Shortens the last entry of the edit list (ISO/IEC 14496-12, 8.6.6), which hides the frames after `end_s`."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        movie = next(_boxes(data, (0, len(data)), b"moov"))
        header, _ = next(_boxes(data, movie, b"mvhd"))
        scale_at = header + (20 if data[header] else 12)
        track = list(_boxes(data, movie, b"trak"))[number]
        start, end = next(_boxes(data, next(_boxes(data, track, b"edts")), b"elst"))
        width = 8 if data[start] else 4
        *earlier, last = range(start + 8, end, 2 * width + 4)
        length = math.floor(end_s * int.from_bytes(data[scale_at : scale_at + 4]))
        length -= sum(int.from_bytes(data[at : at + width]) for at in earlier)
        data[last : last + width] = max(1, length).to_bytes(width)


def disable_track(path: Path, number: int) -> None:
    """Clears `track_enabled` (ISO/IEC 14496-12, 8.3.2), which FFmpeg always sets for one track of each kind."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        track = list(_boxes(data, next(_boxes(data, (0, len(data)), b"moov")), b"trak"))[number]
        header, _ = next(_boxes(data, track, b"tkhd"))
        data[header + 3] &= ~1


def _boxes(data: mmap.mmap, within: ByteRange, kind: bytes) -> Iterator[ByteRange]:
    """Where the contents of each box of that kind are."""
    at, end = within
    while at < end:
        size, header = int.from_bytes(data[at : at + 4]), 8
        if size == 1:
            size, header = int.from_bytes(data[at + 8 : at + 16]), 16
        if data[at + 4 : at + 8] == kind:
            yield at + header, at + size
        at += size or end
