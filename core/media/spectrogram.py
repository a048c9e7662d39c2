"""The short-time Fourier transform in which the voice is separated, on one grid of frames for the whole source.

Spleeter was trained on frames of 4096 samples at 44.1 kHz. These are within half a per cent as long at 48 kHz, so
nothing is resampled. Frame n is centred on sample n * HOP.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.media.loudness import RATE
from core.media.samples import Samples

Spectra = NDArray[np.complex64]
"""Complex spectra, shaped (channels, frames, bins)."""

SIZE = 4480
HOP = SIZE // 4
ALL_BINS = SIZE // 2 + 1
BIN_HZ = RATE / SIZE

_WINDOW = np.hanning(SIZE + 1)[:-1].astype(np.float32)
_OVERLAP_GAIN = 1.5  # The squares of four overlapping windows add up to this.


class SoundReader:
    """Random access to a stream of blocks, for a reader who never goes back before the start of their last read."""

    def __init__(self, blocks: Iterator[Samples], position: int) -> None:
        """`position` is the number of the stream's first sample."""
        self._blocks = blocks
        self._position = position
        self._held: list[Samples] = []

    def read(self, start: int, end: int) -> Samples:
        """Shaped (channels, samples)."""
        while self._position + sum(part.shape[1] for part in self._held) < end:
            self._held.append(next(self._blocks).T)
        planes = np.concatenate(self._held, axis=1)[:, start - self._position :]
        self._held, self._position = [planes], start
        return planes[:, : end - start]


def samples_under(first_frame: int, end_frame: int) -> tuple[int, int]:
    """The start and end of the samples that these frames are made from."""
    return first_frame * HOP - SIZE // 2, (end_frame - 1) * HOP + SIZE // 2


def analyse(planes: Samples) -> Spectra:
    frames = sliding_window_view(planes, SIZE, axis=1)[:, ::HOP]
    return np.asarray(np.fft.rfft(frames * _WINDOW, norm="forward"), np.complex64)


def synthesise(spectra: Spectra) -> Samples:
    """The samples that four frames overlap: all that were analysed, less SIZE - HOP at each end."""
    frames = np.fft.irfft(spectra, SIZE, norm="forward") * (_WINDOW / _OVERLAP_GAIN)
    quarters = frames.reshape(*frames.shape[:2], 4, HOP)
    hops = quarters[:, 3:, 0] + quarters[:, 2:-1, 1] + quarters[:, 1:-2, 2] + quarters[:, :-3, 3]
    return np.asarray(hops.reshape(len(hops), -1), np.float32)
