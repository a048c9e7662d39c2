"""Speech packed into as few windows as possible, with the silence left out and the cuts in pauses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from core.engines.transcribe.speech import FRAME_MS, Flags, Speech, runs
from core.media.samples import Samples
from core.model.spans import Span

WHISPER_WINDOW_MS = 30_000
_LEAD, _TAIL = 6, 9
"""This many frames are kept around speech, because the VAD is late for soft onsets and misses quiet endings."""
_CUT_SPACING = 32
"""The best cut in each stretch of this many frames is a candidate for a window's edge."""
_VOTING_WINDOWS = 3


@dataclass(frozen=True, slots=True)
class Window:
    """One value for each frame that the recogniser hears."""

    frames: NDArray[np.intp]
    """The frame's number in the source."""
    voiced: Flags
    harm: Samples
    """The cost of a cut before the frame, in windows: 0 in a long pause, and over 1 in the middle of speech."""

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, part: slice) -> "Window":
        return Window(self.frames[part], self.voiced[part], self.harm[part])

    @property
    def start_ms(self) -> int:
        return int(self.frames[0]) * FRAME_MS

    @property
    def end_ms(self) -> int:
        return int(self.frames[-1] + 1) * FRAME_MS

    @property
    def span_ms(self) -> Span:
        return self.start_ms, self.end_ms

    def source_span(self, start: float, stop: float) -> Span:
        """Where a span of the window's frames lies in the source, in milliseconds."""
        first = min(int(start), len(self) - 1)
        last = min(max(math.ceil(stop) - 1, first), len(self) - 1)
        shifts = int(self.frames[first]) - first, int(self.frames[last]) - last
        return round((start + shifts[0]) * FRAME_MS), round((stop + shifts[1]) * FRAME_MS)

    def best_cut(self, start: int, stop: int) -> int:
        return start + int(self.harm[start:stop].argmin())


def plan_windows(speech: Speech, longest_ms: int = WHISPER_WINDOW_MS) -> list[Window]:
    """`longest_ms` limits the sound in a window, not the stretch of the source that it comes from."""
    whole = _without_silence(speech)
    if not len(whole):
        return []
    longest = longest_ms // FRAME_MS
    inner = [whole.best_cut(start, start + _CUT_SPACING) for start in range(1, len(whole), _CUT_SPACING)]
    cuts = np.array([0, *inner, len(whole)])
    costs = np.append(whole.harm[cuts[:-1]], 0).astype(np.float64)
    previous = np.zeros(len(cuts), np.intp)
    for number in range(1, len(cuts)):
        first = int(np.searchsorted(cuts, cuts[number] - longest))
        # This estimates a window's cost. A short one saves little, and attention grows with the square of its length.
        filled = np.maximum((cuts[number] - cuts[first:number]) / longest, 0.55)
        totals = costs[first:number] + 0.25 + 0.55 * filled + 0.2 * filled**2
        previous[number] = first + totals.argmin()
        costs[number] += totals.min()
    chosen = [len(cuts) - 1]
    while chosen[-1]:
        chosen.append(int(previous[chosen[-1]]))
    windows = (whole[start:stop] for start, stop in pairwise(cuts[chosen[::-1]]))
    return [window for window in windows if window.voiced.any()]


def spread_over(windows: Sequence[Window]) -> list[Window]:
    """The windows that vote on the main language. They are spread out, as a video may open with a song or a guest."""
    count = min(len(windows), _VOTING_WINDOWS)
    return [windows[(2 * number + 1) * len(windows) // (2 * count)] for number in range(count)]


def _without_silence(speech: Speech) -> Window:
    voiced = speech.voiced()
    kept = np.zeros_like(voiced)
    for start, stop in runs(voiced):
        kept[max(start - _LEAD, 0) : stop + _TAIL] = True
    harm = 1 + speech.likelihood / 2 + np.minimum(speech.loudness + np.roll(speech.loudness, 1), 1)
    for (_, start), (stop, _) in pairwise(runs(voiced)):
        harm[max(stop - _LEAD, (start + stop) // 2)] = 0.7 * np.exp(-(stop - start) * FRAME_MS / 350)
    return Window(np.flatnonzero(kept), voiced[kept], harm[kept])
