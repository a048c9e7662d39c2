"""A source's peaks and loudness over time: measured in one pass, and kept until the source changes."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from core.errors import DubroomError
from core.files import whole_file
from core.fingerprint import fingerprint
from core.media.decode import dialogue_of, downmixed_blocks
from core.media.input_file import file_identity
from core.media.loudness import PER_MS, RATE, STEP_MS, step_powers
from core.media.plans import Progress
from core.media.probe import probe

PEAK_MS = 2
Measure = Literal["peaks", "powers"]
"""`peaks` holds 255 times the square root of the highest sample of each PEAK_MS, and `powers` holds `step_powers`."""


def cached_levels(source: Path, track: int | None, cache: Path, measure: Measure) -> NDArray[Any] | None:
    try:
        with _cache_file(source, track, cache).open("rb") as file, np.load(file) as arrays:
            return np.asarray(arrays[measure])
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        return None


def levels(source: Path, track: int | None, cache: Path, measure: Measure, progress: Progress) -> NDArray[Any]:
    """Decodes the whole track, unless it was measured before."""
    if (known := cached_levels(source, track, cache, measure)) is not None:
        return known
    path = _cache_file(source, track, cache)
    steps = -(-probe(source).duration_ms // STEP_MS)
    peaks, powers = np.zeros((steps, STEP_MS // PEAK_MS), np.uint8), np.zeros(steps, np.float32)
    done, planes = 0, np.zeros((2, 0), np.float32)
    for block in downmixed_blocks(source, track, RATE, dialogue_of(source, track), 0, steps * STEP_MS):
        planes = np.concatenate([planes, block.T], axis=1)
        if count := planes.shape[1] // (STEP_MS * PER_MS):
            whole, planes = np.split(planes, [count * STEP_MS * PER_MS], axis=1)
            highest = np.maximum(*np.abs(whole)).reshape(count, -1, PEAK_MS * PER_MS).max(axis=2)
            peaks[done : done + count] = np.ceil(255 * np.sqrt(np.minimum(highest, 1)))
            powers[done : done + count] = step_powers(whole.T)
            done += count
            progress(done / steps)
    with suppress(OSError, DubroomError):  # A cache that can't be written only costs time.
        cache.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as partial, partial.open("wb") as file:
            np.savez(file, peaks=peaks.ravel(), powers=powers)
    return peaks.ravel() if measure == "peaks" else powers


def _cache_file(source: Path, track: int | None, cache: Path) -> Path:
    return cache / f"levels-{fingerprint(source.name, file_identity(source), track)[:16]}.npz"
