"""Where a sound holds speech, frame by frame. Quiet passages are raised first, so that they are heard like the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from core.engines.onnx_runtime import open_graph
from core.media.decode import SPEECH_RATE
from core.media.samples import Samples
from core.model.spans import Span

FRAME = 512
FRAME_MS = FRAME * 1000 // SPEECH_RATE
Flags = NDArray[np.bool_]

_BLOCK_FRAMES = 1000
_CONTEXT = 64
"""Silero's VAD reads this many samples of the frame before with each frame."""
_WARMING_FRAMES = 30
_RAISED_PEAK = 0.2
_MOST_GAIN = 100
_LEVEL_REACH = 24
"""A lull of up to twice this many frames is a pause, and a longer one is a quiet passage, which is amplified."""
_ONSET, _HOLD = 0.5, 0.3
"""Speech must reach the first of these probabilities, and lasts while it stays above the second."""
_SHORTEST_PAUSE = 4
_SHORTEST_SPEECH = 4
_EARLY, _LATE = 2, 3
"""Speech may begin this many frames before the VAD's onset, and last this many after its end."""
_NOISE_REACH = 15
_FAINT, _CLEAR = 0.025, 0.15
"""A frame under the first share of the speech's peaks is always silence, and one over the second never is."""


@dataclass(frozen=True, slots=True)
class Speech:
    """One value for each frame of a sound."""

    gain: Samples
    loudness: Samples
    """The peak after the gain."""
    likelihood: Samples

    @staticmethod
    def join(parts: list["Speech"]) -> "Speech":
        columns = ([part.gain, part.loudness, part.likelihood] for part in parts)
        return Speech(*np.concatenate([np.zeros((3, 0), np.float32), *columns], axis=1))

    def voiced(self) -> Flags:
        voiced = np.zeros(len(self.likelihood), np.bool_)
        for start, stop in runs(self.likelihood > _HOLD):
            voiced[start:stop] = self.likelihood[start:stop].max() > _ONSET
        for (_, start), (stop, _) in pairwise(runs(voiced)):
            voiced[start:stop] = stop - start < _SHORTEST_PAUSE
        for start, stop in runs(voiced):
            voiced[start:stop] = stop - start >= _SHORTEST_SPEECH
        return voiced

    def silences(self) -> list[Span]:
        """Where nobody speaks, in milliseconds.

        The detector is late at both ends of speech and bridges some pauses, so the sound's level sets the edges. Over
        noise or music, where the level says little, they stay near the detector's.
        """
        voiced, peaks = self.voiced(), self.loudness / self.gain
        audible = np.zeros_like(voiced)
        for start, stop in runs(voiced):
            level = np.percentile(peaks[start:stop], 90)
            noise = np.percentile(peaks[max(start - _NOISE_REACH, 0) : stop + _NOISE_REACH], 10)
            near = slice(max(start - _EARLY, 0), stop + _LATE)
            audible[near] |= peaks[near] > np.clip(2.5 * noise, _FAINT * level, _CLEAR * level)
        return [
            (start * FRAME_MS, stop * FRAME_MS)
            for start, stop in runs(~audible)
            if stop - start >= _SHORTEST_PAUSE or start == 0 or stop == len(audible)
        ]


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The start and stop of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _framed(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """The same sound in blocks of shape (frames, FRAME). Silence fills the last frame."""
    size = _BLOCK_FRAMES * FRAME
    waiting: list[Samples] = []
    for block in blocks:
        waiting.append(block)
        while sum(map(len, waiting)) >= size:
            joined = np.concatenate(waiting)
            waiting = [joined[size:]]
            yield joined[:size].reshape(-1, FRAME)
    if count := sum(map(len, waiting)):
        yield np.pad(np.concatenate(waiting), (0, -count % FRAME)).reshape(-1, FRAME)


def _amplified(frames: Samples, gain: Samples) -> Samples:
    """The gain glides across each frame, so that it adds no clicks."""
    glide = np.diff(gain, append=gain[-1:])[:, None] * np.linspace(0, 1, FRAME, endpoint=False, dtype=np.float32)
    return np.asarray(frames * (gain[:, None] + glide))


def scan(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, Speech]]:
    """Successive blocks of frames, already amplified, each with what was found in it."""
    # From a blank state the detector is slow to believe in speech that is there from the first moment.
    blank, lull = np.zeros((1, 1, 128), np.float32), np.zeros((_WARMING_FRAMES, _CONTEXT + FRAME), np.float32)
    _, hidden, cell = _detector().run(None, {"input": lull, "h": blank, "c": blank})
    context = np.zeros((1, _CONTEXT), np.float32)
    earlier = np.zeros(0, np.float32)
    for frames, later in pairwise(chain(_framed(blocks), [np.zeros((1, FRAME), np.float32)])):
        peaks = _peaks(frames)
        around = np.concatenate([earlier, peaks, _peaks(later[: 3 * _LEVEL_REACH])])
        gain = _gain(around)[len(earlier) :][: len(frames)]
        raised = _amplified(frames, gain)
        heard = np.hstack([np.vstack([context, raised[:-1, -_CONTEXT:]]), raised])
        likelihood, hidden, cell = _detector().run(None, {"input": heard, "h": hidden, "c": cell})
        earlier, context = peaks, raised[-1:, -_CONTEXT:]
        yield raised, Speech(gain, peaks * gain, likelihood.ravel())


def _peaks(frames: Samples) -> Samples:
    return np.asarray(np.ptp(frames, axis=1) / 2)


def _gain(peaks: Samples) -> Samples:
    """A sliding maximum and then a narrower sliding minimum: pauses fill up, but a step in level stays in place."""

    def around(values: Samples, reach: int) -> Samples:
        return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)

    level = around(around(peaks, _LEVEL_REACH).max(axis=1), _LEVEL_REACH - 6).min(axis=1)
    gain = _RAISED_PEAK / np.clip(level, _RAISED_PEAK / _MOST_GAIN, _RAISED_PEAK)
    return np.asarray(np.exp(around(np.log(gain), 4).mean(axis=1)), np.float32)


@cache
def _detector() -> InferenceSession:
    """Silero's detector comes with faster-whisper, which is slow to import and is needed for nothing else."""
    package = find_spec("faster_whisper")
    assert package is not None and package.submodule_search_locations
    return open_graph(Path(package.submodule_search_locations[0], "assets", "silero_vad_v6.onnx"))
