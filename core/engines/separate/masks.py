"""From the network's estimate of the voice to the gains that leave an even background.

Arrays are shaped (frames, bins). The pauses between words show how loud the background really is. What is left under
the words is lowered where it is louder than that, since it must be voice, and raised where it is thinner.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.engines.separate.spleeter import BINS
from core.media.samples import Samples
from core.media.separation_cache import BASS_BINS
from core.media.spectrogram import BIN_HZ

RUMBLE_BINS = round(40 / BIN_HZ)
"""A microphone's rumble lies here, and the network takes it for music."""

_BASS_SHARE = 0.15
"""Low bins that hold this share of the background are its bass. With half as much, they are rumble."""
_IS_BASS = np.arange(BINS) < BASS_BINS
_SHARPNESS = np.where(_IS_BASS, 4, 1.2).astype(np.float32)
"""A soft mask keeps a little of every note for `make_up` to raise. The bass is not raised, so its mask is sharp."""
_VOICE_WEIGHT = np.where(_IS_BASS, 4, 8).astype(np.float32)
"""A bin that voice and background share goes mostly with the voice, since a trace of it is heard sooner than a gap."""
_BAND_EDGES = np.array([0, *(round(hz / BIN_HZ) for hz in (95, 200, 600, 2000, 4500)), BINS])
_SYLLABLE_FRAMES = 4
_WORD_FRAMES = 8
_PHRASE_FRAMES = 128
_LEAK_DB = -28
"""A band of the background that is this far under the voice is too faint to hide what the network missed."""
_SPIKE_DB = 5
_TOLERATED_EXCESS_DB = 4
_UNSEEN_LOSS_DB = 3.5
"""The mask thins the pauses too, and loud notes more than soft ones, so the pauses understate the background."""
_PAUSE_ALLOWANCE = 2
"""Even a pause may hold some voice, so the source counts only up to this many times what is left of it."""
_MOST_MADE_UP_DB = 10
_TINY = 1e-20


def background_mask(powers: Samples, voice_shares: Samples) -> Samples:
    rest = (1 - voice_shares) ** _SHARPNESS
    mask = rest / (rest + (_VOICE_WEIGHT * voice_shares) ** _SHARPNESS)
    mask[:, :RUMBLE_BINS] = 0
    mask[:, :BASS_BINS] *= _bass_gains(np.square(mask) * powers)
    voice = _voice_powers(powers, mask)
    left = np.asarray(np.add.reduceat(np.square(mask) * powers, _BAND_EDGES[:-1], axis=1) + _TINY, np.float32)
    speaking, pausing = _turns(voice, left.sum(axis=1))

    excess_db = _db(_around(left, speaking) / _around(left, pausing)) - _TOLERATED_EXCESS_DB
    lowered_db = np.maximum(excess_db, 0) * speaking[:, None]
    gains = 10 ** (-np.maximum(lowered_db, _spikes_db(left, voice)) / 20)
    return np.asarray(mask * np.repeat(gains, np.diff(_BAND_EDGES), axis=1), np.float32)


def treble_mask(powers: Samples, mask: Samples) -> Samples:
    """One gain a frame for all above the network's 11 kHz. It follows the octave below, which has the same sounds."""
    octave = powers[:, BINS // 2 :] + _TINY
    return np.asarray((np.square(mask[:, BINS // 2 :]) * octave).sum(axis=1) / octave.sum(axis=1), np.float32)


def make_up(powers: Samples, mask: Samples, room: Samples) -> Samples:
    """The gain for each frame that brings the background under the words back to its level between them."""
    voice = _voice_powers(powers, mask)
    powers, kept = powers[:, BASS_BINS:], np.square(mask[:, BASS_BINS:])
    left, filled = (kept * powers).sum(axis=1) + _TINY, ((1 - kept) * room[BASS_BINS:]).sum(axis=1)
    speaking, pausing = _turns(voice, left + filled)
    wanted = _around(np.minimum(powers.sum(axis=1), _PAUSE_ALLOWANCE * (left + filled)), pausing)
    loss_db = _db(np.maximum(wanted - _around(filled, speaking), _TINY) / _around(left, speaking))
    return np.asarray(10 ** (np.clip(loss_db + _UNSEEN_LOSS_DB, 0, _MOST_MADE_UP_DB) * speaking / 20), np.float32)


def _voice_powers(powers: Samples, mask: Samples) -> Samples:
    return np.asarray((np.square(1 - mask) * powers)[:, RUMBLE_BINS:].sum(axis=1))


def _spikes_db(left: Samples, voice: Samples) -> Samples:
    """Syllables and sibilants that the network missed stand out of a band where the background is faint.

    So do cymbals, but those are as loud away from the words.
    """
    usual = np.median(_windows(left, _PHRASE_FRAMES // 2), axis=-1)
    nearby = _windows(voice, _WORD_FRAMES).max(axis=-1)
    away = left[nearby < usual.sum(axis=1)]
    ceiling = np.maximum(usual * 10 ** (_SPIKE_DB / 10), np.quantile(away, 0.95, axis=0) if len(away) else 0)
    leak = nearby[:, None] * 10 ** (_LEAK_DB / 10) + _TINY
    suspicion = 1 / (1 + np.square(np.minimum(usual / leak, 1e6)))
    return np.asarray(np.maximum(_db(left / ceiling), 0) * suspicion)


def _bass_gains(left: Samples) -> Samples:
    """A background with no bass of its own loses nothing if the rumble is cut further up."""
    bins_and_rest = np.add.reduceat(left, np.arange(BASS_BINS + 1), axis=1)
    below = np.cumsum(_smoothed(bins_and_rest, _PHRASE_FRAMES), axis=1)
    shares = below[:, :-1] / (below[:, -1:] + _TINY)
    return np.asarray(np.clip(2 * shares / _BASS_SHARE - 1, 0, 1))


def _turns(voice: Samples, background: Samples) -> tuple[Samples, Samples]:
    """How far each frame is one of speech, and how far one of a pause. Both are above 0."""
    usual = np.median(_windows(background, _PHRASE_FRAMES), axis=-1)
    ratio = np.clip(_smoothed(voice, _SYLLABLE_FRAMES) / usual, 1e-6, 1e6)
    return ratio / (1 + ratio), 1 / np.square(1 + ratio)


def _around(values: Samples, weights: Samples) -> Samples:
    """The weighted mean over the seconds around each frame."""
    weighted = _smoothed((values.T * weights).T, _PHRASE_FRAMES)
    return np.asarray((weighted.T / _smoothed(weights, _PHRASE_FRAMES)).T)


def _smoothed(values: Samples, reach: int) -> Samples:
    window = np.hanning(2 * reach + 3)[1:-1]
    return np.asarray(np.einsum("...w,w->...", _windows(values, reach), window / window.sum()))


def _windows(values: Samples, reach: int) -> Samples:
    padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)], mode="reflect")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def _db(ratio: Samples) -> Samples:
    return np.asarray(10 * np.log10(ratio))
