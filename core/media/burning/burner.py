"""Which caption each frame gets. A caption is drawn once, when its time comes, and only one is kept in memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, pairwise

import av

from core.media.burning.drawing import draw_caption
from core.media.burning.fonts import check_fonts
from core.media.burning.overlay import Overlay
from core.media.pictures.colour import Colours, samples
from core.media.pictures.reader import shown_at
from core.model.captions.track import CaptionTrack

_MILLISECOND = Fraction(1, 1000)
_MOST_LATE_MS = 100
"""A caption waits this long for the next frame. Otherwise the frame on screen is repeated, so that it comes on time."""


class Burner:
    def __init__(self, track: CaptionTrack) -> None:
        check_fonts(track)
        self._track = track
        self._captions = list(track.one_at_a_time())
        self._starts = [caption.start_ms for caption in self._captions]
        self._changes = sorted({edge for caption in self._captions for edge in (caption.start_ms, caption.end_ms)})
        self._drawn: tuple[int, Overlay | None] = (-1, None)

    def burn(
        self, frames: Iterator[av.VideoFrame], start: Fraction, end: Fraction, colours: Colours, sar: Fraction
    ) -> Iterator[av.VideoFrame]:
        """`frames` are those of the source from `start` to `end`, in seconds, and are timed from `start`.

        Where captions come before the first frame or after the last, that frame is shown under them.
        """
        start_ms, end_ms = round(start * 1000), round(end * 1000)
        for number, (frame, following) in enumerate(pairwise(chain(frames, [None]))):
            assert frame is not None
            tick_ms = float(frame.time_base or 0) * 1000
            shown_ms, hidden_ms = (
                start_ms + round(ticks * tick_ms) for ticks in (shown_at(frame), shown_at(frame) + frame.duration)
            )
            if number == 0 and self._last_shown(shown_ms - _MOST_LATE_MS) > start_ms:
                shown_ms = start_ms
                _retime(frame, 0, hidden_ms - start_ms)
            if following is None and (last_ms := self._last_shown(end_ms)) > hidden_ms + _MOST_LATE_MS:
                hidden_ms = last_ms
                _retime(frame, shown_ms - start_ms, hidden_ms - start_ms)
            first, last = bisect_right(self._changes, shown_ms), bisect_left(self._changes, hidden_ms - _MOST_LATE_MS)
            for from_ms, to_ms in pairwise([shown_ms, *self._changes[first:last], hidden_ms]):
                piece = frame if to_ms == hidden_ms else _copy(frame)
                if first < last:
                    _retime(piece, from_ms - start_ms, to_ms - start_ms)
                if overlay := self._overlay(from_ms, piece, colours, sar):
                    overlay.blend_into(piece)
                yield piece

    def _last_shown(self, end_ms: int) -> int:
        """The last time before `end_ms` at which a caption is on screen."""
        count = bisect_left(self._starts, end_ms)
        return min(end_ms, self._captions[count - 1].end_ms) if count else 0

    def _overlay(self, time_ms: int, frame: av.VideoFrame, colours: Colours, sar: Fraction) -> Overlay | None:
        number = bisect_right(self._starts, time_ms) - 1
        if number < 0 or self._captions[number].end_ms <= time_ms:
            return None
        if self._drawn[0] != number:
            track, size = self._track, (frame.width, frame.height)
            drawing = draw_caption(self._captions[number], track.style, size, track.language, float(sar))
            self._drawn = number, Overlay(drawing, frame, colours) if drawing else None
        return self._drawn[1]


def _retime(frame: av.VideoFrame, start_ms: int, end_ms: int) -> None:
    frame.pts, frame.duration, frame.time_base = start_ms, end_ms - start_ms, _MILLISECOND


def _copy(frame: av.VideoFrame) -> av.VideoFrame:
    copy = av.VideoFrame(frame.width, frame.height, frame.format.name)
    copy.colorspace, copy.color_range = frame.colorspace, frame.color_range
    for number in range(len(frame.planes)):
        samples(copy, number)[:] = samples(frame, number)
    return copy
