"""What is heard of the source under the dub: all of it away from the lines, and less or none of it beneath them."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from core.errors import Code, DubroomError
from core.media.decode import downmixed_blocks, stereo
from core.media.envelope import Envelope, bounds_of
from core.media.loudness import PER_MS, RATE, between_ms
from core.media.plans import MixPlan
from core.media.probe import MediaInfo
from core.media.samples import Samples
from core.messages import tr

_SPEECH_MARGIN_MS = 80  # recognised times miss the faint edges of words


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


class Background:
    def __init__(self, plan: MixPlan, info: MediaInfo, dub_bounds: NDArray[np.int64]) -> None:
        """`dub_bounds` holds the start and end of each recording. A source that can't be separated is ducked."""
        self._plan = plan
        self.is_heard = bool(info.audio_tracks) and (plan.mode != "replace" or bool(plan.kept))
        self._separates = plan.mode == "separate" and can_separate(info, plan.audio_track)
        around_speech = bounds_of(plan.speech) + np.array([-_SPEECH_MARGIN_MS, _SPEECH_MARGIN_MS])
        self._lowered = Envelope(np.vstack([around_speech, dub_bounds]), 150, 350)
        self._kept = Envelope(bounds_of(plan.kept), 30, 30)

    def blocks(self, start_ms: int, end_ms: int) -> Iterator[Samples]:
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


@cache
def _centre_apart(names: tuple[str, ...]) -> Samples:
    """Left and right without the centre, then the centre's share of each."""
    is_centre = np.array(names)[:, None] == "FC"
    return np.hstack([stereo(names) * ~is_centre, stereo(names)[:, :1] * is_centre])
