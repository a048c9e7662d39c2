"""Peak levels from which a timeline can draw any span at any zoom."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.media.levels import PEAK_MS, levels
from core.media.loudness import PER_MS
from core.media.plans import Progress
from core.media.samples import Samples
from core.media.separation_cache import PIECE_FRAMES, PIECE_MS, Pieces
from core.media.spectrogram import HOP

_COARSE = 64  # This many fine peaks make one coarse peak, for views that are zoomed out.


class Waveform:
    def __init__(self, peaks: NDArray[np.uint8], powers: Samples | None = None) -> None:
        """`powers` has the voice's and the rest's for each frame of the separation, and 0 where it hasn't run."""
        self._fine = peaks
        self._coarse = np.maximum.reduceat(peaks, np.arange(0, len(peaks), _COARSE))
        self._voice = self._music = None
        if powers is not None and powers.any():
            total = powers.sum(axis=0)
            voice = np.divide(powers[0], total, out=np.zeros_like(total), where=total > 0)
            self._voice, self._music = (Waveform(_share_of(peaks, share)) for share in (voice, 1 - voice))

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

    def voice(self, start_ms: float, end_ms: float, columns: int) -> Samples:
        """Like `peaks`, for the voice alone. It is 0 where the source has not been separated."""
        return self._voice.peaks(start_ms, end_ms, columns) if self._voice else np.zeros(max(columns, 0), np.float32)

    def music(self, start_ms: float, end_ms: float, columns: int) -> Samples:
        """Like `peaks`, for all but the voice."""
        return (self._music or self).peaks(start_ms, end_ms, columns)


def waveform(
    source: Path,
    track: int | None,
    cache: Path,
    progress: Progress = lambda _: None,
    model_version: str | None = None,
) -> Waveform:
    """The first call for a source decodes all of its sound, which `progress` may stop by raising.

    With a separator's `model_version`, it also tells the voice from the music, as far as that has been separated.
    """
    peaks = levels(source, track, cache, "peaks", progress)
    if model_version is None:
        return Waveform(peaks)
    pieces = Pieces(source, track, cache, model_version)
    powers = np.zeros((2, len(peaks) * PEAK_MS // PIECE_MS + 1, PIECE_FRAMES), np.float32)
    for number in pieces.numbers():
        if number < powers.shape[1] and (found := pieces.powers(number)) is not None:
            powers[:, number] = found
    return Waveform(peaks, powers.reshape(2, -1))


def _share_of(peaks: NDArray[np.uint8], shares: Samples) -> NDArray[np.uint8]:
    """The peaks of a part that has these shares of each frame's power. Stored peaks are square roots of amplitudes."""
    edges = np.maximum(np.arange(len(shares) + 1) * HOP - HOP // 2, 0) // (PEAK_MS * PER_MS)
    edges[-1] += HOP
    factors = np.repeat(np.rint(255 * shares**0.25).astype(np.uint16), np.diff(edges))[: len(peaks)]
    return np.asarray(factors * peaks // 255, np.uint8)
