"""The sound that an export holds: a span of the mix or of a stem, at a loudness, under the true-peak ceiling.

The mix and its two stems get the same gain, fades and limiting at every moment, so the stems add up to the mix.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.media.channels import CHANNELS, ChannelLayout, layout_for, layout_in
from core.media.clip_edges import voiced_span
from core.media.decode import downmix_to, downmixed_blocks
from core.media.fades import faded
from core.media.loudness import (
    CONTEXT_MS,
    HOLD_MS,
    PER_MS,
    RATE,
    STEP_MS,
    excess,
    limit_blocks,
    limiter_gains,
    loudness,
    ms_powers,
    peak_hold,
    rough_excess,
    step_powers,
    turned_down,
)
from core.media.mixer import Mixer, prepare
from core.media.plans import Level, MixPlan, Progress, Span
from core.media.probe import probe
from core.media.samples import Samples
from core.model.job import Stem

_BLOCK = 1000 * PER_MS
_CHANNEL_WEIGHTS = {"LFE": 0.0, "BL": 1.41, "BR": 1.41, "SL": 1.41, "SR": 1.41}
"""ITU-R BS.1770's weights of a channel's power. Those in front have 1."""
_LIMITERS = ((HOLD_MS, 3.0), (5, 6.0), (2, 24.0))
"""From the gentlest to the harshest: a limiter's hold, and the most dB that may make up for what it takes."""
_PRECISION_DB = 0.02
_TRIED_MS = 10_000
"""A gain is tried on this much of the sound at a time, to spare memory."""
_TRUSTED_LIMITING_DB = 3.0
"""While the limiter takes less than this from the loudness, the estimate needs no check."""
_CLOSE_LU = 0.15
_MOST_METERINGS = 4


@dataclass(frozen=True, slots=True)
class Master:
    mix: MixPlan
    mixer: Mixer
    layout: ChannelLayout
    span: Span | None
    """None is all of the mix, which may outlast the source."""

    def blocks(self, stem: Stem, level: Level | None) -> Iterator[Samples]:
        if stem == "mix" and not (level or self.span):
            return self.mixer.stem(stem, self.layout)
        limited = limit_blocks(self.stems(CONTEXT_MS), partial(_limited, level))
        return (_chosen(stem, both) for both in limited)

    def stems(self, margin_ms: int = 0) -> Iterator[Samples]:
        """Blocks with the background's channels and then the dub's, before any gain or limiting."""
        span = self.span or Span(0, self.mixer.duration_ms)
        start_ms, end_ms = span.start_ms - margin_ms, span.end_ms + margin_ms
        background, dub = (
            _evenly(self.mixer.unlimited(stem, self.layout, start_ms, end_ms)) for stem in ("background", "dub")
        )
        if self.span:
            background = _faded(background, start_ms, span)
            dub = _faded(dub, start_ms, voiced_span(self.mix, self.mixer, span))
        return (np.concatenate([one.T, other.T]).T for one, other in zip(background, dub, strict=True))


def original_loudness(mix: MixPlan, span: Span | None) -> float | None:
    """The LUFS of the source's own sound, with all of its channels. It is None if there is no sound, or silence."""
    if not (audio := probe(mix.source).audio_track(mix.audio_track)):
        return None
    layout, span = layout_for(audio), span or Span(0, mix.duration_ms)
    blocks = downmixed_blocks(mix.source, mix.audio_track, RATE, downmix_to(layout), span.start_ms, span.end_ms)
    return _metered(_evenly(blocks), layout, span.end_ms - span.start_ms)


def level_for(mix: MixPlan, file_format: str, span: Span | None, lufs: float, progress: Progress) -> Level | None:
    """The level that gives the mix this loudness after the limiter, or comes nearest to it. None for silence.

    The limiter works by the millisecond, so gains are tried on each one's peak and power, from one pass over the mix.
    That estimate drifts when the limiter works hard. The limited mix is then metered, and the aim is corrected.
    """
    mixer = prepare(mix, lambda _: progress(0))
    master = Master(mix, mixer, layout_in(file_format, mixer.layout), span)
    length_ms = span.end_ms - span.start_ms if span else mixer.duration_ms
    measures = []
    for both in _reported(master.stems(), length_ms, progress):
        sound = _chosen("mix", both)
        measures.append(
            (np.maximum(rough_excess(sound), rough_excess(both)), ms_powers(_weighted(sound, master.layout)))
        )
    too_high, powers = (np.concatenate(each)[:length_ms] for each in zip(*measures, strict=True))
    del measures
    if (natural := loudness(_by_step(powers))) is None:
        return None
    level = _gentlest(too_high, powers, lufs, natural)
    if level.gain_db - (lufs - natural) < _TRUSTED_LIMITING_DB:
        return level
    aim, tried = lufs, []
    for _ in range(_MOST_METERINGS):
        blocks = _reported(_evenly(master.blocks("mix", level)), length_ms, lambda _: progress(1))
        tried.append(replace(level, lufs=_metered(blocks, master.layout, length_ms) or level.lufs))
        if abs(miss := lufs - tried[-1].lufs) < _CLOSE_LU or level.lufs < aim - _CLOSE_LU:
            break
        level = _gentlest(too_high, powers, aim := aim + miss, natural)
    return min(tried, key=lambda one: abs(one.lufs - lufs))


