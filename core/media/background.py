"""What is heard under the dub: the source, with less or none of its voice beneath the lines, or a person's own track.

Away from the lines, the source's samples are never changed.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.media.decode import Downmix, downmixed_blocks, stereo
from core.media.envelope import Envelope, bounds_of
from core.media.loudness import PER_MS, RATE, between_ms
from core.media.plans import MixPlan
from core.media.probe import MediaInfo
from core.media.samples import Samples
from core.media.separated import LOOK_AROUND_MS, Separated, without_voice
from core.media.separation_cache import PIECE_MS, REACH_MS
from core.media.spectrogram import SoundReader
from core.model.project import OwnBackground

# Recognised times miss the faint edges of words, and the room's echo of the last one.
_DUCKED_MARGINS_MS = np.array([-80, 80])
_SEPARATED_MARGINS_MS = np.array([-120, 180])
_BLOCK_MS = 1000
_HANDOVER_MS = 150
"""How long ducking takes to give way to a piece that has been separated."""


class Background:
    def __init__(self, plan: MixPlan, info: MediaInfo, dub_bounds: NDArray[np.int64]) -> None:
        """`dub_bounds` holds the start and end of each recording. Whatever has not been separated is ducked."""
        self._plan = plan
        self._has_sound = bool(info.audio_tracks)
        self.is_heard = bool(plan.background) or (self._has_sound and (plan.mode != "replace" or bool(plan.kept)))
        separation = plan.separation if plan.mode in ("auto", "separate") and not plan.background else None
        self._separated = Separated(plan, separation) if separation and self._has_sound else None
        speech = bounds_of(plan.speech)
        self._ducked = Envelope(np.vstack([speech + _DUCKED_MARGINS_MS, dub_bounds]), 150, 350)
        self._spoken = Envelope(speech + _SEPARATED_MARGINS_MS, 60, 120)
        self._kept_spans = (*plan.kept, *(plan.undubbed if self._separated or plan.background else ()))
        self._kept = Envelope(bounds_of(self._kept_spans), 30, 30)

    def depth(self, times_ms: NDArray[np.int64]) -> Samples:
        """From 0 to 1: how fully the original voice is to be removed or lowered."""
        everywhere = self._plan.mode == "replace" or self._plan.background
        lowered = 1 if everywhere else (self._spoken if self._separated else self._ducked).at(times_ms)
        return lowered * (1 - self._kept.at(times_ms))

    def is_separated(self, start_ms: int, end_ms: int) -> bool:
        return self._separated is not None and all(map(self._separated.piece, self._separated.needed(start_ms, end_ms)))

    def blocks(self, start_ms: int, end_ms: int, downmix: Downmix = stereo) -> Iterator[Samples]:
        """The background in blocks shaped (samples, channels), like those of `downmixed_blocks`."""
        if self._plan.background:
            return self._own(self._plan.background, start_ms, end_ms, downmix)
        if self._separated:
            return self._without_voice(self._separated, start_ms, end_ms, downmix)
        return self._lowered(start_ms, end_ms, downmix)

    def _source(self, start_ms: int, end_ms: int, downmix: Downmix) -> Iterator[Samples]:
        return downmixed_blocks(self._plan.source, self._plan.audio_track, RATE, downmix, start_ms, end_ms)

    def _with_depth(self, blocks: Iterator[Samples], start_ms: int) -> Iterator[tuple[Samples, Samples]]:
        """Each block with the depth at each of its samples, or with one depth for them all."""
        position = start_ms * PER_MS
        for block in blocks:
            first_ms, skipped = divmod(position, PER_MS)
            depth = self.depth(np.arange(first_ms, (position + len(block)) // PER_MS + 2))
            yield block, between_ms(depth)[skipped : skipped + len(block)] if np.ptp(depth) else depth[:1]
            position += len(block)

    def _lowered(self, start_ms: int, end_ms: int, downmix: Downmix) -> Iterator[Samples]:
        for block, depth in self._with_depth(self._source(start_ms, end_ms, downmix), start_ms):
            yield (block.T * (1 - depth if self._plan.mode == "replace" else self._duck_gain(depth))).T

    def _duck_gain(self, depth: Samples) -> Samples:
        return np.asarray(np.exp(depth * np.float32(self._plan.duck_db / 20 * np.log(10))))

    def _own(self, own: OwnBackground, start_ms: int, end_ms: int, downmix: Downmix) -> Iterator[Samples]:
        blocks = downmixed_blocks(Path(own.path), None, RATE, downmix, start_ms - own.offset_ms, end_ms - own.offset_ms)
        if not (self._has_sound and self._kept_spans):
            yield from blocks
            return
        position = start_ms * PER_MS
        source = SoundReader(self._source(start_ms, end_ms, downmix), position)
        for block, depth in self._with_depth(blocks, start_ms):
            yield (block.T * depth + source.read(position, position + len(block)) * (1 - depth)).T
            position += len(block)

    def _without_voice(self, separated: Separated, start_ms: int, end_ms: int, downmix: Downmix) -> Iterator[Samples]:
        around = LOOK_AROUND_MS * PER_MS
        blocks = self._source(start_ms - LOOK_AROUND_MS, end_ms + LOOK_AROUND_MS, downmix)
        source = SoundReader(blocks, start_ms * PER_MS - around)
        # A piece that arrives while it is being played stays ducked, because a switch in mid-block would click.
        is_missing = cache(lambda number: separated.piece(number) is None)
        for first_ms in range(start_ms, end_ms, _BLOCK_MS):
            last_ms = min(first_ms + _BLOCK_MS, end_ms)
            times = np.arange(first_ms, last_ms + 1)
            sound = source.read(first_ms * PER_MS - around, last_ms * PER_MS + around)
            numbers = separated.needed(first_ms - REACH_MS, last_ms + REACH_MS)
            pieces = {
                number: piece for number in numbers if not is_missing(number) and (piece := separated.piece(number))
            }
            lacking = np.array([[number, number + 1] for number in numbers if number not in pieces], np.int64)
            waiting = Envelope(lacking.reshape(-1, 2) * PIECE_MS, _HANDOVER_MS, _HANDOVER_MS).at(times)
            removed = self.depth(times) * (1 - waiting)
            if removed.any():
                block = without_voice(sound, first_ms * PER_MS, between_ms(removed).clip(0, 1), pieces)
            else:
                block = sound[:, around:-around].copy()
            ducked = np.maximum(self._ducked.at(times) * waiting, separated.missed(times)) * (1 - self._kept.at(times))
            yield (block * self._duck_gain(between_ms(ducked)) if ducked.any() else block).T
