"""A sample of a speaker's voice, cut from the source. It exists only in memory, and is never written to a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.media.decode import mono_speech
from core.media.fades import fade_ends
from core.media.loudness import PER_MS, RATE
from core.media.samples import Samples
from core.model.reference_clip import Excerpt

_FRAME = 20 * PER_MS
_GAP_MS = 200
_FADE_MS = 5
_PEAK = 0.7
_SILENT_DB = -60.0
_CLEAREST_DB = 45.0
"""Beyond this, a lower floor is the work of a noise gate and can't be heard."""
_FLAT_TOP = 0.87
"""The loudest 0.3% of unclipped speech spreads well below its peaks. Clipping piles it up against them."""


def measured(source: Path, track: int | None, excerpt: Excerpt) -> Excerpt | None:
    """The excerpt with its clarity and clipping, or None if it is silent."""
    sound = mono_speech(source, track, RATE, *excerpt.span)
    frames = sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME)
    floor_db, speech_db = np.percentile(10 * np.log10(frames.var(axis=1) + 1e-12), (5, 90))
    if speech_db < _SILENT_DB:
        return None
    high, peak = np.percentile(np.abs(sound), (99.7, 99.97))
    clarity_db = min(_CLEAREST_DB, float(speech_db - floor_db))
    return replace(excerpt, clarity_db=clarity_db, is_clipped=bool(high > _FLAT_TOP * peak))


def cut_sample(source: Path, track: int | None, excerpts: Sequence[Excerpt]) -> Samples:
    """Mono at `RATE`: the excerpts in a row, each followed by a short silence."""
    parts = []
    for excerpt in excerpts:
        sound = fade_ends(mono_speech(source, track, RATE, *excerpt.span), _FADE_MS * PER_MS)
        parts.append(np.pad(sound, (0, _GAP_MS * PER_MS)))
    sample = np.concatenate(parts)
    return sample * np.float32(_PEAK / max(float(np.abs(sample).max()), 1e-3))
