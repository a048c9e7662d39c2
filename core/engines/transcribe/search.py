"""Choosing Whisper's tokens.

A beam search pays for several drafts at every step, though Whisper is seldom in doubt. This follows one draft, and a
second only for a few steps after a close call between two words.
"""

from dataclasses import dataclass

import numpy as np

from core.engines.transcribe.alignment import token_starts
from core.engines.transcribe.network import Answer, Question, loops
from core.engines.transcribe.vocabulary import Vocabulary
from core.media.samples import Samples

_CLOSE_CALL = 0.3  # the runner-up's probability, as a share of the best
_LOOK_AHEAD = 3


@dataclass(frozen=True, slots=True)
class Draft:
    tokens: tuple[int, ...] = ()
    probabilities: tuple[float, ...] = ()
    attention: tuple[Samples, ...] = ()
    parent: int = 0
    """Which of the drafts of the step before it continues."""


class Search:
    def __init__(self, question: Question, vocabulary: Vocabulary) -> None:
        self._question, self._vocabulary = question, vocabulary
        self._fork = 0
        self.drafts = [Draft()]
        """The best is first."""

    @property
    def over(self) -> bool:
        tokens = self.drafts[0].tokens
        return tokens[-1] == self._vocabulary.end or len(tokens) > self._question.most_tokens or bool(loops(tokens))

    def advance(self, choices: Samples, attention: Samples) -> None:
        """For each draft, the probabilities of its next token, and its attention by head and position."""

        def extended(row: int, token: int) -> Draft:
            draft = self.drafts[row]
            probabilities = (*draft.probabilities, float(choices[row, token]))
            return Draft((*draft.tokens, token), probabilities, (*draft.attention, attention[row].copy()), row)

        drafts = [extended(row, int(choices[row].argmax())) for row in range(len(self.drafts))]
        drafts.sort(key=lambda draft: -np.prod(draft.probabilities[self._fork :]))
        best = drafts[0]
        if len(best.tokens) > self._fork + _LOOK_AHEAD or drafts[-1].tokens[-1] == self._vocabulary.end:
            del drafts[1:]
        if len(drafts) == 1:
            close = np.flatnonzero(choices[best.parent] > _CLOSE_CALL * best.probabilities[-1]).tolist()
            rivals = [token for token in close if self._differ(token, best.tokens[-1])]
            if rivals:
                self._fork = len(best.tokens) - 1
                drafts.append(extended(best.parent, max(rivals, key=lambda token: choices[best.parent, token])))
        self.drafts = drafts

    def answer(self, no_speech: float) -> Answer:
        best = self.drafts[0]
        starts = token_starts(np.stack(best.attention, axis=1)[..., : self._question.positions])
        finished = best.tokens[-1] == self._vocabulary.end
        return Answer(list(best.tokens[:-1]), starts, list(best.probabilities[:-1]), no_speech, finished)

    def _differ(self, *tokens: int) -> bool:
        """In more than case or punctuation."""
        first, second = (self._vocabulary.text([token]).casefold() for token in tokens)
        return first != second and all(any(map(str.isalnum, text)) for text in (first, second))
