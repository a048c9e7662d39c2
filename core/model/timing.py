"""How a recording sits in its window."""

from dataclasses import dataclass

from core.model.delivery import Delivery
from core.model.segment import Segment

MAX_ACCELERATION = 3.0
NATURAL_ACCELERATION = 1.25
"""Listeners hardly notice that a line is sped up by this much or less."""
LONGEST_EARLY_MS = 1000
"""A dub that ends sooner than this before its speaker leaves a mouth moving in silence."""


@dataclass(frozen=True, slots=True)
class Timing:
    required_acceleration: float
    applied_acceleration: float
    planned_end_ms: int
    overrun_ms: int
    """What still does not fit at the greatest speed. It overlaps whatever follows: words are never cut."""


def timing(segment: Segment, duration_ms: int) -> Timing:
    """`duration_ms` is the length of the line's delivery, with its slowing and its rests."""
    required = max(1.0, duration_ms / segment.available_ms)
    applied = min(required, MAX_ACCELERATION)
    planned_end_ms = segment.start_ms + round(duration_ms / applied)
    return Timing(required, applied, planned_end_ms, max(0, planned_end_ms - segment.end_ms - segment.overlap_ms))


def heard_speed(segment: Segment, delivery: Delivery) -> float:
    """The speed against the voice's natural one, with the line's slowing and its window's haste together."""
    return delivery.speed * timing(segment, delivery.duration_ms).applied_acceleration


def early_ms(segment: Segment, fit: Timing) -> int:
    """How long the original goes on after the dub, within the time that the line has been given."""
    return max(0, min(segment.spoken_end_ms, segment.end_ms + segment.overlap_ms) - fit.planned_end_ms)
