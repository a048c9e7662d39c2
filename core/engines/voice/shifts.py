"""How far to shift the pitch of each speaker who has one voice. Light to import."""

import math
from collections.abc import Sequence

from core.model.limits import MAX_PITCH_SHIFT

SPACING = 3.0
"""Two shifts of one voice this many semitones apart sound like two people. At 2, some are still taken for one."""

_STEP = 0.5
_SHIFTS = [number * _STEP - MAX_PITCH_SHIFT for number in range(round(2 * MAX_PITCH_SHIFT / _STEP) + 1)]


def semitones(from_hz: float | None, to_hz: float | None) -> float:
    """It is 0 if either pitch is unknown."""
    return 12 * math.log2(to_hz / from_hz) if from_hz and to_hz else 0.0


def spaced_shifts(wanted: Sequence[float], taken: Sequence[float] = ()) -> list[float]:
    """A rising shift for each of `wanted`, as near to it as keeps them apart from each other and from those `taken`.

    Where there is no room for `SPACING`, they are as far apart as there is room for.
    """
    gaps = (number * _STEP for number in range(round(SPACING / _STEP), -1, -1))
    return next(min(choices)[1] for gap in gaps if (choices := _arrangements(wanted, taken, gap)))


def _arrangements(wanted: Sequence[float], taken: Sequence[float], gap: float) -> list[tuple[float, list[float]]]:
    """For each place of the highest shift, the best shifts that are `gap` apart, after their squared distance."""
    free = [shift for shift in _SHIFTS if all(abs(shift - other) >= gap for other in taken)]
    best: list[tuple[float, list[float]]] = [(0.0, [])]
    for aim in wanted:
        below = ([one for one in best if not one[1] or one[1][-1] + gap <= shift] for shift in free)
        chosen = ((shift, *min(fitting)) for shift, fitting in zip(free, below, strict=True) if fitting)
        best = [(distance + (shift - aim) ** 2, [*shifts, shift]) for shift, distance, shifts in chosen]
    return best
