"""What the recogniser asks of Whisper, whichever library runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from core.engines.transcribe.teacher_forcing import Following
from core.media.samples import Samples

POSITION_MS = 20
"""The encoder's output has one position for each 20 ms."""
BEAM_WIDTH = 3


@dataclass(frozen=True, slots=True)
class WhisperQuestion:
    encoded: Any
    """This is what the same network's `encode` gave."""
    prompt: list[int]
    positions: int
    """This many of the encoder's positions hold sound, and the rest hold padding."""

    @property
    def most_tokens(self) -> int:
        """More than the fastest speech in the costliest script, and within Whisper's 448 positions."""
        return min(24 + self.positions // 2, 446 - len(self.prompt))


@dataclass(frozen=True, slots=True)
class WhisperAnswer:
    tokens: list[int]
    starts: list[int]
    """The position at which each token begins, and then the one at which the last ends."""
    alternatives: list[dict[int, float]]
    """For each token, its probability and those of the other likely tokens in its place, as far as they are known."""
    no_speech: float
    finished: bool
    """False if it was stopped before it ended by itself."""

    @property
    def probabilities(self) -> list[float]:
        return [likely[token] for token, likely in zip(self.tokens, self.alternatives, strict=True)]


class WhisperNetwork(Protocol):
    def share_among(self, workers: int) -> None:
        """Says how many threads will call it at once, so that it can use the cores that they leave idle."""

    def encode(self, samples: Samples) -> Any:
        """Runs the encoder on up to 30 s of sound."""

    def languages(self, encoded: Any, spans: Sequence[tuple[int, int]]) -> Samples:
        """For each span of positions, the probability of each of the vocabulary's languages."""

    def decode(self, questions: Sequence[WhisperQuestion]) -> list[WhisperAnswer]:
        """The prompts have one length. What was encoded can be decoded only once."""

    def follow(self, question: WhisperQuestion, tokens: list[int]) -> Following:
        """Scores these tokens by teacher forcing, in place of decoding."""

    def rest(self) -> None:
        """Gives back working memory, for the stages that follow."""


def loops(tokens: Sequence[int]) -> int:
    """How many of the last tokens only repeat those before them, if that is more than anyone would say; else 0."""
    for period in range(1, len(tokens) // 3 + 1):
        repeated = 0
        while repeated + period < len(tokens) and tokens[-1 - repeated] == tokens[-1 - repeated - period]:
            repeated += 1
        if repeated >= max(2 * period, 24):
            return repeated
    return 0
