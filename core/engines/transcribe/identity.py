"""Knowing a person again by their voice, from one recording to another. It needs NumPy, and no model.

A voice is the mean of the voiceprints of one person's speech. Two voices are compared by their cosine, corrected for
the two things that lower it for one person: little speech, and music or noise under only one of them.
"""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

K = TypeVar("K")

SAME_PERSON = 0.855
"""The least likeness at which a speaker is taken for someone who is known."""
_LEAD = 0.02
"""How much more like one person a voice must be than like any other."""
_RELIABLE_MS = 800
_LEAST_SECONDS = 1.4
_HALF_RELIABLE_SECONDS = 0.55
"""The mean of this much speech is as much noise as voice."""
_FULL_WEIGHT_SECONDS = 60
_MOST_SECONDS = 60_000  # A 16-bit float holds no more.
_QUIET_DB = -25.0
# Likeness for each dB: what one person loses to a background under one voice, and two gain from one under both.
_LOST_PER_DB, _MOST_LOST, _GAINED_PER_DB = 0.009, 0.12, 0.004
_ALIKE_BACKGROUND_DB = 4.0
_OVERHANG = 0.2
"""A voiceprint counts for a speaker only if no more than this share of it lies outside their lines."""


@dataclass(frozen=True, slots=True)
class MeanVoiceprint:
    vector: np.ndarray
    """It has length 1."""
    seconds: float
    background_db: float

    def to_bytes(self) -> bytes:
        return np.array([*self.vector, min(self.seconds, _MOST_SECONDS), self.background_db], "<f2").tobytes()

    @staticmethod
    def from_bytes(data: bytes) -> "MeanVoiceprint":
        """The bytes may come from a file that anyone wrote, so every number is brought into its range."""
        values = np.nan_to_num(np.frombuffer(data, "<f2")).astype(np.float64)
        return MeanVoiceprint(
            _unit(values[:-2]), max(values[-2], _LEAST_SECONDS), float(np.clip(values[-1], _QUIET_DB, 0))
        )


@dataclass(frozen=True, slots=True)
class TimedVoiceprints:
    """The voiceprints of a recording, in time order, with the level of the background under each."""

    spans_ms: np.ndarray
    vectors: np.ndarray
    backgrounds_db: np.ndarray

    def to_bytes(self) -> bytes:
        np.savez(buffer := io.BytesIO(), self.spans_ms, self.vectors, self.backgrounds_db)
        return buffer.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "TimedVoiceprints":
        with np.load(io.BytesIO(data)) as arrays:
            return TimedVoiceprints(*arrays.values())

    def voice_in(self, spans_ms: Sequence[tuple[int, int]]) -> MeanVoiceprint | None:
        """The voice that is heard in these spans, or None if they hold too little speech to tell."""
        if not (spans_ms and len(self.spans_ms)):
            return None
        lengths = np.diff(self.spans_ms)[:, 0]
        inside = np.diff(_time_within(np.array(spans_ms), self.spans_ms))[:, 0]
        own = (lengths >= _RELIABLE_MS) & (inside >= (1 - _OVERHANG) * lengths)
        if (
            not own.any()
            or (seconds := _time_within(self.spans_ms[own], self.spans_ms[-1:, 1])[0] / 1000) < _LEAST_SECONDS
        ):
            return None
        background_db = max(float(self.backgrounds_db[own].mean()), _QUIET_DB)
        return MeanVoiceprint(_unit(self.vectors[own].mean(axis=0, dtype=np.float64)), seconds, background_db)


def likeness(voice: MeanVoiceprint, samples: Sequence[MeanVoiceprint]) -> float:
    """How like one person's samples a voice is. Those with a background like its own count most."""
    levels, seconds = np.array([(one.background_db, one.seconds) for one in samples]).T
    weights = np.minimum(seconds, _FULL_WEIGHT_SECONDS) * np.exp(
        -np.abs(levels - voice.background_db) / _ALIKE_BACKGROUND_DB
    )
    weights /= weights.sum()
    cosine = float(voice.vector @ _unit(weights @ np.array([one.vector for one in samples])))
    scarcity = (1 + _HALF_RELIABLE_SECONDS / voice.seconds) * (
        1 + _HALF_RELIABLE_SECONDS * (weights**2 / seconds).sum()
    )
    level = float(weights @ levels)
    lost = min(_LOST_PER_DB * abs(level - voice.background_db), _MOST_LOST)
    gained = _GAINED_PER_DB * (min(level, voice.background_db) - _QUIET_DB)
    return float(cosine * np.sqrt(scarcity) + lost - gained)


def recognised(
    voice: MeanVoiceprint, known: Mapping[K, Sequence[MeanVoiceprint]], doubles: Collection[K] = ()
) -> tuple[K, float] | None:
    """Whose voice it is, and its likeness to theirs. None for a stranger, and for one who is as like two people.

    Those in `doubles` may be a second record of somebody earlier in `known`. If the two sound the same, a voice that
    is as like both is the earlier one's. Otherwise that person could never be recognised again.
    """
    scores = {key: likeness(voice, samples) for key, samples in known.items()}
    if (best := max(scores.values(), default=0)) < SAME_PERSON:
        return None
    first, *rivals = (key for key, score in scores.items() if best - score < _LEAD)

    def is_double(key: K) -> bool:
        return key in doubles and any(likeness(sample, known[first]) >= SAME_PERSON for sample in known[key])

    return (first, scores[first]) if all(map(is_double, rivals)) else None


def _time_within(spans_ms: np.ndarray, times_ms: np.ndarray) -> np.ndarray:
    """For each time, how much of what lies before it the spans cover. They are in order of start, and may overlap."""
    ends = np.maximum.accumulate(spans_ms[:, 1])
    starts = np.maximum(spans_ms[:, 0], np.append(0, ends[:-1]))
    covered = np.cumsum(ends - starts)
    edges = np.column_stack([starts, ends]).ravel()
    return np.asarray(np.interp(times_ms, edges, np.column_stack([covered - (ends - starts), covered]).ravel()))


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))
