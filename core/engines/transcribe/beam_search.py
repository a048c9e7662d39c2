"""Choosing Whisper's tokens, by a beam search that is only as wide as the doubt.

A plain search pays for all its beams at every step, though Whisper is seldom in doubt. This one drops a beam that is
far less likely than the best, and merges two beams once they have come to the same words again.
"""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from core.engines.transcribe.alignment import token_starts
from core.engines.transcribe.network import BEAM_WIDTH, WhisperAnswer, WhisperQuestion, loops
from core.engines.transcribe.vocabulary import Vocabulary
from core.media.samples import Samples

_CLOSE_CALL = 0.15
"""A beam is kept while its probability is at least this share of the best one's."""
_NEGLIGIBLE = 0.003
"""A token that is less likely than this is not reported as an alternative."""
_MERGING_TOKENS = 2
_MOST_LAG = 2


@dataclass(frozen=True, slots=True)
class Beam:
    tokens: tuple[int, ...] = ()
    scores: tuple[float, ...] = (0.0,)
    """The log probability of the beam before its first token, and after each one."""
    alternatives: tuple[dict[int, float], ...] = ()
    attention: tuple[Samples, ...] = ()
    parent: int = 0
    """Which of the beams of the step before it continues."""

    @property
    def score(self) -> float:
        return self.scores[-1]


class BeamSearch:
    def __init__(self, question: WhisperQuestion, vocabulary: Vocabulary) -> None:
        self._question, self._end = question, vocabulary.end
        self._ended: list[Beam] = []
        self.beams = [Beam()]
        """The best is first. There are none once the search is over."""

    @property
    def over(self) -> bool:
        return not self.beams

    def advance(self, choices: Samples, attention: Samples) -> None:
        """For each beam, the probabilities of its next token, and its attention by head and position."""
        beams = [new for row in range(len(self.beams)) for new in self._extended(row, choices[row], attention[row])]
        beams.sort(key=lambda beam: -beam.score)
        floor = max(beam.score for beam in (beams[0], *self._ended)) + math.log(_CLOSE_CALL)
        beams = _merged([beam for beam in beams[: 2 * BEAM_WIDTH] if beam.score >= floor])[:BEAM_WIDTH]
        self._ended += (beam for beam in beams if beam.tokens[-1] == self._end)
        self.beams = [beam for beam in beams if beam.tokens[-1] != self._end]
        if self.beams and (len(tokens := self.beams[0].tokens) > self._question.most_tokens or loops(tokens)):
            self._ended, self.beams = self._ended or self.beams[:1], []

    def answer(self, no_speech: float) -> WhisperAnswer:
        # The mean log probability decides, as the sum would favour a beam that stops early.
        best = max(self._ended, key=lambda beam: beam.score / len(beam.tokens))
        starts = token_starts(np.stack(best.attention, axis=1)[..., : self._question.positions])
        tokens, alternatives = list(best.tokens[:-1]), list(best.alternatives[:-1])
        return WhisperAnswer(tokens, starts, alternatives, no_speech, best.tokens[-1] == self._end)

    def _extended(self, row: int, choices: Samples, attention: Samples) -> list[Beam]:
        beam, best = self.beams[row], float(choices.max())
        likely = np.flatnonzero(choices >= min(_NEGLIGIBLE, best))
        alternatives = dict(zip(likely.tolist(), choices[likely].tolist(), strict=True))
        shared = (*beam.alternatives, alternatives), (*beam.attention, attention.copy()), row
        return [
            Beam((*beam.tokens, token), (*beam.scores, beam.score + math.log(probability)), *shared)
            for token, probability in alternatives.items()
            if probability >= _CLOSE_CALL * best
        ]


def _merged(beams: list[Beam]) -> list[Beam]:
    """Where two beams have reached the same tokens, keeps the one that was likelier there.

    One of them may have got there a step or two earlier, as when it left out a comma.
    """
    beaten: set[int] = set()
    for (one, behind), (other, ahead) in permutations(enumerate(beams), 2):
        for stop in range(len(ahead.tokens), max(len(ahead.tokens) - _MOST_LAG, _MERGING_TOKENS) - 1, -1):
            met = ahead.tokens[stop - _MERGING_TOKENS : stop] == behind.tokens[-_MERGING_TOKENS:]
            # A beam that repeats a phrase also matches its own beginning, which must not count as another beam.
            if met and ahead.tokens[:stop] != behind.tokens[:stop] and not {one, other} & beaten:
                beaten.add(one if behind.score < ahead.scores[stop] else other)
    return [beam for number, beam in enumerate(beams) if number not in beaten]
