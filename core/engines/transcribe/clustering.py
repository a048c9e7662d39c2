"""Groups voiceprints into people. No chance is involved, so the same sound always gives the same people."""

import numpy as np

from core.engines.transcribe.timbres import SpeakerTimbres, Timbres
from core.engines.transcribe.voiceprints import Voiceprints, unit
from core.media.samples import Samples

_RELIABLE_MS = 800  # A shorter voiceprint says more about the syllable than about the person.
_MOST_GROUPS = 24
_USUAL_COHESION = 0.74
_SAME_SOUND = 0.93
_REMEMBERED = 4000
"""A replay is looked for among this many earlier voiceprints, which is about an hour of speech."""
_BLOCK = 256
_AROUND = 3
_QUIET_DB = -22  # A background under this level leaves a voiceprint as it is.
# The likeness above which two large groups are one person depends on the contrast between their timbres.
_SAME_PERSON = 0.915
_SAME_DESPITE_TIMBRE = 0.93


def group_people(prints: Voiceprints, count: int | None) -> np.ndarray:
    """Each voiceprint's person, numbered by first appearance, or -1 for one that is too short or a replay.

    With a `count`, there are that many people, unless there is too little speech to divide.
    """
    reliable = (np.diff(prints.spans_ms)[:, 0] >= _RELIABLE_MS) & ~_repeats(prints)
    if reliable.sum() < max(count or 0, 2):
        reliable[:] = True
    people = np.where(reliable, 0, -1)
    if reliable.sum() > 1:
        groups = _people(prints, reliable, count)
        firsts = np.unique(groups, return_index=True)[1]
        people[reliable] = firsts.argsort().argsort()[groups]
    return people


def frame_owners(timbres: Timbres, spans_ms: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each frame, the group of the voiceprint that is centred nearest, or -1 if that one doesn't cover it."""
    centres, times = spans_ms.mean(axis=1), timbres.times_ms
    nearest = ((centres[1:] + centres[:-1]) / 2).searchsorted(times)
    return np.where((spans_ms[nearest, 0] <= times) & (times < spans_ms[nearest, 1]), groups[nearest], -1)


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


def _people(prints: Voiceprints, reliable: np.ndarray, count: int | None) -> np.ndarray:
    """Divides the voiceprints into too many groups, and then joins the most alike, pair by pair."""
    vectors, spans_ms, timbres = prints.vectors[reliable], prints.spans_ms[reliable], prints.timbres
    # Blending in the neighbours, which are mostly the same person, keeps groups from forming around sounds of speech.
    overlaps_next = spans_ms[1:, 0] < spans_ms[:-1, 1]
    blended = vectors.copy()
    blended[:-1] += 0.5 * overlaps_next[:, None] * vectors[1:]
    blended[1:] += 0.5 * overlaps_next[:, None] * vectors[:-1]
    blended = unit(blended)
    # A short clip gets smaller groups, or there would be fewer of them than people.
    wanted = max(min(len(vectors) // 3 + 1, 8), min(len(vectors) // 6 + 1, _MOST_GROUPS), 2 * (count or 1))
    groups = _divided(blended, wanted)
    while groups.max() >= (count or 1):
        heard = SpeakerTimbres(timbres, frame_owners(timbres, spans_ms, groups), groups.max() + 1)
        likeness = _likeness(vectors, overlaps_next, groups) + _masked(prints.backgrounds_db[reliable], groups)
        kept, joined, margin = _most_alike(likeness, np.bincount(groups), heard)
        if count is None and margin < 0:
            break
        groups = _settled(blended, np.where(groups == joined, kept, groups))
    return groups


def group_sums(vectors: Samples, groups: np.ndarray) -> Samples:
    return np.asarray((groups == np.arange(groups.max() + 1)[:, None]).astype(np.float32) @ vectors)


def _divided(vectors: Samples, wanted: int) -> np.ndarray:
    """Halves the most scattered group along its widest direction, again and again."""
    groups = np.zeros(len(vectors), np.intp)
    for new in range(1, wanted):
        scatter = np.bincount(groups) - np.linalg.norm(group_sums(vectors, groups), axis=1)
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
        nearest = (vectors @ unit(group_sums(vectors, groups)).T).argmax(axis=1)
        if np.array_equal(nearest, groups) or len(np.unique(nearest)) <= groups.max():
            break
        groups = nearest
    return groups


def _likeness(vectors: Samples, overlaps_next: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each two groups, the likeness of their voiceprints, as a share of that within each group."""
    sums, sizes = group_sums(vectors, groups), np.bincount(groups)
    products = sums @ sums.T
    # Voiceprints that share sound are alike whoever speaks, so they don't count towards a group's cohesion.
    shared = overlaps_next & (groups[1:] == groups[:-1])
    shared_products = np.bincount(groups[1:], shared * np.einsum("ij,ij->i", vectors[1:], vectors[:-1]), len(sizes))
    pairs = sizes * (sizes - 1) / 2 - np.bincount(groups[1:], shared, len(sizes))
    cohesion = ((products.diagonal() - sizes) / 2 - shared_products + 2 * _USUAL_COHESION) / (pairs + 2)
    return np.asarray(products / np.outer(sizes, sizes) / np.sqrt(np.outer(cohesion, cohesion)))


def _masked(backgrounds_db: Samples, groups: np.ndarray) -> np.ndarray:
    """For each two groups, the likeness that one person would lose because only one has music or noise under it."""
    levels = np.bincount(groups, np.maximum(backgrounds_db, _QUIET_DB)) / np.bincount(groups)
    return np.asarray(np.clip(0.02 * (np.abs(np.subtract.outer(levels, levels)) - 2), 0, 0.16))


def _most_alike(likeness: np.ndarray, sizes: np.ndarray, timbres: SpeakerTimbres) -> tuple[int, int, float]:
    """The two groups that are likeliest to be one person, and how much more alike they are than two people would be."""
    scarcity = np.add.outer(1 / sizes, 1 / sizes)
    share = np.minimum.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    # Little speech proves little, and a small group beside a large one is more often a laugh than a person.
    margins = likeness - _SAME_PERSON + np.clip(np.maximum(0.3 * scarcity - 0.05, 0.1 - 0.4 * share), 0, 0.2)
    margins[np.tril_indices(len(sizes))] = -np.inf
    # Timbre is slow to compare and can only lower a margin, so the leading pair is compared until one stays ahead.
    compared = set()
    while (pair := divmod(int(margins.argmax()), len(sizes))) not in compared:
        compared.add(pair)
        if likeness[pair] < _SAME_DESPITE_TIMBRE:
            needed = 0.78 + 0.055 * timbres.contrast(*pair) - 0.08 * scarcity[pair]
            margins[pair] = min(margins[pair], likeness[pair] - min(needed, _SAME_DESPITE_TIMBRE))
    return *pair, float(margins[pair])
