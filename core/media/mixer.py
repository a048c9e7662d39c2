"""The one mixer: the preview plays it and the export encodes it.

It keeps no state between spans, so any span sounds as it does within the whole, and memory does not grow with the
video's length. Making a mixer reads no sound.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from core.errors import Code, DubroomError
from core.media.clips import TAIL_MS, clip_sound
from core.media.decode import downmixed_blocks, stereo
from core.media.levels import cached_levels, levels
from core.media.loudness import CONTEXT_MS, PER_MS, RATE, STEP_MS, between_ms, limit_blocks, loudness
from core.media.plans import MixPlan, Span
from core.media.probe import MediaInfo, probe
from core.media.samples import Samples
from core.messages import tr

_QUIETEST_LUFS = -22.8  # -23, with room for what encoding takes away
_USUAL_LUFS = -19.0  # until the source is measured, and for one with no speech to match
_SPEECH_MARGIN_MS = 80  # recognised times miss the faint edges of words
_BLOCK_MS = 1000
_OVERHANG_MS = 300


def can_separate(info: MediaInfo, track: int | None) -> bool:
    """Whether the original voice can be taken out, leaving music and effects."""
    audio = info.audio_track(track)
    return audio is not None and audio.has_centre


def check_separable(info: MediaInfo, track: int | None) -> None:
    if not can_separate(info, track):
        message = tr(
            "The original voice can be removed only from surround sound, such as 5.1, which has it in a channel of "
            "its own. Choose a surround track, or the audio mode duck or replace."
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message, field="audioMode")


def centre_is_empty(plan: MixPlan) -> bool:
    """Whether the speech is elsewhere, as in stereo that was only stored as surround. Listens to a few lines."""
    powers = np.zeros(3)
    for span in plan.speech[:: len(plan.speech) // 8 + 1]:
        end_ms = min(span.end_ms, span.start_ms + 2000)
        for block in downmixed_blocks(plan.source, plan.audio_track, RATE, _centre_apart, span.start_ms, end_ms):
            powers += np.square(block).sum(axis=0)
    return bool(powers[2] < powers[:2].mean() / 1000)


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
        self._plan = plan
        info = probe(plan.source)
        audio = info.audio_track(plan.audio_track)
        self.is_mono = audio is not None and audio.channels == 1
        """Whether the source is. The mix's two channels are then the same."""
        self._hears_source = bool(info.audio_tracks) and (plan.mode != "replace" or bool(plan.kept))
        self._separates = plan.mode == "separate" and can_separate(info, plan.audio_track)

        self._starts = np.array([clip.start_ms for clip in plan.clips], np.int64)
        ends = self._starts + np.ceil([clip.duration_ms / clip.acceleration for clip in plan.clips]).astype(np.int64)
        self._ends = ends + [TAIL_MS * (clip.acceleration != 1) for clip in plan.clips]
        runs_past = ends.max(initial=0) > plan.duration_ms
        self.duration_ms = int(self._ends.max()) if runs_past else plan.duration_ms

        speech = _bounds(plan.speech)
        around_speech = speech + np.array([-_SPEECH_MARGIN_MS, _SPEECH_MARGIN_MS])
        self._lowered = _Envelope(np.vstack([around_speech, np.column_stack([self._starts, ends])]), 150, 350)
        self._kept = _Envelope(_bounds(plan.kept), 30, 30)

        if powers is None:
            powers = cached_levels(plan.source, plan.audio_track, plan.cache, "powers")
        original = None if powers is None else _speech_loudness(powers, speech)
        # A mono file measures 3 LU less than the same sound on two channels.
        quietest = _QUIETEST_LUFS + 3.01 * self.is_mono + _lost_at_edges(self._starts, ends)
        self._lufs = round(max(_USUAL_LUFS if original is None else original, quietest), 1) + plan.dub_gain_db

    def blocks(self, start_ms: int = 0, end_ms: int | None = None, dub_only: bool = False) -> Iterator[Samples]:
        """Blocks of shape (samples, 2), about a second long, up to `end_ms` or else `duration_ms`."""
        end_ms = self.duration_ms if end_ms is None else end_ms
        return limit_blocks(self._mixed(start_ms - CONTEXT_MS, end_ms + CONTEXT_MS, dub_only))

    def _mixed(self, start_ms: int, end_ms: int, dub_only: bool) -> Iterator[Samples]:
        position = start_ms * PER_MS
        sounding: dict[int, Samples] = {}
        for block in (
            self._background(start_ms, end_ms) if self._hears_source and not dub_only else _silence(start_ms, end_ms)
        ):
            end = position + len(block)
            heard = np.flatnonzero((self._starts * PER_MS < end) & (self._ends * PER_MS > position)).tolist()
            sounding = {number: sounding[number] if number in sounding else self._sound(number) for number in heard}
            for number, sound in sounding.items():
                offset = self._plan.clips[number].start_ms * PER_MS - position
                part = sound[max(0, -offset) : len(block) - offset]
                block.T[:, max(0, offset) : max(0, offset) + len(part)] += part
            yield block
            position = end

    def _sound(self, number: int) -> Samples:
        clip = self._plan.clips[number]
        return clip_sound(clip.path, clip.acceleration, self._lufs)

    def _background(self, start_ms: int, end_ms: int) -> Iterator[Samples]:
        plan, position = self._plan, start_ms * PER_MS
        downmix = _centre_apart if self._separates else stereo
        for block in downmixed_blocks(plan.source, plan.audio_track, RATE, downmix, start_ms, end_ms):
            first_ms, skipped = divmod(position, PER_MS)
            times = np.arange(first_ms, (position + len(block)) // PER_MS + 2)
            depth = (1 if plan.mode == "replace" else self._lowered.at(times)) * (1 - self._kept.at(times))
            gains = 1 - depth if plan.mode == "replace" or self._separates else 10 ** (depth * plan.duck_db / 20)
            gain = between_ms(gains.astype(np.float32))[skipped : skipped + len(block)] if np.ptp(gains) else gains[0]
            yield (block.T[:2] + block.T[2] * gain if self._separates else block.T * gain).T
            position += len(block)


class _Envelope:
    """1 within the spans and 0 away from them. It stays at 1 through a pause too short to leave and come back in."""

    def __init__(self, bounds: NDArray[np.int64], attack_ms: int, release_ms: int) -> None:
        bounds = bounds[np.argsort(bounds[:, 0], kind="stable")]
        starts, ends = bounds[:, 0], np.maximum.accumulate(bounds[:, 1])
        apart = starts[1:] - ends[:-1] > 1.5 * (attack_ms + release_ms)
        starts, ends = np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])
        self._times = np.column_stack([starts - attack_ms, starts, ends, ends + release_ms]).ravel().astype(float)
        self._values = np.tile([0.0, 1.0, 1.0, 0.0], len(starts))

    def at(self, times_ms: NDArray[np.int64]) -> Samples:
        ramp = np.interp(times_ms, self._times, self._values) if len(self._times) else np.zeros(len(times_ms))
        return np.asarray(ramp * ramp * (3 - 2 * ramp), np.float32)


