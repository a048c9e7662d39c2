"""Every edit is a list of parts: a trim is one stretch of one file, and a merge is several whole files in a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from core.media.probe import MediaInfo, probe

BRIEF_PIXELS = 1920 * 1080 * 30 * 30
"""Beyond half a minute of HD, starting a worker process adds only a few per cent to the work."""


@dataclass(frozen=True)
class SourcePart:
    """Times are exact seconds, so that rounding can't add up over many parts."""

    path: Path
    start: Fraction
    end: Fraction
    at: Fraction = Fraction(0)
    """Where it begins in the result."""
    whole: bool = False
    """Nothing is cut from it, whatever `end` says."""

    @cached_property
    def info(self) -> MediaInfo:
        """The file's description is kept here, as a merge may have more files than `probe` caches."""
        return probe(self.path)

    @property
    def until(self) -> Fraction:
        """Where it ends in the result."""
        return self.at + self.end - self.start

    def place(self, start: Fraction, end: Fraction) -> tuple[Fraction, Fraction] | None:
        """Where a span of the source lands in the result. None if all of it is cut."""
        start, end = max(start, self.start), end if self.whole else min(end, self.end)
        return (start - self.start + self.at, end - self.start + self.at) if start < end else None


class LongWork(Exception):
    """Raised, before the work begins, by a task that was to run only if it is `brief`."""


def check_brief(parts: Sequence[SourcePart]) -> None:
    """Raise `LongWork` if decoding or encoding every frame of the parts would take long."""
    pictures = ((part.end - part.start, each) for part in parts for each in part.info.pictures)
    if sum(seconds * each.fps * each.width * each.height for seconds, each in pictures) > BRIEF_PIXELS:
        raise LongWork


def all_of(path: Path) -> Sequence[SourcePart]:
    return [SourcePart(path, Fraction(0), Fraction(probe(path).duration_ms, 1000), whole=True)]
