"""The one mixer: the preview plays it and the export encodes it.

It keeps no state between spans, so any span sounds as it does within the whole, and memory does not grow with the
video's length. Making a mixer reads no sound.
"""

from collections.abc import Callable, Iterator

import numpy as np

from core.media.background import Background, check_separable
from core.media.dub_sound import DubSound
from core.media.levels import cached_levels, levels
from core.media.loudness import CONTEXT_MS, PER_MS, RATE, limit_blocks
from core.media.plans import MixPlan
from core.media.probe import probe
from core.media.samples import Samples

_BLOCK_MS = 1000


def prepare(plan: MixPlan, progress: Callable[[float], None] = lambda _: None) -> "Mixer":
    """Measure the source, unless that was done before, and give a mixer that matches its loudness.

    What is measured depends on the source alone, so this can run before there are any lines.
    """
    info = probe(plan.source)
    if plan.mode == "separate":
        check_separable(info, plan.audio_track)
    powers = levels(plan.source, plan.audio_track, plan.cache, "powers", progress) if info.audio_tracks else None
    return Mixer(plan, powers)


class Mixer:
    RATE = RATE

    def __init__(self, plan: MixPlan, powers: Samples | None = None) -> None:
        """Before `prepare` has run, the dub has a usual loudness. A source that can't be separated is ducked."""
        info = probe(plan.source)
        audio = info.audio_track(plan.audio_track)
        self.is_mono = audio is not None and audio.channels == 1
        """Whether the source is. The mix's two channels are then the same."""
        if powers is None:
            powers = cached_levels(plan.source, plan.audio_track, plan.cache, "powers")
        self._dub = DubSound(plan, powers, self.is_mono)
        self._background = Background(plan, info, self._dub.bounds)
        self.duration_ms = self._dub.duration_ms

    def blocks(self, start_ms: int = 0, end_ms: int | None = None, dub_only: bool = False) -> Iterator[Samples]:
        """Blocks of shape (samples, 2), about a second long, up to `end_ms` or else `duration_ms`."""
        end_ms = self.duration_ms if end_ms is None else end_ms
        return limit_blocks(self._mixed(start_ms - CONTEXT_MS, end_ms + CONTEXT_MS, dub_only))

    def _mixed(self, start_ms: int, end_ms: int, dub_only: bool) -> Iterator[Samples]:
        position = start_ms * PER_MS
        is_heard = self._background.is_heard and not dub_only
        for block in self._background.blocks(start_ms, end_ms) if is_heard else _silence(start_ms, end_ms):
            block.T[:] += self._dub.at(position, len(block))
            yield block
            position += len(block)


def _silence(start_ms: int, end_ms: int) -> Iterator[Samples]:
    for first_ms in range(start_ms, end_ms, _BLOCK_MS):
        yield np.zeros((2, min(_BLOCK_MS, end_ms - first_ms) * PER_MS), np.float32).T
