"""The dub's voices alone: each recording at its time, and as loud as the original speech."""

import math

import numpy as np
from numpy.typing import NDArray

from core.media.envelope import bounds_of
from core.media.loudness import PER_MS, STEP_MS, loudness
from core.media.plans import MixPlan, PlacedRecording
from core.media.recording_sound import TAIL_MS, recording_sound
from core.media.samples import Samples

_QUIETEST_LUFS = -22.8  # This is broadcast's -23 LUFS, with room for what encoding takes away.
_USUAL_LUFS = -19.0  # The dub has this until the source is measured, or if the source has no speech to match.
_OVERHANG_MS = 300
"""A loudness meter's blocks reach this far into the pause after a line."""
_ROUNDING_MS = 5  # A recording's speed and rests are rounded. Its last 20 ms are silent.
_QUIETEST_LINE_DB, _LOUDEST_LINE_DB = -9, 5
_NO_SPEECH_DB = -30
"""Where the source is this much quieter than its speech, nobody speaks, and the line was written in by hand."""


def recording_bounds(plan: MixPlan) -> NDArray[np.int64]:
    """A row for each recording, with the milliseconds at which it starts and ends in the mix."""
    starts = np.array([one.start_ms for one in plan.recordings], np.int64)
    lengths = [one.duration_ms / one.acceleration + sum(rest for _, rest in one.rests) for one in plan.recordings]
    return np.column_stack([starts, starts + np.ceil(lengths).astype(np.int64)])


class DubSound:
    def __init__(self, plan: MixPlan, powers: Samples | None, is_mono: bool) -> None:
        """Without the source's `powers`, the dub has a usual loudness."""
        self._recordings = plan.recordings
        self.bounds = recording_bounds(plan)
        self._starts, ends = self.bounds.T
        self._ends = ends + [TAIL_MS * bool(one.acceleration != 1 or one.pitch_shift) for one in plan.recordings]
        runs_past = ends.max(initial=0) > plan.duration_ms + _ROUNDING_MS
        self.duration_ms = int(self._ends.max()) if runs_past else plan.duration_ms

        self._powers = powers
        self._original = original = None if powers is None else _speech_loudness(powers, bounds_of(plan.speech))
        # A mono file measures 3 LU less than the same sound on two channels.
        quietest = _QUIETEST_LUFS + 3.01 * is_mono + _lost_at_edges(self._starts, ends)
        self._lufs = round(max(_USUAL_LUFS if original is None else original, quietest), 1) + plan.dub_gain_db

    def at(self, position: int, length: int) -> Samples:
        """`length` samples of mono from the sample `position`, at the level for each of two channels."""
        block = np.zeros(length, np.float32)
        for number in np.flatnonzero((self._starts * PER_MS < position + length) & (self._ends * PER_MS > position)):
            one = self._recordings[number]
            offset = one.start_ms * PER_MS - position
            part = self._sound(one)[max(0, -offset) : length - offset]
            block[max(0, offset) : max(0, offset) + len(part)] += part
        return block

    def _sound(self, one: PlacedRecording) -> Samples:
        lufs = self._lufs + self._emphasis_db(one) + one.gain_db
        return recording_sound(one.path, one.acceleration, lufs, one.rests, one.pitch_shift)

    def _emphasis_db(self, one: PlacedRecording) -> float:
        """How much louder or quieter than the rest the original line was, so that an aside stays an aside."""
        if self._powers is None or self._original is None or not one.original:
            return 0
        own = _above_background(self._powers[one.original.start_ms // STEP_MS : -(-one.original.end_ms // STEP_MS)])
        if own is None or own - self._original < _NO_SPEECH_DB:
            return 0
        return round(min(max(own - self._original, _QUIETEST_LINE_DB), _LOUDEST_LINE_DB), 1)


def _speech_loudness(powers: Samples, speech: NDArray[np.int64]) -> float | None:
    steps = np.clip((speech + np.array([0, STEP_MS - 1])) // STEP_MS, 0, len(powers))
    opened, closed = (np.bincount(edge, minlength=len(powers) + 1) for edge in steps.T)
    return _above_background(powers[np.cumsum(opened - closed)[:-1] > 0])


def _above_background(spoken: Samples) -> float | None:
    """The speech's loudness without what lies under it, which is heard alone in the quietest moments between words."""
    if not len(spoken):
        return None
    background, average = np.quantile(spoken, 0.2), spoken.mean()
    # A sound that never lets up has no such moments.
    return loudness(np.maximum(spoken - background, 0) if background < 0.6 * average else spoken)


def _lost_at_edges(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> float:
    """How many LU less the dub measures than its lines do, because a meter's blocks reach into the pauses."""
    paused_ms = _OVERHANG_MS + np.clip(starts[1:] - ends[:-1], 0, _OVERHANG_MS).sum()
    return min(10 * math.log10(1 + paused_ms / max((ends - starts).sum(), 1)), 1.5)
