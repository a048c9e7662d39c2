"""What listening back found of a recording. It is kept inside the recording's file, and so goes wherever that goes."""

from collections.abc import Sequence
from statistics import median_low
from typing import Literal, NamedTuple

VerdictOutcome = Literal["passed", "misread", "accepted", "unintelligible"]
"""A person has `accepted` a misread recording as it is. `unintelligible` says nothing of the recording itself: the
recogniser understands too little of its voice to judge it."""

ENOUGH_RECORDINGS = 12
"""This many of a voice's recordings show whether the recogniser understands it."""
_FEWEST_RECORDINGS = 3
USUAL_MISMATCH = 0.15
"""One wrong word changes up to about this share of a line's sounds."""


class Verdict(NamedTuple):
    outcome: VerdictOutcome
    text: str
    """The words that the recording was compared with. A person's own take outlives its line's words."""
    recogniser: str
    mismatch: float = 0.0
    """The share of the text's sounds that were heard otherwise."""
    heard: str = ""
    """What the recogniser heard. It is not kept for a recording that passed."""
    missed: tuple[str, ...] = ()
    """The words of the text at which the two differ."""

    @property
    def is_open(self) -> bool:
        """Whether another recogniser might come to a better verdict."""
        return self.outcome in ("misread", "unintelligible")


def verdict_on(text: str, kept: Verdict | None) -> Verdict | None:
    """A verdict on other words counts for nothing."""
    return kept if kept and kept.text == text else None


def is_judged(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.outcome != "unintelligible"


def is_unintelligible(mismatches: Sequence[float]) -> bool:
    """Whether most of a voice's recordings are heard further from their texts than one wrong word would put them."""
    return len(mismatches) >= _FEWEST_RECORDINGS and median_low(mismatches) > USUAL_MISMATCH
