"""What a recording says of itself: its pace and its pauses, in a RIFF chunk after its samples.

They are found once, when the recording is made, so that timing a project reads no sound. Players skip the chunk.
"""

import struct
import wave
from collections.abc import Sequence
from itertools import pairwise

from core.model.delivery import Recording

MOST_PAUSES = 200

_CHUNK = struct.Struct("<4sIH")
"""The chunk's name and size, and the pace in thousandths. A start and an end in milliseconds follow for each pause."""
_NAME = b"dubr"
_PAUSE = struct.Struct("<II")
_PACES = range(500, 2001)


def with_marks(wav: bytes, pace: float, pauses: Sequence[tuple[int, int]]) -> bytes:
    body = b"".join(_PAUSE.pack(*pause) for pause in pauses[:MOST_PAUSES])
    rest = wav[8:] + _CHUNK.pack(_NAME, 2 + len(body), round(pace * 1000)) + body
    return b"RIFF" + struct.pack("<I", len(rest)) + rest


def read_recording(path: str, size: int) -> Recording | None:
    """None for a file that is cut short, or is no mono 16-bit WAV. One without sound marks is a single phrase."""
    try:
        with open(path, "rb") as file, wave.open(file) as sound:
            channels, width, rate, frames = sound.getparams()[:4]
            end = file.tell() + frames * width
            file.seek(end)
            tail = file.read(_CHUNK.size + MOST_PAUSES * _PAUSE.size)
    except (OSError, EOFError, wave.Error):
        return None
    if (channels, width) != (1, 2) or not (rate and frames) or end > size:
        return None
    plain = Recording(max(1, round(frames * 1000 / rate)))
    try:
        name, _, pace = _CHUNK.unpack_from(tail)
        pauses = tuple(_PAUSE.iter_unpack(tail[_CHUNK.size :]))
    except struct.error:
        return plain
    edges = (0, *(edge for pause in pauses for edge in pause), plain.duration_ms)
    is_sound = name == _NAME and pace in _PACES and all(first < second for first, second in pairwise(edges))
    return Recording(plain.duration_ms, pace / 1000, pauses) if is_sound else plain
