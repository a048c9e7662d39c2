"""A voice's raw output to a recording: even in level, with no silence at its ends and no slack in its pauses."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from core.media.samples import Samples, wav_bytes

_FRAME_MS = 10
# Levels are relative to the line's loud frames. A final "f" or "th" lies 35 to 45 dB below them.
_SPEECH_DB = -30
_QUIETEST_DB = -52
_ABOVE_NOISE_DB = 6
_REACH_MS = 250
"""A quiet sound this near to clear speech belongs to it, as a "t" does after its silent closure."""
_MARGIN_MS = 20
_LONGEST_PAUSE_MS = 260  # This is at normal speed. Pauses follow the speed, as the words do.
_SILENT_LINE_MS = 50
_LEVEL = 0.14
_PEAK = 0.95


def join_sentences(sentences: Iterable[Samples], rate: int, speed: float) -> Samples:
    pause = np.zeros(round(rate * _LONGEST_PAUSE_MS / speed / 1000), np.float32)
    return np.concatenate([pause, *(part for sentence in sentences for part in (sentence, pause))])


def trimmed_wav(samples: Samples, rate: int, speed: float = 1.0) -> bytes:
    """Mono 16-bit WAV. Sound with nothing in it becomes a moment of silence, so that its line counts as voiced."""
    samples = _tightened(np.nan_to_num(samples), rate, round(_LONGEST_PAUSE_MS / speed))
    return wav_bytes(samples if len(samples) else np.zeros(rate * _SILENT_LINE_MS // 1000, np.float32), rate)


def _near(marked: NDArray[np.bool_], ms: int) -> NDArray[np.bool_]:
    reach = ms // _FRAME_MS
    return np.convolve(marked, np.ones(2 * reach + 1))[reach:-reach] > 0


def _tightened(samples: Samples, rate: int, longest_pause_ms: int) -> Samples:
    if np.abs(samples).max(initial=0) < 1e-4:
        return samples[:0]
    size = rate * _FRAME_MS // 1000
    frames = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)
    power = frames.var(axis=1)
    loud = np.percentile(power[power >= power.max() / 1000], 90)
    if not loud:
        return samples[:0]
    levels_db = 10 * np.log10(power / loud + 1e-12)
    speech = levels_db > _SPEECH_DB
    # Some voices reproduce the hiss of their recordings. It shows where there is no speech for a while.
    lulls = levels_db[~_near(speech, _REACH_MS) & (levels_db > -100)]
    floor_db = max(_QUIETEST_DB, np.median(lulls) + _ABOVE_NOISE_DB) if len(lulls) else _QUIETEST_DB
    keep = _near(speech | ((levels_db > floor_db) & _near(speech, _REACH_MS)), _MARGIN_MS)

    # Each side of a pause keeps up to half of the longest, so a short pause stays whole.
    sounding = np.flatnonzero(keep)
    keep = _near(keep, max(_FRAME_MS, longest_pause_ms // 2 - _MARGIN_MS))
    keep[: sounding[0]] = keep[sounding[-1] + 1 :] = False
    ramp = np.linspace(0, 1, size // 4, dtype=np.float32)
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False))
    frames[edges[::2], : len(ramp)] *= ramp
    frames[edges[1::2] - 1, -len(ramp) :] *= ramp[::-1]
    gain = min(_LEVEL / np.sqrt(power[speech].mean()), _PEAK / np.abs(samples).max())
    return np.asarray(frames[keep].ravel() * gain, np.float32)
