"""Where a clip's dub starts and ends when an edge of the clip falls inside a line, so that no half word is heard."""

from dataclasses import replace

import numpy as np

from core.media.dub_sound import recording_bounds
from core.media.loudness import PER_MS
from core.media.mixer import Mixer
from core.media.plans import MixPlan, Span

_REACH_MS = 1500
"""The most of a line that is given up to reach a pause."""
_NEAR_MS = 500
_PAUSE_MS = 120
"""A shorter silence may be a stop consonant inside a word."""
_DIP_MS = 40
_QUIET = 10 ** (-35 / 10)
"""A pause has at most this share of the power of the loudest moment nearby."""


def ending_in_time(mix: MixPlan) -> MixPlan:
    """The mix with each line that runs past the source's end started that much earlier."""
    ends = recording_bounds(mix)[:, 1]
    moved = (
        replace(one, start_ms=max(0, one.start_ms - max(0, int(end) - mix.duration_ms)))
        for one, end in zip(mix.recordings, ends, strict=True)
    )
    return replace(mix, recordings=tuple(sorted(moved, key=lambda one: one.start_ms)))


def voiced_span(mix: MixPlan, mixer: Mixer, span: Span) -> Span:
    """The part of `span` in which the dub is heard. An edge that is inside no recording stays where it is."""
    bounds = recording_bounds(mix)
    reach_ms = min(_REACH_MS, (span.end_ms - span.start_ms) // 3)
    start_ms, end_ms = span.start_ms, span.end_ms
    if ends := [int(end) for start, end in bounds if start < start_ms < end]:
        powers = _powers(mixer, start_ms - _PAUSE_MS, start_ms + reach_ms + _PAUSE_MS)
        start_ms += _distance_to_gap(powers, max(ends) - start_ms)
    if starts := [int(start) for start, end in bounds if start < end_ms < end]:
        powers = _powers(mixer, end_ms - reach_ms - _PAUSE_MS, end_ms + _PAUSE_MS)
        end_ms -= _distance_to_gap(powers[::-1], end_ms - min(starts))
    return Span(start_ms, end_ms)


def _powers(mixer: Mixer, start_ms: int, end_ms: int) -> np.ndarray:
    """The dub's power in each millisecond."""
    sound = np.concatenate(list(mixer.unlimited("dub", mixer.layout, start_ms, end_ms)))
    return np.asarray(np.square(sound).sum(axis=1).reshape(-1, PER_MS).mean(axis=1))


def _distance_to_gap(powers: np.ndarray, line_ms: int) -> int:
    """How far into the clip the first pause is, or the end of the line, or else the deepest dip between syllables.

    `powers` run inwards, with _PAUSE_MS to spare at each end. The line that is cut goes on for `line_ms`.
    """

    def around(width_ms: int) -> np.ndarray:
        return np.convolve(powers, np.ones(width_ms) / width_ms, "same")[_PAUSE_MS:-_PAUSE_MS]

    is_quiet = around(_PAUSE_MS) <= _QUIET * around(_DIP_MS).max(initial=0)
    if len(pauses := np.flatnonzero(is_quiet[:line_ms])):
        return int(pauses[0])
    return line_ms if line_ms <= len(is_quiet) else int(around(_DIP_MS)[:_NEAR_MS].argmin())
