"""Smooth gain curves over spans of time."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from core.media.plans import Span
from core.media.samples import Samples


class Envelope:
    """1 within the spans and 0 away from them. It stays at 1 through a pause too short to leave and come back in."""

    def __init__(self, bounds: NDArray[np.int64], attack_ms: int, release_ms: int) -> None:
        bounds = bounds[np.argsort(bounds[:, 0], kind="stable")]
        starts, ends = bounds[:, 0], np.maximum.accumulate(bounds[:, 1])
        apart = starts[1:] - ends[:-1] > 1.5 * (attack_ms + release_ms)
        starts, ends = np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])
        self._times = np.column_stack([starts - attack_ms, starts, ends, ends + release_ms]).ravel().astype(float)
        self._values = np.tile([0.0, 1.0, 1.0, 0.0], len(starts))

    def at(self, times_ms: NDArray[np.int64]) -> Samples:
        ramp = np.interp(times_ms, self._times, self._values) if len(self._times) else np.zeros(len(times_ms))
        return np.asarray(ramp * ramp * (3 - 2 * ramp), np.float32)


def bounds_of(spans: Iterable[Span]) -> NDArray[np.int64]:
    return np.array([(span.start_ms, span.end_ms) for span in spans], np.int64).reshape(-1, 2)
