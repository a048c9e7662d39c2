"""States a Matroska or WebM track's aspect. FFmpeg's muxer takes it from a field that PyAV can't set.

The track's name is padded before the header is written. Afterwards the padding gives way to the display size, so
nothing else in the file moves. Element ids are those of RFC 9559.
"""

import mmap
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av

_SEGMENT, _TRACKS, _TRACK_ENTRY, _NAME, _VIDEO, _VOID = 0x18538067, 0x1654AE6B, 0xAE, 0x536E, 0xE0, 0xEC
_PIXEL_WIDTH, _PIXEL_HEIGHT, _DISPLAY_WIDTH, _DISPLAY_HEIGHT, _DISPLAY_UNIT = 0xB0, 0xBA, 0x54B0, 0x54BA, 0x54B2
_CROP_BOTTOM, _CROP_TOP, _CROP_LEFT, _CROP_RIGHT = 0x54AA, 0x54BB, 0x54CC, 0x54DD
_IN_PIXELS, _AS_ASPECT = 0, 3
_PADDING = 96

ByteRange = tuple[int, int]


def reserve_display_size(stream: av.VideoStream) -> None:
    stream.metadata["title"] = stream.metadata.get("title", "") + " " * _PADDING
    stream.container.container_options["write_crc32"] = "0"  # The checksum of the tracks would be out of date.


def write_display_size(path: Path, number: int, sar: Fraction, webm: bool) -> None:
    """State the aspect of the track with index `number`, in a file that FFmpeg has just closed."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        tracks = next(_find(data, next(_find(data, (0, len(data)), _SEGMENT)), _TRACKS))
        start, end = entry = list(_find(data, tracks, _TRACK_ENTRY))[number]
        rewritten = b""
        for kind, at, (first, last) in _elements(data, entry):
            if kind == _NAME:
                rewritten += _element(kind, name) if (name := data[first : last - _PADDING]) else b""
            elif kind == _VIDEO:
                rewritten += _element(kind, _with_display_size(data, (first, last), sar, webm))
            else:
                rewritten += data[at:last]
        data[start:end] = rewritten + _element(_VOID, bytes(end - start - len(rewritten) - len(_element(_VOID, b""))))


def _with_display_size(data: mmap.mmap, video: ByteRange, sar: Fraction, webm: bool) -> bytes:
    def number(kind: int) -> int:
        return sum(int.from_bytes(data[first:last]) for first, last in _find(data, video, kind))

    width = (number(_PIXEL_WIDTH) - number(_CROP_LEFT) - number(_CROP_RIGHT)) * sar
    height = number(_PIXEL_HEIGHT) - number(_CROP_TOP) - number(_CROP_BOTTOM)
    if webm or width.denominator == 1:  # WebM has only whole pixels.
        size = {_DISPLAY_WIDTH: round(width), _DISPLAY_HEIGHT: height, _DISPLAY_UNIT: _IN_PIXELS}
    else:
        aspect = (width / height).limit_denominator(2**16)
        size = {_DISPLAY_WIDTH: aspect.numerator, _DISPLAY_HEIGHT: aspect.denominator, _DISPLAY_UNIT: _AS_ASPECT}
    others = b"".join(data[at:last] for kind, at, (_, last) in _elements(data, video) if kind not in size)
    return others + b"".join(_element(kind, value.to_bytes(4)) for kind, value in size.items())


def _element(kind: int, content: bytes) -> bytes:
    return kind.to_bytes((kind.bit_length() + 7) // 8) + (1 << 28 | len(content)).to_bytes(4) + content


def _find(data: mmap.mmap, within: ByteRange, kind: int) -> Iterator[ByteRange]:
    return (content for each, _, content in _elements(data, within) if each == kind)


def _elements(data: mmap.mmap, within: ByteRange) -> Iterator[tuple[int, int, ByteRange]]:
    """Each element's id, where it starts, and where its content is. Leading zero bits give a field's length."""
    at, end = within
    while at < end:
        size_at = at + 9 - data[at].bit_length()
        length = 9 - data[size_at].bit_length()
        first = size_at + length
        last = first + (int.from_bytes(data[size_at:first]) & (1 << 7 * length) - 1)
        yield int.from_bytes(data[at:size_at]), at, (first, last)
        at = last
