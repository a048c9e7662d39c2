"""What a recording says of itself: its pace and its pauses, and what listening back found, in two RIFF chunks.

They follow its samples and are found once, so that timing and reviewing a project read no sound. Players skip them.
"""

import io
import struct
import wave
from collections.abc import Sequence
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
    """None for a file that is cut short, or is no mono 16-bit WAV. One without sound marks is a single phrase."""
    try:
        with open(path, "rb") as file, wave.open(file) as sound:
            channels, width, rate, frames = sound.getparams()[:4]
            end = file.tell() + frames * width
            file.seek(end)
            chunks = _chunks(file.read(min(max(size - end, 0), _MOST_CHUNK_BYTES)))
    except (OSError, EOFError, wave.Error):
        return None
    if (channels, width) != (1, 2) or not (rate and frames) or end > size:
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
    chunks, at = {}, 0
    while at + _HEADER.size <= len(tail):
        name, size = _HEADER.unpack_from(tail, at)
        at += _HEADER.size
        chunks[name] = tail[at : at + size]
        at += size + size % 2
    return {name: chunks[name] for name in (_MARKS, _VERDICT) if name in chunks}


def _with_chunks(wav: bytes, chunks: dict[bytes, bytes]) -> bytes:
    rest = wav[8:] + b"".join(_HEADER.pack(name, len(body)) + body for name, body in chunks.items())
    return _HEADER.pack(b"RIFF", len(rest)) + rest
