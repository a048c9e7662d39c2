"""Peak levels from which a timeline can draw any span at any zoom."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.media.levels import PEAK_MS, levels
from core.media.samples import Samples

_COARSE = 64  # fine peaks to a coarse one


class Waveform:
    def __init__(self, peaks: NDArray[np.uint8]) -> None:
        self._fine = peaks
        self._coarse = np.maximum.reduceat(peaks, np.arange(0, len(peaks), _COARSE))

    def peaks(self, start_ms: float, end_ms: float, columns: int) -> Samples:
        """The highest sample in each of `columns` equal parts of the span, from 0 to 1. Outside the file it is 0."""
        edges = np.linspace(start_ms, end_ms, max(columns, 0) + 1) / PEAK_MS
        zoomed_out = edges[-1] - edges[0] >= 4 * _COARSE * columns
        stored, edges = (self._coarse, edges / _COARSE) if zoomed_out else (self._fine, edges)
        inside = (edges[1:] > 0) & (edges[:-1] < len(stored))
        result = np.zeros(len(inside), np.float32)
        if inside.any():
            firsts = np.maximum(edges[:-1][inside], 0).astype(np.int64)
            end = max(int(edges[-1]), firsts[-1] + 1)
            result[inside] = (np.maximum.reduceat(stored[:end], firsts) / 255) ** 2
        return result


def waveform(
    source: Path, track: int | None, cache: Path, progress: Callable[[float], None] = lambda _: None
) -> Waveform:
    """The first call for a source decodes all of its sound, which `progress` may stop by raising."""
    return Waveform(levels(source, track, cache, "peaks", progress))
