"""Loudness and true peak as ITU-R BS.1770 defines them, for sound at 48 kHz."""

from collections.abc import Iterable, Iterator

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

_STEP = STEP_MS * PER_MS
_OFFSET_LU = -0.691
_SILENCE = 10 ** ((-70 - _OFFSET_LU) / 10)
# The file must stay under -1 dBTP, and a lossy encoder adds noise to the peaks: the more, the denser the sound is.
_CEILING = 10 ** (-2 / 20)
_NOISE_SHARE = 0.7
_NOISY_CEILING = 0.98  # for a peak plus that share of the level around it
_HOLD_MS = 14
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


_K_WEIGHTING = np.repeat(_k_weighting(), 2)  # for the real and the imaginary part
_INTERPOLATORS = _interpolators()
_SMOOTHING = np.hanning(2 * _HOLD_MS + 1) / _HOLD_MS


def step_powers(sound: Samples) -> Samples:
    """The K-weighted power of each step of `sound`, shaped (samples, channels), summed over its channels."""
    steps = np.pad(sound.T, ((0, 0), (0, -len(sound) % _STEP))).reshape(sound.shape[1], -1, _STEP)
    spectrum = np.fft.rfft(steps, norm="forward").view(np.float32)  # the default norm works in double precision
    return np.asarray(np.einsum("csb,b->s", spectrum * spectrum, _K_WEIGHTING))


def loudness(powers: NDArray[np.floating]) -> float | None:
    """Gated, in LUFS. None for silence."""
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
    peaks = _true_peaks(sound)
    if not peaks.any():
        return sound
    excess = np.maximum(peaks / _CEILING, (peaks + _NOISE_SHARE * _local_level(sound)) / _NOISY_CEILING)
    if excess.max() <= 1:
        return sound
    needed = np.pad(1 / np.maximum(excess, 1), 2 * _HOLD_MS + 1, constant_values=1)
    held = sliding_window_view(needed, 2 * _HOLD_MS + 1).min(axis=1)
    gains = (1 - np.convolve(1 - held, _SMOOTHING, "valid")[1:]).astype(np.float32)
    return np.asarray(sound * between_ms(gains)[: len(sound), None])


def limit_blocks(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """`limit` for a stream, less the CONTEXT_MS at each end."""
    context = CONTEXT_MS * PER_MS
    pending: Samples | None = None
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending.T, block.T], axis=1).T
        ready = (len(pending) - 2 * context) // PER_MS * PER_MS
        if ready > 0:
            yield limit(pending[: ready + 2 * context])[context:-context]
            pending = pending[ready:].copy(order="K")  # the caller may write to what was yielded


def between_ms(values: Samples) -> Samples:
    """From one value a millisecond to one a sample, in straight lines. The last value only ends the last line."""
    fractions = np.arange(PER_MS, dtype=np.float32) / PER_MS
    return np.asarray(values[:-1, None] + np.diff(values)[:, None] * fractions, np.float32).ravel()


def _local_level(sound: Samples) -> NDArray[np.floating]:
    """The RMS of the louder channel around each millisecond."""
    cells = np.pad(sound.T, ((0, 0), (0, -len(sound) % PER_MS))).reshape(sound.shape[1], -1, PER_MS)
    powers = np.pad(np.einsum("cms,cms->cm", cells, cells).max(axis=0), _LEVEL_MS // 2)
    return np.asarray(np.sqrt(np.convolve(powers, np.ones(_LEVEL_MS) / _LEVEL_MS / PER_MS, "valid")))


def _true_peaks(sound: Samples) -> Samples:
    """For each millisecond, or 0 where no sample is within 4 dB of the ceiling."""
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
