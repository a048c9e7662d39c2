"""From Whisper's attention to the times of words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from core.engines.transcribe.sentences import break_after
from core.engines.transcribe.speech import Flags, runs
from core.media.samples import Samples
from core.model.phrases import INSIDE_A_PHRASE, break_cost
from core.scripts import is_unspaced

MOST_STRAYS = 2
"""Attention may put this many words on the wrong side of a pause, or of speech that Whisper left out."""
_EARLY = 0.5
"""Attention starts a word when the one before it fades, so a boundary before a pause counts as this much nearer."""
# These lengths are in frames.
_SNAP_REACH = 6
_PULL = 14
"""A pause attracts the boundary after a sentence from this much further away than any other."""
_INSIDE_PULL = -0.35
"""A boundary inside a phrase is repelled, by this share of `_PULL`."""
_SOFT_START, _SOFT_END = 1, 2
"""The VAD tends to miss this much at the start and the end of speech."""


def token_starts(attention: Samples) -> list[int]:
    """The position at which each token begins, from attention of shape (heads, tokens, positions).

    Shares the positions out among the tokens, in order, so that each gets those that it attended to most.
    """
    attention = attention / (attention.sum(axis=2, keepdims=True) + 1e-9)
    standard = (attention - attention.mean(axis=1, keepdims=True)) / (attention.std(axis=1, keepdims=True) + 1e-4)
    # totals[token, n] is what the token would gain from all of the first n positions.
    totals = np.pad(standard.mean(axis=0).cumsum(axis=1), ((0, 0), (1, 0)))
    best, entries = totals[0], []
    for total in totals[1:]:
        entries.append(best - total)
        best = total + np.maximum.accumulate(entries[-1])
    starts = [totals.shape[1] - 1]
    for entry in reversed(entries):
        starts.append(int(entry[: starts[-1] + 1].argmax()))
    return [0, *starts[:0:-1]]


def word_spans(
    bounds: Sequence[float], texts: Sequence[str], voiced: Flags, language: str
) -> list[tuple[float, float]]:
    """Each word's start and end, in frames, with the pauses taken out. `bounds` has one more entry than the words.

    Attention places a boundary only roughly, while the edges of a pause are known well. So each pause draws the nearest
    boundary to itself, and from further away if there is punctuation. One inside a phrase must be much the nearest.
    None is drawn across more than a few words, which would be left with no time.
    """
    edges = np.array(bounds, np.float64)
    pull = np.array([1, *(_pull(*pair, language) for pair in pairwise(texts)), 1]) * _PULL
    speech = [(max(start - _SOFT_START, 0), min(stop + _SOFT_END, len(voiced))) for start, stop in runs(voiced)]
    for (_, start), (stop, _) in pairwise([(0, 0), *speech, (len(voiced), 0)]):
        away = np.maximum(_EARLY * (start - edges), edges - stop).clip(0)
        distance = away - pull * min((stop - start + 3) / _PULL, 1)
        before, after = np.searchsorted(edges, start, "right"), np.searchsorted(edges, stop)
        distance[: max(before - 1 - MOST_STRAYS, 0)] = distance[after + 1 + MOST_STRAYS :] = np.inf
        nearest = int(distance.argmin())
        if distance[nearest] < _SNAP_REACH:
            edges[:nearest], edges[nearest:] = np.minimum(edges[:nearest], start), np.maximum(edges[nearest:], stop)
            edges[nearest] = (start + stop) / 2
    spans = []
    for start, stop in pairwise(edges.tolist()):
        overlaps = ((max(start, first), min(stop, last)) for first, last in speech)
        first, last = max(overlaps, key=lambda span: span[1] - span[0], default=(start, stop))
        spans.append((first, last) if first <= last else (start, stop))
    return spans


def _pull(before: str, after: str, language: str) -> float:
    """A short article or preposition often gets the start of the pause that really comes before it."""
    inside = not is_unspaced(before[-1]) and break_cost(before, after, language) >= INSIDE_A_PHRASE
    return break_after(before) or _INSIDE_PULL * inside
