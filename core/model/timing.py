"""How a recording sits in its window."""

from dataclasses import dataclass

from core.model.segment import Segment

MAX_ACCELERATION = 3.0
NATURAL_ACCELERATION = 1.25
"""Up to here, listeners hardly notice."""


@dataclass(frozen=True, slots=True)
class Timing:
    required_acceleration: float
    applied_acceleration: float
    planned_end_ms: int
    overrun_ms: int
    """What still does not fit at the greatest speed. It overlaps whatever follows: words are never cut."""


def timing(segment: Segment, duration_ms: int) -> Timing:
    required = max(1.0, duration_ms / segment.window_ms)
    applied = min(required, MAX_ACCELERATION)
    planned_end_ms = segment.start_ms + round(duration_ms / applied)
    return Timing(required, applied, planned_end_ms, max(0, planned_end_ms - segment.end_ms))
