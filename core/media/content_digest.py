"""A fingerprint of a media file's content, which survives copying, moving and touching the file.

Projects store it, so the bytes that it reads must never change between versions. That is why it reads the file itself
and not FFmpeg's packets.
"""

import hashlib
from functools import lru_cache
from pathlib import Path

from core.media.input_file import file_identity, read_error

_END_BYTES = 2**20  # Containers keep their headers, unique ids and packet tables at the two ends.
_SAMPLES = 512
_SAMPLE_BYTES = 8192
_WHOLE_BYTES = 2 * _END_BYTES + _SAMPLES * _SAMPLE_BYTES


def content_digest(path: Path) -> str:
    """A SHA-256 of the file's size and of at most 6 MB of it, remembered until the file changes.

    It tells one recording from another, and is no checksum: in a larger file, an edit that keeps the size and both
    ends, and touches under about 1% of the bytes, may go unnoticed.
    """
    identity = file_identity(path)
    try:
        # A file that is replaced with its modification time preserved still gets a new status-change time.
        return _digest(path.absolute(), identity, path.stat().st_ctime_ns)
    except OSError as error:
        raise read_error(path, error) from error


@lru_cache(maxsize=256)
def _digest(path: Path, identity: tuple[int, int], _changed_ns: int) -> str:
    size = identity[0]
    digest = hashlib.sha256(size.to_bytes(8))
    with path.open("rb") as file:
        for offset, length in _ranges(size):
            file.seek(offset)
            digest.update(file.read(length))
    return digest.hexdigest()


def _ranges(size: int) -> list[tuple[int, int]]:
    """The offsets and lengths to read, in the file's order."""
    if size <= _WHOLE_BYTES:
        return [(0, size)]
    stride = (size - 2 * _END_BYTES) // _SAMPLES
    # Picture and sound alternate at a steady pace, so evenly spaced samples could miss the sound every time.
    shifts = (int.from_bytes(hashlib.sha256(number.to_bytes(2)).digest()) for number in range(_SAMPLES))
    samples = (
        (_END_BYTES + number * stride + shift % (stride - _SAMPLE_BYTES + 1), _SAMPLE_BYTES)
        for number, shift in enumerate(shifts)
    )
    return [(0, _END_BYTES), *samples, (size - _END_BYTES, _END_BYTES)]
