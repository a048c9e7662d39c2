"""Who speaks when: voiceprints are grouped into people, and each word goes to the person heard around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from core.engines.transcribe.sentences import Word, break_after, ends_sentence
from core.engines.transcribe.voiceprints import Voiceprints, unit
from core.media.samples import Samples

_RELIABLE_MS = 800  # a shorter voiceprint says more about the syllable than about the person
_MOST_GROUPS = 24
_GROUP_SIZE = 6
_USUAL_COHESION = 0.74
_SAME_PERSON = 0.915
_SAME_SOUND = 0.93
_REMEMBERED = 4000  # voiceprints, or about an hour of speech
_BLOCK = 256
_AROUND = 3
_PAUSE_MS = 250


@dataclass(frozen=True, slots=True)
class Speakers:
    spans_ms: np.ndarray
    likeness: Samples
    """Of each voiceprint to each speaker. Speakers are in order of first appearance."""
    pitches_hz: tuple[float | None, ...]

    def label(self, words: Sequence[Word]) -> list[Word]:
        """The likeliest run of speakers, given that a change is common between sentences and rare within a clause."""
        if len(self.pitches_hz) == 1 or not words:
            return list(words)
        everyone = np.arange(len(self.pitches_hz))
        totals, origins = self._evidence(words[0]), []
        for word, following in pairwise(words):
            changed = totals.max() - _cost_of_change(word, following)
            origins.append(np.where(totals >= changed, everyone, totals.argmax()))
            totals = np.maximum(totals, changed) + self._evidence(following)
        speakers = [int(totals.argmax())]
        for origin in reversed(origins):
            speakers.append(int(origin[speakers[-1]]))
        return [replace(word, speaker=speaker) for word, speaker in zip(words, reversed(speakers), strict=True)]

    def _evidence(self, word: Word) -> Samples:
        """Likeness times seconds, from the voiceprints that cover the word, and most from those centred on it."""
        first = np.searchsorted(self.spans_ms[:, 1], word.start_ms)
        near = slice(max(first - 1, 0), np.searchsorted(self.spans_ms[:, 0], word.end_ms) + 1)
        starts, stops = self.spans_ms[near].T
        overlap = np.maximum(np.minimum(stops, word.end_ms) - np.maximum(starts, word.start_ms), 0) + 1e-3
        weights = overlap / (1 + ((starts + stops - word.start_ms - word.end_ms) / 600) ** 2)
        seconds = max(word.end_ms - word.start_ms, 50) / 1000
        return np.asarray(np.average(self.likeness[near], axis=0, weights=weights) * seconds, np.float32)


def find_speakers(prints: Voiceprints, count: int | None) -> Speakers:
    """With a `count`, there are that many, unless there is too little speech to divide."""
    reliable = (np.diff(prints.spans_ms)[:, 0] >= _RELIABLE_MS) & ~_repeats(prints)
    if reliable.sum() < max(count or 0, 2):
        reliable[:] = True
    if reliable.sum() < 2:
        return Speakers(prints.spans_ms, np.ones((len(reliable), 1), np.float32), (_median(prints.pitches_hz),))
    vectors, spans = prints.vectors[reliable], prints.spans_ms[reliable]
    groups = _people(vectors, spans[1:, 0] < spans[:-1, 1], count)
    order = list(dict.fromkeys(groups.tolist()))
    pitches = tuple(_median(prints.pitches_hz[reliable][groups == group]) for group in order)
    return Speakers(prints.spans_ms, prints.vectors @ unit(_sums(vectors, groups))[order].T, pitches)


def _repeats(prints: Voiceprints) -> np.ndarray:
    """Which voiceprints are of sound that was played before, as in a replay or a loop.

    Copies are so alike that a group of them would pass for a person of its own.
    """
    vectors, spans = prints.vectors, prints.spans_ms
    copies = np.zeros(len(vectors), np.bool_)
    for first in range(0, len(vectors), _BLOCK):
        block = slice(first, first + _BLOCK)
        earlier = slice(max(0, first - _REMEMBERED), block.stop)
        apart = spans[earlier, 1] <= spans[block, :1]
        copies[block] = (apart & (vectors[block] @ vectors[earlier].T > _SAME_SOUND)).any(axis=1)
    # A copy that is cut at other places is less alike, but stands among ones that are plain to see.
    around = np.convolve(copies, np.ones(2 * _AROUND + 1))[_AROUND:-_AROUND] if len(copies) else copies
    return np.asarray(around > _AROUND)


def _cost_of_change(word: Word, following: Word) -> float:
    if ends_sentence(word, following):
        return 0.015
    return 0.06 if break_after(word.text) or following.start_ms - word.end_ms >= _PAUSE_MS else 0.25


def _median(pitches_hz: Samples) -> float | None:
    known = pitches_hz[~np.isnan(pitches_hz)]
    return round(float(np.median(known)), 1) if len(known) else None


def _people(vectors: Samples, overlaps_next: np.ndarray, count: int | None) -> np.ndarray:
    """Divides the voiceprints into too many groups, and then joins the most alike, pair by pair."""
    # Blending in the neighbours, which are mostly the same person, keeps groups from forming around sounds of speech.
    blended = vectors.copy()
    blended[:-1] += 0.5 * overlaps_next[:, None] * vectors[1:]
    blended[1:] += 0.5 * overlaps_next[:, None] * vectors[:-1]
    blended = unit(blended)
    wanted = max(min(len(vectors) // _GROUP_SIZE + 1, _MOST_GROUPS), 2 * (count or 1))
    groups = _divided(blended, wanted)
    while groups.max() >= (count or 1):
        margins = _margins(vectors, overlaps_next, groups)
        kept, joined = np.unravel_index(margins.argmax(), margins.shape)
        if count is None and margins.max() < 0:
            break
        groups = _settled(blended, np.where(groups == joined, kept, groups))
    return groups


def _sums(vectors: Samples, groups: np.ndarray) -> Samples:
    return np.asarray((groups == np.arange(groups.max() + 1)[:, None]).astype(np.float32) @ vectors)


def _divided(vectors: Samples, wanted: int) -> np.ndarray:
    """Halves the most scattered group along its widest direction, again and again. No chance is involved."""
    groups = np.zeros(len(vectors), np.intp)
    for new in range(1, wanted):
        scatter = np.bincount(groups) - np.linalg.norm(_sums(vectors, groups), axis=1)
        members = np.flatnonzero(groups == scatter.argmax())
        centred = vectors[members] - vectors[members].mean(axis=0)
        direction = centred[np.linalg.norm(centred, axis=1).argmax()]
        for _ in range(8):
            direction = unit(centred @ direction @ centred)
        groups[members[centred @ direction > 0]] = new
    return _settled(vectors, groups)


def _settled(vectors: Samples, groups: np.ndarray) -> np.ndarray:
    """Moves each vector to the nearest group, but empties none. Groups come out numbered without gaps."""
    groups = np.unique(groups, return_inverse=True)[1]
    for _ in range(5):
        nearest = (vectors @ unit(_sums(vectors, groups)).T).argmax(axis=1)
        if np.array_equal(nearest, groups) or len(np.unique(nearest)) <= groups.max():
            break
        groups = nearest
    return groups


def _margins(vectors: Samples, overlaps_next: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each two groups, how much more alike they are than two people would be."""
    sums, sizes = _sums(vectors, groups), np.bincount(groups)
    products = sums @ sums.T
    # Voiceprints that share sound are alike whoever speaks, so they don't count towards a group's cohesion.
    shared = overlaps_next & (groups[1:] == groups[:-1])
    shared_products = np.bincount(groups[1:], shared * np.einsum("ij,ij->i", vectors[1:], vectors[:-1]), len(sizes))
    pairs = sizes * (sizes - 1) / 2 - np.bincount(groups[1:], shared, len(sizes))
    cohesion = ((products.diagonal() - sizes) / 2 - shared_products + 2 * _USUAL_COHESION) / (pairs + 2)
    likeness = products / np.outer(sizes, sizes) / np.sqrt(np.outer(cohesion, cohesion))
    # Little speech proves little, and a small group beside a large one is more often a laugh than a person.
    doubt = np.maximum(0.2 * np.add.outer(1 / sizes, 1 / sizes) - 0.035, 0)
    share = np.minimum.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    margins = likeness - _SAME_PERSON + np.minimum(np.maximum(doubt, 0.1 - 0.4 * share), 0.15)
    np.fill_diagonal(margins, -np.inf)
    return np.asarray(margins)
