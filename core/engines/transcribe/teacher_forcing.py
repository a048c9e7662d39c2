"""Whisper led along a known text (teacher forcing), which takes one pass for all the tokens and not one for each."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from core.media.samples import Samples

Tensors = dict[str, np.ndarray]
DecoderStep = Callable[[np.ndarray, int, list[int], Tensors], tuple[Samples, Samples, Tensors]]
"""Gives the probabilities after the asked tokens, the attention to the sound, and the past for the next step."""

_NEGLIGIBLE = 0.001


class Choice(NamedTuple):
    token: int
    likely: dict[int, float]
    """Its probability, and those of the other likely tokens in its place, as far as they are known."""


class Following(Protocol):
    led: list[Choice]

    def heard(self, at: int, start: int, stop: int, most: int) -> list[Choice]:
        """What Whisper writes unled for the sound between two positions, when the first `at` tokens came before it."""


class OnnxFollowing:
    def __init__(self, step: DecoderStep, state: Tensors, prompt: list[int], tokens: Sequence[int], end: int) -> None:
        """`state` holds the sound, and an empty past."""
        self._step, self._state, self._end = step, state, end
        self._tokens, self._first = [*prompt, *tokens], len(prompt)
        asked = list(range(self._first - 1, len(self._tokens) - 1))
        chances, _, self._past = step(np.array([self._tokens]), 0, asked, state)
        self.led = list(map(_choice, tokens, chances[0]))

    def heard(self, at: int, start: int, stop: int, most: int) -> list[Choice]:
        place = self._first + at - 1
        past = {name: np.ascontiguousarray(tensor[:, :, :place]) for name, tensor in self._past.items()}
        token, choices, positions = self._tokens[place], [], []
        for now in range(place, place + most):
            chances, attention, past = self._step(np.array([[token]]), now, [0], self._state | past)
            if (token := int(chances.argmax())) == self._end:
                break
            choices.append(_choice(token, chances[0, 0]))
            positions.append(int(attention[0, :, -1].mean(axis=0).argmax()))
            if len(positions) > 1 and min(positions[-2:]) >= stop:  # One token's attention may stray.
                break
        inside = [number for number, position in enumerate(positions) if start <= position < stop]
        return choices[inside[0] : inside[-1] + 1] if inside else []


class DecodedFollowing:
    """For a library that can't go on from the middle of a text: the whole sound is decoded, once, when it is needed."""

    def __init__(self, led: list[Choice], decode: Callable[[], tuple[list[Choice], list[int]]]) -> None:
        """`decode` gives the tokens, and the positions between which each lies."""
        self.led, self._decode = led, cache(decode)

    def heard(self, at: int, start: int, stop: int, most: int) -> list[Choice]:
        choices, edges = self._decode()
        # A token's start may be drawn back into the pause before it, so its end tells where it is.
        return [choice for choice, end in zip(choices, edges[1:], strict=True) if start < end <= stop][:most]


def _choice(token: int, chances: Samples) -> Choice:
    return Choice(token, {int(one): float(chances[one]) for one in (token, *np.flatnonzero(chances >= _NEGLIGIBLE))})
