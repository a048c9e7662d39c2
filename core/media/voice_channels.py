"""Which channels of surround sound carry the voice during one line, judged from their spectra."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.media.loudness import PER_MS
from core.media.samples import Samples

Spectra = NDArray[np.complex64]
"""Shaped (channels, frames, bins)."""

CENTRE, _LFE = 2, 3
_HOP = 40 * PER_MS
_WINDOW = np.hanning(2 * _HOP).astype(np.float32)
_VOICE_BINS = slice(8, 400)  # 100 Hz to 5 kHz
_INAUDIBLE = 10 ** (-30 / 20)
"""A channel may keep this much of the voice's amplitude."""
_LOUDEST_SHARE = 0.8
"""The voice is looked for in its loudest time-frequency cells, which hold this share of its energy."""
_RISE = 10 ** (8 / 20)
"""A channel that is this much louder in those cells than usual follows the voice, as reverberation does."""
_EMPTY = 0.01
"""A centre with less than this share of the power does not hold the voice."""
_NOTHING_FOUND = 0.05
"""Separation that takes away less than this share of the power has missed the voice."""
_WORTH_KEEPING = 0.1
"""The share of the background that the centre must hold to be separated rather than dropped."""


@dataclass(frozen=True, slots=True)
class Treatment:
    """For each channel."""

    gains: Samples
    is_separated: NDArray[np.bool_]
    """Whether its separated sound is played. Its gain is then 1."""

    @property
    def lowers_music(self) -> bool:
        return bool((np.delete(self.gains, CENTRE) < 1).any())


def treatment(sound: Samples, separated: Samples | None) -> Treatment:
    """The centre loses its voice, and so does each other channel that is found to have some of it.

    Those channels keep their music if there is a `separated` sound. Otherwise they are lowered until the voice is
    inaudible. Both sounds are shaped (samples, channels).
    """
    channels = _spectra(sound)
    powers = _power(channels).sum(axis=(1, 2))
    total = powers.sum() + 1e-20
    shares = _shares_of(channels[CENTRE], channels) if powers[CENTRE] > _EMPTY * total else np.sqrt(powers / total)
    left = powers if separated is None else _power(background := _spectra(separated)).sum(axis=(1, 2))
    if (powers - left).sum() <= _NOTHING_FOUND * total:
        gains = _INAUDIBLE / np.maximum(shares, _INAUDIBLE)
        gains[CENTRE] = 0
        return Treatment(gains, np.zeros(len(channels), bool))
    loudest = (powers - left).argmax()
    is_separated = _shares_of(channels[loudest] - background[loudest], channels) > _INAUDIBLE
    if powers[CENTRE] > _EMPTY * total:
        is_separated |= shares > _INAUDIBLE
    # Where the centre has little else, dropping it removes the voice better than separation does.
    gains = np.ones(len(channels), np.float32)
    gains[CENTRE] = is_separated[CENTRE] = left[CENTRE] > _WORTH_KEEPING * left.sum()
    return Treatment(gains, is_separated)


def _spectra(sound: Samples) -> Spectra:
    """The band that speech is in. The LFE channel has none of it."""
    frames = sliding_window_view(sound.T, 2 * _HOP, axis=1)[:, ::_HOP]
    spectra = np.asarray(np.fft.rfft(frames * _WINDOW, norm="forward")[..., _VOICE_BINS])
    spectra[_LFE] = 0
    return spectra


def _shares_of(voice: Spectra, channels: Spectra) -> Samples:
    """The amplitude of `voice` in each channel, relative to its own. Medians keep the music out of the estimate."""
    power = _power(voice)
    ranked = np.sort(power, axis=None)[::-1]
    least = ranked[np.searchsorted(np.cumsum(ranked, dtype=float), _LOUDEST_SHARE * ranked.sum(dtype=float))]
    frames, bins = np.nonzero(power >= max(least, 1e-20))
    if not len(frames):
        return np.zeros(len(channels), np.float32)
    heard = channels[:, frames, bins]
    ratios = heard / voice[frames, bins]
    usual = np.median(np.abs(channels), axis=1)[:, bins]
    follows = np.median(np.abs(heard) / (usual + 1e-10), axis=1) > _RISE
    # Music has any phase against the voice, so its ratios centre on zero, give or take their standard error.
    in_phase, size = np.abs(np.median(ratios.real, axis=1)), np.median(np.abs(ratios), axis=1)
    is_coherent = in_phase > size * min(4 / np.sqrt(len(frames)), 0.7)
    return np.asarray(np.where(follows, size, in_phase * is_coherent))


def _power(values: Spectra) -> Samples:
    return np.asarray(values.real**2 + values.imag**2)
