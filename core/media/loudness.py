"""Loudness and true peak as ITU-R BS.1770 defines them, for sound at 48 kHz."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.media.samples import Samples

RATE = 48000
PER_MS = RATE // 1000
STEP_MS = 100
"""Loudness is kept as one power for each step."""
CONTEXT_MS = 40
"""How far the limiter looks either way."""
HOLD_MS = 14
"""How long the limiter usually holds its gain on either side of a peak, and then takes to let go."""

_STEP = STEP_MS * PER_MS
_OFFSET_LU = -0.691
_SILENCE = 10 ** ((-70 - _OFFSET_LU) / 10)
# The file must stay under -1 dBTP, and a lossy encoder adds noise to the peaks: the more, the denser the sound is.
_CEILING = 10 ** (-2 / 20)
_NOISE_SHARE = 0.7
_NOISY_CEILING = 0.98  # This limits a peak plus `_NOISE_SHARE` of the RMS level around it.
_LEVEL_MS = 15
_TAPS = 16


def _k_weighting() -> Samples:
    """The power gain of the standard's two filters at each bin of a step's spectrum, scaled to give a mean square."""
    z = np.exp(2j * np.pi * np.fft.rfftfreq(_STEP))
    shelf = np.polyval([1.53512486, -2.69169619, 1.19839281], z) / np.polyval([1, -1.69065929, 0.73248077], z)
    high_pass = np.polyval([1, -2, 1], z) / np.polyval([1, -1.99004745, 0.99007225], z)
    return np.asarray(2 * np.abs(shelf * high_pass) ** 2, np.float32)


def _interpolators() -> Samples:
    """Windowed sincs that give the wave a quarter, half and three quarters of the way to the next sample."""
    distance = np.arange(1 - _TAPS // 2, 1 + _TAPS // 2) - np.array([[0.25], [0.5], [0.75]])
    return np.asarray(np.sinc(distance) * np.cos(np.pi * distance / _TAPS) ** 2, np.float32)


_K_WEIGHTING = np.repeat(_k_weighting(), 2)  # Each weight is there twice, for a bin's real and imaginary parts.
_INTERPOLATORS = _interpolators()


def step_powers(sound: Samples) -> Samples:
    """The K-weighted power of each step of `sound`, shaped (samples, channels), summed over its channels."""
    spectrum = _spectra(sound).view(np.float32)
    return np.asarray(np.einsum("csb,b->s", spectrum * spectrum, _K_WEIGHTING))


def ms_powers(sound: Samples) -> Samples:
    """Like `step_powers`, for each millisecond of each step."""
    weighted = np.fft.irfft(_spectra(sound) * np.sqrt(_K_WEIGHTING[::2] / 2), norm="forward")
    cells = weighted.reshape(sound.shape[1], -1, PER_MS)
    return np.asarray(np.einsum("cms,cms->m", cells, cells) / PER_MS, np.float32)


def _spectra(sound: Samples) -> NDArray[np.complexfloating]:
    steps = np.pad(sound.T, ((0, 0), (0, -len(sound) % _STEP))).reshape(sound.shape[1], -1, _STEP)
    return np.fft.rfft(steps, norm="forward")  # The default norm would work in double precision.


def loudness(powers: NDArray[np.floating]) -> float | None:
    """The gated, integrated loudness of these `step_powers` in LUFS, or None for silence."""
    if not len(powers):
        return None
    width = min(4, len(powers))
    blocks = np.convolve(powers, np.ones(width) / width, "valid")
    blocks = blocks[blocks > _SILENCE]
    if not len(blocks):
        return None
    return _OFFSET_LU + 10 * float(np.log10(blocks[blocks > blocks.mean() / 10].mean()))


def limit(sound: Samples) -> Samples:
    """Turn `sound`, shaped (samples, channels), smoothly down around each true peak above the ceiling.

    The gain at any moment depends only on the sound within CONTEXT_MS of it, so any span can be made alone.
    """
    return turned_down(sound, excess(sound), HOLD_MS)


def excess(sound: Samples) -> Samples:
    """For each millisecond, by what factor its true peak is too high. Up to 1, it is under the ceiling."""
    peaks = _true_peaks(sound)
    return _over_ceiling(peaks, sound) if peaks.any() else peaks


def rough_excess(sound: Samples) -> Samples:
    """`excess` by the samples alone. It is quicker, and is in proportion to the sound however quiet that is."""
    return _over_ceiling(np.abs(_cells(sound)).max(axis=0).max(axis=1), sound)


def turned_down(sound: Samples, too_high: Samples, hold_ms: int) -> Samples:
    """The sound through the limiter, given its `excess` as `too_high`."""
    if too_high.max() <= 1:
        return sound
    return np.asarray(sound * between_ms(limiter_gains(peak_hold(too_high, hold_ms), hold_ms))[: len(sound), None])


def peak_hold(too_high: Samples, hold_ms: int) -> Samples:
    """The greatest excess within `hold_ms` of each millisecond, with the margins that `limiter_gains` needs."""
    padded = np.pad(too_high, (2 * hold_ms, 2 * hold_ms + 1))
    return np.asarray(sliding_window_view(padded, 2 * hold_ms + 1).max(axis=1))


def limiter_gains(held_excess: Samples, hold_ms: int) -> Samples:
    """The gain at the start of each millisecond, and at the end of the last."""
    cut = 1 - 1 / np.maximum(held_excess, 1)
    return np.asarray(1 - np.convolve(cut, np.hanning(2 * hold_ms + 1) / hold_ms, "valid"), np.float32)


def limit_blocks(blocks: Iterable[Samples], limiter: Callable[[Samples], Samples] = limit) -> Iterator[Samples]:
    """`limit` for a stream, less the CONTEXT_MS at each end."""
    context = CONTEXT_MS * PER_MS
    pending: Samples | None = None
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending.T, block.T], axis=1).T
        ready = (len(pending) - 2 * context) // PER_MS * PER_MS
        if ready > 0:
            yield limiter(pending[: ready + 2 * context])[context:-context]
            pending = pending[ready:].copy(order="K")  # The caller may write to what was yielded.


def between_ms(values: Samples) -> Samples:
    """From one value a millisecond to one a sample, in straight lines. The last value only ends the last line."""
    fractions = np.arange(PER_MS, dtype=np.float32) / PER_MS
    return np.asarray(values[:-1, None] + np.diff(values)[:, None] * fractions, np.float32).ravel()


def _over_ceiling(peaks: Samples, sound: Samples) -> Samples:
    noisy_peaks = peaks + _NOISE_SHARE * _local_level(sound)
    return np.asarray(np.maximum(peaks / _CEILING, noisy_peaks / _NOISY_CEILING), np.float32)


def _cells(sound: Samples) -> Samples:
    """The sound, padded and reshaped to (channels, milliseconds, samples)."""
    return np.pad(sound.T, ((0, 0), (0, -len(sound) % PER_MS))).reshape(sound.shape[1], -1, PER_MS)


def _local_level(sound: Samples) -> NDArray[np.floating]:
    """The RMS of the louder channel around each millisecond."""
    cells = _cells(sound)
    powers = np.pad(np.einsum("cms,cms->cm", cells, cells).max(axis=0), _LEVEL_MS // 2)
    return np.asarray(np.sqrt(np.convolve(powers, np.ones(_LEVEL_MS) / _LEVEL_MS / PER_MS, "valid")))


def _true_peaks(sound: Samples) -> Samples:
    """The true peak of each millisecond, or 0 where no sample is within 4 dB of the ceiling."""
    peaks = np.zeros(-(-len(sound) // PER_MS), np.float32)
    for channel in sound.T:
        near = np.abs(channel) > _CEILING * 0.63
        if not near.any():
            continue
        near[:-1] |= near[1:]
        places = np.flatnonzero(near)
        around = sliding_window_view(np.pad(channel, (_TAPS // 2 - 1, _TAPS // 2)), _TAPS)[places]
        between = np.abs(np.einsum("nt,pt->pn", around, _INTERPOLATORS)).max(axis=0)
        np.maximum.at(peaks, places // PER_MS, np.maximum(between, np.abs(channel[places])))
    return peaks
