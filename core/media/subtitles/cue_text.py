"""The text and time of an imported cue: joining its lines, dividing it among its parts, and its overlaps."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Protocol

from core.media.plans import Cue
from core.scripts import is_chinese_or_japanese


class Timed(Protocol):
    @property
    def start_ms(self) -> int: ...

    @property
    def end_ms(self) -> int: ...


def shared_ms(one: Timed, other: Timed) -> int:
    """How long the two overlap. It is negative if there is a gap between them."""
    return min(one.end_ms, other.end_ms) - max(one.start_ms, other.start_ms)


def join_lines(lines: Iterable[str]) -> str:
    """Undoes wrapping: a break becomes a space, except between characters of a script that has none."""
    kept = [" ".join(words) for line in lines if (words := line.split())]
    gaps = ("" if is_chinese_or_japanese(a[-1]) and is_chinese_or_japanese(b[0]) else " " for a, b in pairwise(kept))
    return "".join(line + next(gaps, "") for line in kept)


def divide(parts: Sequence[Cue]) -> Iterator[Cue]:
    """Parts that all have one cue's times take turns within them, each for as long as its text deserves."""
    ends = [0, *accumulate(len(part.text) for part in parts)]
    for part, (start, end) in zip(parts, pairwise(ends), strict=True):
        duration_ms = part.end_ms - part.start_ms
        start_ms, end_ms = (part.start_ms + duration_ms * length // ends[-1] for length in (start, end))
        yield Cue(start_ms, end_ms, part.text, part.speaker)
