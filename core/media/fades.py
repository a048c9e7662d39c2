"""The fades at the edges of a clip's sound, without which a cut clicks."""

from collections.abc import Iterable, Iterator

import numpy as np

from core.media.samples import Samples

FADE_MS = 10


def faded(blocks: Iterable[Samples], rate: int, start: int, end: int) -> Iterator[Samples]:
    """The blocks are heard from their sample `start` up to `end`, with a fade inside each of those edges."""
    position = 0
    for block in blocks:
        places = np.arange(position, position := position + len(block))
        inside = np.minimum(places - start, end - 1 - places) / (FADE_MS * rate / 1000)
        is_clear = inside.min(initial=1) >= 1
        yield block if is_clear else block * np.sin(inside.clip(0, 1) * np.pi / 2, dtype=np.float32)[:, None]
