"""Surround sound without its voices. Channels that don't carry the voice stay exactly as they are.

Each line is judged alone, from its own sound, so any span sounds as it does within the whole.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from core.media.background import Background
from core.media.channels import ChannelLayout
from core.media.decode import downmix_to, downmixed_blocks
from core.media.envelope import bounds_of
from core.media.loudness import PER_MS, RATE, between_ms
from core.media.plans import MixPlan
from core.media.samples import Samples
from core.media.voice_channels import Treatment, treatment

_JUDGED_MS = (1000, 4000)
"""The least and the most that is heard of a line to find its voice."""
_TURN_MS = 40
"""How long one line's treatment takes to give way to the next one's."""


class Surround:
    def __init__(self, plan: MixPlan, background: Background, layout: ChannelLayout) -> None:
        self._plan, self._background, self._downmix = plan, background, downmix_to(layout)
        starts, ends = bounds_of(plan.speech).T
        self._turns = np.minimum((np.maximum.accumulate(ends)[:-1] + starts[1:]) // 2, starts[1:])
        self._treatments: dict[int, Treatment] = {}

    @property
    def lowered_music(self) -> bool:
        """Whether, in what has been heard so far, a voice outside the centre could only be turned down."""
        return any(one.lowers_music for one in self._treatments.values())

    def blocks(self, start_ms: int, end_ms: int) -> Iterator[Samples]:
        position = start_ms * PER_MS
        for block in self._source(start_ms, end_ms):
            first_ms, skipped = divmod(position, PER_MS)
            times = np.arange(first_ms, (position + len(block)) // PER_MS + 2)
            position += len(block)
            if self._plan.speech and (depth := self._background.depth(times)).any():
                self._remove_voice(block, times, depth, slice(skipped, skipped + len(block)))
            yield block

    def _remove_voice(self, block: Samples, times: NDArray[np.int64], depth: Samples, samples: slice) -> None:
        """`samples` is the block's place among those of the milliseconds in `times`."""
        steps = np.arange(times[0] // _TURN_MS, times[-1] // _TURN_MS + 2) * _TURN_MS
        treatments = [self._treatment(int(line)) for line in np.searchsorted(self._turns, steps)]
        separated = cache(partial(self._separated, int(times[0]), int(times[-1])))
        for channel, sound in enumerate(block.T):
            lowered = depth * np.interp(times, steps, [1 - one.gains[channel] for one in treatments])
            swapped = np.interp(times, steps, [float(one.is_separated[channel]) for one in treatments])
            if swapped.any():
                sound += (separated()[samples, channel] - sound) * between_ms(swapped.astype(np.float32))[samples]
            if lowered.any():
                sound *= 1 - between_ms(lowered.astype(np.float32))[samples]

    def _source(self, start_ms: int, end_ms: int) -> Iterator[Samples]:
        return downmixed_blocks(self._plan.source, self._plan.audio_track, RATE, self._downmix, start_ms, end_ms)

    def _separated(self, start_ms: int, end_ms: int) -> Samples:
        return np.concatenate(list(self._background.blocks(start_ms, end_ms, self._downmix)))

    def _treatment(self, line: int) -> Treatment:
        if line not in self._treatments:
            spoken = self._plan.speech[line]
            length_ms = int(np.clip(spoken.end_ms - spoken.start_ms, *_JUDGED_MS))
            start_ms = (spoken.start_ms + spoken.end_ms - length_ms) // 2
            span = start_ms, start_ms + length_ms
            separated = self._separated(*span) if self._background.is_separated(*span) else None
            self._treatments[line] = treatment(np.concatenate(list(self._source(*span))), separated)
        return self._treatments[line]
