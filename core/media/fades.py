"""Short fades at the edges of a sound, without which a cut clicks."""

from collections.abc import Iterable, Iterator

import numpy as np

from core.media.samples import Samples

FADE_MS = 10


def faded(blocks: Iterable[Samples], rate: int, start: int, end: int) -> Iterator[Samples]:
    """The blocks are heard from their sample `start` up to `end`, with a fade inside each of those edges."""
    position, length = 0, FADE_MS * rate / 1000
    for block in blocks:
        first, position = position, position + len(block)
        if min(first - start, end - position) >= length:
            yield block
            continue
        places = np.arange(first, position)
        inside = np.minimum(places - start, end - 1 - places) / length
        yield block * np.sin(inside.clip(0, 1) * np.pi / 2, dtype=np.float32)[:, None]


def fade_ends(sound: Samples, length: int) -> Samples:
    """Fade mono sound in and out over `length` samples, in place, and return it."""
    fade = np.linspace(0, 1, min(length, len(sound) // 2), dtype=np.float32)
    sound[: len(fade)] *= fade
    sound[len(sound) - len(fade) :] *= fade[::-1]
    return sound
