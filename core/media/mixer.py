"""The one mixer: the preview plays it and the export encodes it.

It keeps no state between spans, so any span sounds as it does within the whole, and memory does not grow with the
video's length. Making a mixer reads no sound.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.media.background import Background
from core.media.channels import CHANNELS, SURROUND, ChannelLayout, layout_for
from core.media.decode import downmix_to, remixed
from core.media.dub_sound import DubSound
from core.media.levels import cached_levels, levels
from core.media.loudness import CONTEXT_MS, PER_MS, RATE, limit_blocks
from core.media.plans import MixPlan, Progress
from core.media.probe import probe
from core.media.samples import Samples
from core.media.surround import Surround
from core.media.voice_channels import CENTRE
from core.model.job import Stem

_BLOCK_MS = 1000
_CENTRE_GAIN = np.float32(np.sqrt(2))
"""A voice in the centre alone is then as loud as in both channels of stereo."""


def prepare(plan: MixPlan, progress: Progress = lambda _: None) -> "Mixer":
    """Measure the source, unless that was done before, and give a mixer that matches its loudness.

    What is measured depends on the source alone, so this can run before there are any lines.
    """
    info = probe(plan.source)
    powers = levels(plan.source, plan.audio_track, plan.cache, "powers", progress) if info.audio_tracks else None
    return Mixer(plan, powers)


class Mixer:
    RATE = RATE

    def __init__(self, plan: MixPlan, powers: Samples | None = None) -> None:
        """Before `prepare` has run, the dub has a usual loudness. A source that can't be separated is ducked."""
        info = probe(plan.source)
        audio = info.audio_track(plan.audio_track)
        own = probe(Path(plan.background.path)).audio_track(None) if plan.background else None
        self.layout = layout_for(audio, own)
        """The source's, or that of a person's own background if it is wider."""
        if powers is None:
            powers = cached_levels(plan.source, plan.audio_track, plan.cache, "powers")
        self._dub = DubSound(plan, powers, self.layout == "mono")
        self._background = Background(plan, info, self._dub.bounds)
        by_channel = self.layout in SURROUND and plan.mode in ("auto", "separate") and not plan.background
        self.surround = Surround(plan, self._background, self.layout) if by_channel else None
        self.duration_ms = self._dub.duration_ms

    def blocks(self, start_ms: int = 0, end_ms: int | None = None, dub_only: bool = False) -> Iterator[Samples]:
        """Stereo blocks of shape (samples, 2), about a second long, up to `end_ms` or else `duration_ms`."""
        return self.stem("dub" if dub_only else "mix", "stereo", start_ms, end_ms)

    def stem(
        self, stem: Stem, layout: ChannelLayout, start_ms: int = 0, end_ms: int | None = None
    ) -> Iterator[Samples]:
        """Blocks with the channels of `layout`, which is the mixer's own or stereo."""
        end_ms = self.duration_ms if end_ms is None else end_ms
        return limit_blocks(self.unlimited(stem, layout, start_ms - CONTEXT_MS, end_ms + CONTEXT_MS))

    def unlimited(self, stem: Stem, layout: ChannelLayout, start_ms: int, end_ms: int) -> Iterator[Samples]:
        """Like `stem`, before the limiter."""
        blocks = self._mixed(stem, start_ms, end_ms)
        if self.layout in SURROUND and layout != self.layout:
            blocks = (remixed(block, downmix_to(layout)(CHANNELS[self.layout])) for block in blocks)
        return (block[:, : len(CHANNELS[layout])] for block in blocks)

    def _mixed(self, stem: Stem, start_ms: int, end_ms: int) -> Iterator[Samples]:
        """Mono is mixed on two equal channels."""
        if stem == "dub" or not self._background.is_heard:
            blocks = _silence(start_ms, end_ms, max(2, len(CHANNELS[self.layout])))
        elif self.surround:
            blocks = self.surround.blocks(start_ms, end_ms)
        else:
            blocks = self._background.blocks(start_ms, end_ms, downmix_to(self.layout))
        position = start_ms * PER_MS
        for block in blocks:
            if stem != "background" and self.layout in SURROUND:
                block.T[CENTRE] += self._dub.at(position, len(block)) * _CENTRE_GAIN
            elif stem != "background":
                block.T[:] += self._dub.at(position, len(block))
            yield block
            position += len(block)


def _silence(start_ms: int, end_ms: int, channels: int) -> Iterator[Samples]:
    for first_ms in range(start_ms, end_ms, _BLOCK_MS):
        yield np.zeros((channels, min(_BLOCK_MS, end_ms - first_ms) * PER_MS), np.float32).T