def _bounds(spans: Iterable[Span]) -> NDArray[np.int64]:
    return np.array([(span.start_ms, span.end_ms) for span in spans], np.int64).reshape(-1, 2)


def _speech_loudness(powers: Samples, speech: NDArray[np.int64]) -> float | None:
    """Less what lies under the speech, which is heard alone in the quietest moments between its words."""
    steps = np.clip((speech + np.array([0, STEP_MS - 1])) // STEP_MS, 0, len(powers))
    opened, closed = (np.bincount(edge, minlength=len(powers) + 1) for edge in steps.T)
    spoken = powers[np.cumsum(opened - closed)[:-1] > 0]
    if not len(spoken):
        return None
    background, average = np.quantile(spoken, 0.2), spoken.mean()
    # A sound that never lets up has no such moments.
    return loudness(np.maximum(spoken - background, 0) if background < 0.6 * average else spoken)


def _lost_at_edges(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> float:
    """In LU. A meter's blocks reach into the pauses, so a dub of short lines measures less than each of its lines."""
    paused_ms = _OVERHANG_MS + np.clip(starts[1:] - ends[:-1], 0, _OVERHANG_MS).sum()
    return min(10 * math.log10(1 + paused_ms / max((ends - starts).sum(), 1)), 1.5)


def _silence(start_ms: int, end_ms: int) -> Iterator[Samples]:
    for first_ms in range(start_ms, end_ms, _BLOCK_MS):
        yield np.zeros((2, min(_BLOCK_MS, end_ms - first_ms) * PER_MS), np.float32).T


@cache
def _centre_apart(names: tuple[str, ...]) -> Samples:
    """Left and right without the centre, then the centre's share of each."""
    is_centre = np.array(names)[:, None] == "FC"
    return np.hstack([stereo(names) * ~is_centre, stereo(names)[:, :1] * is_centre])
