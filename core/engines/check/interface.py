"""What listening back takes and gives. It is light to import."""

from dataclasses import dataclass
from pathlib import Path

from core.engines.engine import EngineKind


@dataclass(frozen=True, slots=True)
class Reading:
    """A recording, and what it should say."""

    path: Path
    text: str


@dataclass(frozen=True, slots=True)
class CheckRequest:
    model: str
    language: str
    readings: tuple[Reading, ...]


@dataclass(frozen=True, slots=True)
class Finding:
    """There is one for each reading whose file can be read."""

    reading: Reading
    misread: bool
    mismatch: float = 0.0
    """The share of the text's sounds that were heard otherwise, from 0 to 1."""
    heard: str = ""
    missed: tuple[str, ...] = ()
    """The words of the text at which it is misread."""


CHECKER = EngineKind[CheckRequest, Finding]("recogniser", "core.engines.check.device", "check")
"""Only a recogniser on this computer can check, because a provider gives no probabilities for a given text."""
