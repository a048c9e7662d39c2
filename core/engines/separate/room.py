"""The room: the steady noise that is heard in the quietest moments between words."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.media.samples import Samples
from core.media.spectrogram import ALL_BINS, BIN_HZ, Spectra

_HEARD = slice(round(85 / BIN_HZ), round(8000 / BIN_HZ))
_NOTE_BINS = round(2700 / BIN_HZ)
_SECTIONS = 5
_QUIET_FRAMES = 8
"""How many frames of a section stand for its pauses."""
_ROOM_FRAMES = 20
_STEADY_DB = 2
_SPEECH_QUANTILE = 0.95
_PAUSE_DB = -24
"""Pauses that are louder than this, beside the speech, hold more than a room."""
_WORD_FRAMES = 14
_WORD_DB = -12
_EFFECT_DB = 8
_INAUDIBLE_DB = -50
_USUAL_TONALITY_DB = 2.0
_MOST_TONALITY_DB = 3.0
_FAINTEST_DBFS = -72
"""The room tone for a source whose pauses are digital silence."""


def is_only_room(powers: Samples) -> bool:
    """Whether every few seconds of `powers`, shaped (frames, bins), have a quiet, even pause without notes."""
    heard = powers[:, _HEARD] + 1e-20
    speech = np.quantile(heard.sum(axis=1), _SPEECH_QUANTILE)
    if _has_effects(heard.sum(axis=1) / speech):
        return False
    tonalities = []
    for section in np.array_split(heard, _SECTIONS):
        pause = section[np.argsort(section.sum(axis=1))[:_QUIET_FRAMES]].mean(axis=0)
        pause_db = 10 * np.log10(pause.sum() / speech)
        if pause_db > _PAUSE_DB:
            return False
        peaks_db = np.maximum(10 * np.log10(pause / _without_notes(pause)), 0)[:_NOTE_BINS]
        tonalities.append(np.sqrt(np.square(peaks_db).mean()) if pause_db > _INAUDIBLE_DB else 0)
    return bool(np.mean(tonalities) < _USUAL_TONALITY_DB and max(tonalities) < _MOST_TONALITY_DB)


def room_tone(spectra: Spectra, powers: Samples, is_alone: bool) -> Samples:
    """Its power in each bin of the mid and the side channel. Unless it `is_alone`, its peaks are taken for music."""
    left, right = spectra[:, _room_frames(powers[:, _HEARD].sum(axis=1))]
    tone = np.square(np.abs([left + right, left - right]) / 2).mean(axis=1)
    tone = tone if is_alone else np.array([_without_notes(channel) for channel in tone])
    pink = 1 / (np.arange(ALL_BINS) + 20)
    # Half of a signal's power is in these bins, and the window leaves 3/8 of that.
    shortfall = 10 ** (_FAINTEST_DBFS / 10) * 3 / 16 - tone[0, _HEARD].sum()
    tone[0] += max(shortfall, 0) * pink / pink.sum()
    return np.asarray(tone, np.float32)


def _has_effects(powers: Samples) -> bool:
    """Whether much comes and goes away from the words, as birdsong does. `powers` are beside that of the speech."""
    nearby = sliding_window_view(np.pad(powers, _WORD_FRAMES), 2 * _WORD_FRAMES + 1).max(axis=1)
    away_db = 10 * np.log10(powers[nearby < 10 ** (_WORD_DB / 10)])
    if len(away_db) < _ROOM_FRAMES:
        return False
    low, high = np.quantile(away_db, [0.25, 0.8])
    return bool(high > max(low + _EFFECT_DB, _INAUDIBLE_DB))


def _room_frames(powers: Samples) -> NDArray[np.intp]:
    """The quietest frames that are steady, since a fade or an edit's digital silence is quieter than the room."""
    order = np.argsort(powers, kind="stable")
    lowest, highest = powers[order][: 1 - _ROOM_FRAMES], powers[order][_ROOM_FRAMES - 1 :]
    is_pause = highest < np.quantile(powers, _SPEECH_QUANTILE) * 10 ** (_PAUSE_DB / 10)
    first = np.argmax(is_pause & (highest < lowest * 10 ** (_STEADY_DB / 10)))  # If none is, the quietest of all.
    return order[first : first + _ROOM_FRAMES]


def _without_notes(spectrum: Samples) -> Samples:
    return np.asarray(np.median(sliding_window_view(np.pad(spectrum, 10, mode="reflect"), 21), axis=1))
