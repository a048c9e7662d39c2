"""What a recording says of itself: its pace and its pauses, and what listening back found, in two RIFF chunks.

They follow its samples and are found once, so that timing and reviewing a project read no sound. Players skip them.
"""

import io
import struct
import wave
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from pydantic import TypeAdapter, ValidationError

from core.model.delivery import Recording
from core.model.verdict import Verdict

MOST_PAUSES = 200

_HEADER = struct.Struct("<4sI")
"""A chunk's name and size."""
_MARKS, _VERDICT = b"dubr", b"dubv"
"""The first holds the pace in thousandths, then each pause's start and end in milliseconds. The second holds JSON."""
_PACE = struct.Struct("<H")
_PAUSE = struct.Struct("<II")
_FORMAT = struct.Struct("<HHI6xH")
"""The encoding, the channels, the sample rate and the bits in a sample."""
_PCM = 1
_FIRST_CHUNK = 12
_HEAD_BYTES = 4096
"""The samples start within this many bytes."""
_PACES = range(500, 2001)
_MOST_CHUNK_BYTES = 1 << 18


def with_marks(wav: bytes, pace: float, pauses: Sequence[tuple[int, int]]) -> bytes:
    body = _PACE.pack(round(pace * 1000)) + b"".join(_PAUSE.pack(*pause) for pause in pauses[:MOST_PAUSES])
    return _with_chunks(wav, {_MARKS: body})


def with_verdict(wav: bytes, verdict: Verdict) -> bytes:
    """The same sound and marks, with this verdict in place of any earlier one."""
    with io.BytesIO(wav) as file, wave.open(file) as sound:
        end = file.tell() + sound.getnframes() * sound.getsampwidth()
    body = _verdicts().dump_json(verdict)
    return _with_chunks(wav[:end], _chunks(wav[end:]) | {_VERDICT: body + b" " * (len(body) % 2)})


def read_recording(path: str, size: int) -> Recording | None:
    """Read a WAV file's marks, or None if it is cut short or not mono 16-bit. Without valid marks, it is one phrase."""
    try:
        # A review reads every recording, and the `wave` module takes several times as long over a header.
        with open(path, "rb", buffering=0) as file:
            head = file.read(_HEAD_BYTES)
            places = {name: (at, length) for name, at, length in _places(head, _FIRST_CHUNK)}
            encoding, channels, rate, bits = _FORMAT.unpack_from(head, places[b"fmt "][0])
            start, length = places[b"data"]
            frames, end = length // 2, file.seek(start + length)
            chunks = _chunks(file.read(min(max(size - end, 0), _MOST_CHUNK_BYTES)))
    except (OSError, KeyError, struct.error):
        return None
    is_playable = (head[:4], head[8:12], encoding, channels, bits) == (b"RIFF", b"WAVE", _PCM, 1, 16)
    if not (is_playable and rate and frames) or end > size:
        return None
    duration_ms = max(1, round(frames * 1000 / rate))
    return Recording(duration_ms, *_marks(chunks.get(_MARKS, b""), duration_ms), _verdict(chunks.get(_VERDICT)))


def _marks(body: bytes, duration_ms: int) -> tuple[float, tuple[tuple[int, int], ...]]:
    try:
        (pace,) = _PACE.unpack_from(body)
        pauses = tuple(_PAUSE.iter_unpack(body[_PACE.size :]))[:MOST_PAUSES]
    except struct.error:
        return 1.0, ()
    edges = (0, *(edge for pause in pauses for edge in pause), duration_ms)
    is_sound = pace in _PACES and all(first < second for first, second in pairwise(edges))
    return (pace / 1000, pauses) if is_sound else (1.0, ())


def _verdict(body: bytes | None) -> Verdict | None:
    """A damaged verdict only means that the recording is checked again."""
    try:
        return _verdicts().validate_json(body) if body else None
    except ValidationError:
        return None


@cache
def _verdicts() -> TypeAdapter[Verdict]:
    return TypeAdapter(Verdict)


def _chunks(tail: bytes) -> dict[bytes, bytes]:
    return {name: tail[at : at + size] for name, at, size in _places(tail, 0) if name in (_MARKS, _VERDICT)}


def _places(content: bytes, at: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each chunk from `at` on, with the start and the size of its body."""
    while at + _HEADER.size <= len(content):
        name, size = _HEADER.unpack_from(content, at)
        at += _HEADER.size
        yield name, at, size
        at += size + size % 2


def _with_chunks(wav: bytes, chunks: dict[bytes, bytes]) -> bytes:
    rest = wav[8:] + b"".join(_HEADER.pack(name, len(body)) + body for name, body in chunks.items())
    return _HEADER.pack(b"RIFF", len(rest)) + rest
