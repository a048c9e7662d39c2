"""Which channels of surround sound carry the voice during one line, judged from their spectra."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.media.loudness import PER_MS
from core.media.samples import Samples
from core.media.spectrogram import Spectra

CENTRE, _LFE = 2, 3
_HOP = 40 * PER_MS
_WINDOW = np.hanning(2 * _HOP).astype(np.float32)
_VOICE_BINS = slice(8, 400)  # These bins run from 100 Hz to 5 kHz.
_INAUDIBLE = 10 ** (-30 / 20)
"""A channel may keep this much of the voice's amplitude."""
_LOUDEST_SHARE = 0.8
"""The voice is looked for in its loudest time-frequency cells, which hold this share of its energy."""
_MOSTLY = 0.7
_ECHO_FRAMES = 3
_RISE = 10 ** (7 / 20)
"""A channel that is this much louder in those cells than usual follows the voice, as reverberation does."""
_EMPTY = 0.01
"""A centre with less than this share of the power does not hold the voice."""
_NOTHING_FOUND = 0.05
"""Separation that changes less than this share of the power, other than by ducking it, has found no voice."""
_ONE_SIDED, _ONE_SIDED_GAIN = 0.3, 0.2
"""Separation leaves much of a voice that is in one side channel alone, so that channel is also lowered."""
_WORTH_KEEPING = 0.5
"""The share of the background that the centre must hold to be separated rather than dropped."""


@dataclass(frozen=True, slots=True)
class Treatment:
    """What is done to each channel during one line: its gain, and whether it is separated."""

    gains: Samples
    is_separated: NDArray[np.bool_]
    """Whether its separated sound is played in place of its own."""

    @property
    def lowers_music(self) -> bool:
        """Whether a channel other than the centre is turned down for want of separation."""
        return bool(np.delete((self.gains < 1) & ~self.is_separated, CENTRE).any())


def treatment(sound: Samples, separated: Samples | None) -> Treatment:
    """The centre loses its voice, and so does each other channel that is found to have some of it.

    Those channels keep their music if there is a `separated` sound. Otherwise they are lowered until the voice is
    inaudible. Both sounds are shaped (samples, channels).
    """
    channels = _spectra(sound)
    powers = _power(channels).sum(axis=(1, 2))
    total = powers.sum() + 1e-20
    has_centre = powers[CENTRE] > _EMPTY * total
    shares = _shares_of(channels[CENTRE], channels) if has_centre else np.sqrt(powers / total)
    background = channels if separated is None else _spectra(separated)
    if _is_only_turned_down(channels, background):
        # If the network heard no voice, what other channels share with a centre that doesn't lead them is music.
        is_music = separated is not None and has_centre and powers.argmax() != CENTRE
        gains: Samples = np.asarray(_INAUDIBLE / np.maximum(shares * (not is_music), _INAUDIBLE), np.float32)
        gains[CENTRE] = 0
        return Treatment(gains, np.zeros(len(channels), bool))
    left = np.minimum(_power(background).sum(axis=(1, 2)), powers)  # Room tone is laid in silent channels too.
    loudest = (powers - left).argmax()
    found = _shares_of(channels[loudest] - background[loudest], channels)
    is_separated, gains = found > _INAUDIBLE, np.ones(len(channels), np.float32)
    if loudest != CENTRE and np.sort(found)[-2] < _ONE_SIDED * found[loudest]:
        gains[loudest] = _ONE_SIDED_GAIN
    if loudest == CENTRE or left[CENTRE] < powers[CENTRE] / 2:
        is_separated |= (shares > _INAUDIBLE) & has_centre
        # Where the centre has little else, dropping it removes the voice better than separation does.
        gains[CENTRE] = left[CENTRE] > _WORTH_KEEPING * left.sum()
    is_separated[CENTRE] = gains[CENTRE]
    return Treatment(gains, is_separated)


def _spectra(sound: Samples) -> Spectra:
    """The spectra of the band that speech is in. The LFE channel is taken to hold none."""
    frames = sliding_window_view(sound.T, 2 * _HOP, axis=1)[:, ::_HOP]
    spectra = np.asarray(np.fft.rfft(frames * _WINDOW, norm="forward")[..., _VOICE_BINS], np.complex64)
    spectra[_LFE] = 0
    return spectra


def _is_only_turned_down(channels: Spectra, background: Spectra) -> bool:
    """Whether one gain for each frame explains the background."""
    agreement = (channels * background.conj()).real.sum(axis=(0, 2), dtype=float)
    explained = agreement**2 / (_power(background).sum(axis=(0, 2), dtype=float) + 1e-30)
    return bool(explained.sum() >= (1 - _NOTHING_FOUND) * _power(channels).sum())


def _shares_of(voice: Spectra, channels: Spectra) -> Samples:
    """The amplitude of `voice` in each channel, relative to its own. Medians keep the music out of the estimate."""
    power = _power(voice)
    ranked = np.sort(power, axis=None)[::-1]
    least = ranked[np.searchsorted(np.cumsum(ranked, dtype=float), _LOUDEST_SHARE * ranked.sum(dtype=float))]
    frames, bins = np.nonzero(power >= max(least, 1e-20))
    if not len(frames):
        return np.zeros(len(channels), np.float32)
    ratios = channels[:, frames, bins] / voice[frames, bins]
    # Music has any phase against the voice, so its ratios centre on zero, give or take their standard error.
    in_phase, size = np.abs(np.median(ratios.real, axis=1)), np.median(np.abs(ratios), axis=1)
    is_coherent = in_phase > size * min(4 / np.sqrt(len(frames)), _MOSTLY)
    # Reverberation has any phase too, but it swells in those cells and the next few.
    amplitudes = np.abs(channels)
    later = np.minimum(frames + np.arange(_ECHO_FRAMES)[:, None], channels.shape[1] - 1)
    swell = np.median(amplitudes[:, later, bins] / (np.median(amplitudes, axis=1)[:, None, bins] + 1e-10), axis=2)
    echo = np.median(amplitudes[:, later, bins].max(axis=1) / np.abs(voice[frames, bins]), axis=1)
    is_echo = (swell.max(axis=1) > _RISE) & (in_phase < _MOSTLY * size)
    return np.asarray(np.where(is_echo, echo, in_phase * is_coherent))


def _power(values: Spectra) -> Samples:
    return np.asarray(values.real**2 + values.imag**2)