def _metered(seconds: Iterable[Samples], layout: ChannelLayout, length_ms: int) -> float | None:
    powers = [step_powers(_weighted(block, layout)) for block in seconds]
    return loudness(np.concatenate(powers)[: max(1, length_ms // STEP_MS)])


def _gentlest(too_high: Samples, powers: Samples, lufs: float, natural: float) -> Level:
    for hold_ms, most_db in _LIMITERS:
        level = _nearest(peak_hold(too_high, hold_ms), powers, hold_ms, lufs, lufs - natural, most_db)
        if level.gain_db < lufs - natural + most_db - _PRECISION_DB:
            break
    return level


def _nearest(too_high: Samples, powers: Samples, hold_ms: int, lufs: float, plain_db: float, most_db: float) -> Level:
    """The level nearest to `lufs`, by bisection around `plain_db`, which would reach it with no limiter and no gate."""

    def tried(gain_db: float) -> Level:
        gain = np.float32(10 ** (gain_db / 20))
        limited = np.empty_like(powers)
        for first in range(0, len(powers), _TRIED_MS):
            gains = gain * limiter_gains(too_high[first : first + _TRIED_MS + 2 * hold_ms + 1] * gain, hold_ms)
            limited[first : first + _TRIED_MS] = powers[first : first + _TRIED_MS] * gains[:-1] * gains[1:]
        result = loudness(_by_step(limited))
        return Level(gain_db, hold_ms, -np.inf if result is None else result)

    if abs((plain := tried(plain_db)).lufs - lufs) < _PRECISION_DB:
        return plain
    low, high = (plain, tried(plain_db + most_db)) if plain.lufs < lufs else (tried(plain_db - most_db), plain)
    while high.gain_db - low.gain_db > _PRECISION_DB and high.lufs > lufs:
        middle = tried((low.gain_db + high.gain_db) / 2)
        low, high = (middle, high) if middle.lufs < lufs else (low, middle)
    return min(high, low, key=lambda level: abs(level.lufs - lufs))


def _limited(level: Level | None, both: Samples) -> Samples:
    """With a level, a stem's own peaks count too: the other stem may cancel them in the mix."""
    if not level:
        return turned_down(both, excess(_chosen("mix", both)), HOLD_MS)
    both = both * np.float32(10 ** (level.gain_db / 20))
    return turned_down(both, np.maximum(excess(_chosen("mix", both)), rough_excess(both)), level.hold_ms)


def _chosen(stem: Stem, both: Samples) -> Samples:
    background, dub = np.split(both, 2, axis=1)
    return background + dub if stem == "mix" else dub if stem == "dub" else background


def _faded(blocks: Iterable[Samples], start_ms: int, heard: Span) -> Iterator[Samples]:
    return faded(blocks, RATE, (heard.start_ms - start_ms) * PER_MS, (heard.end_ms - start_ms) * PER_MS)


def _evenly(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """The same sound in blocks of a second, and then what is left."""
    waiting: list[Samples] = []
    count = 0
    for block in blocks:
        waiting.append(block.T)
        if (count := count + len(block)) >= _BLOCK:
            *whole, rest = np.split(np.concatenate(waiting, axis=1), range(_BLOCK, count + 1, _BLOCK), axis=1)
            yield from (planes.T for planes in whole)
            waiting, count = [rest], rest.shape[1]
    if count:
        yield np.concatenate(waiting, axis=1).T


def _reported(seconds: Iterable[Samples], length_ms: int, progress: Progress) -> Iterator[Samples]:
    for number, block in enumerate(seconds):
        progress(number * 1000 / length_ms)
        yield block


def _weighted(block: Samples, layout: ChannelLayout) -> Samples:
    """The block with BS.1770's channel weights. Mono may come on two equal channels, and counts as one."""
    weights = np.array([_CHANNEL_WEIGHTS.get(name, 1.0) for name in CHANNELS[layout]], np.float32)
    return np.asarray(block[:, : len(weights)] * np.sqrt(weights))


def _by_step(powers: Samples) -> Samples:
    """Average the powers of milliseconds into steps. Like a meter, it leaves out a last step that is not whole."""
    width = min(STEP_MS, len(powers))
    return np.asarray(powers[: len(powers) // width * width].reshape(-1, width).mean(axis=1))
