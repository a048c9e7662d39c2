"""Who speaks when."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.engines.transcribe.sentences import Word


@dataclass(frozen=True, slots=True)
class Speakers:
    pitches_hz: tuple[float | None, ...] = (None,)

    def label(self, words: Sequence[Word]) -> list[Word]:
        return list(words)
