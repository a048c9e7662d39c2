"""The picture encoders and their settings."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import av
from av.video.codeccontext import VideoCodecContext

from core.media.pictures.colour import UNSPECIFIED

ENCODERS = {"h264": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9"}

_X265_QUIET = "log-level=none:info=0"
_VP9 = {"b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"}
WHOLE_SETTINGS = {
    "h264": {"preset": "veryfast", "crf": "20"},
    "hevc": {"preset": "superfast", "crf": "21", "x265-params": _X265_QUIET},
    "vp9": {**_VP9, "crf": "28"},
}
# An edge is short and stands beside untouched frames, so it spends bytes to gain speed and likeness.
EDGE_SETTINGS = {
    "h264": {"preset": "superfast", "crf": "17", "bf": "0"},
    "hevc": {"preset": "ultrafast", "crf": "16", "x265-params": f"{_X265_QUIET}:bframes=0:open-gop=0"},
    "vp9": {**_VP9, "crf": "18", "lag-in-frames": "0"},
}


@dataclass(frozen=True, slots=True)
class Coding:
    """How frames are stored. Colours are numbered as in ITU-T H.273."""

    width: int
    height: int
    pixels: str
    sar: Fraction = Fraction(1)
    matrix: int = UNSPECIFIED
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    full_range: bool = False

    @classmethod
    def of(cls, stream: av.VideoStream) -> Self:
        return cls(
            stream.width,
            stream.height,
            stream.pix_fmt or "",
            stream.sample_aspect_ratio or Fraction(1),
            stream.colorspace,
            stream.color_primaries or UNSPECIFIED,
            stream.color_trc or UNSPECIFIED,
            stream.color_range == 2,
        )

    def apply(self, encoder: VideoCodecContext, tick: Fraction, rate: Fraction) -> None:
        encoder.width, encoder.height, encoder.pix_fmt = self.width, self.height, self.pixels
        encoder.sample_aspect_ratio, encoder.time_base, encoder.framerate = self.sar, tick, rate
        encoder.colorspace, encoder.color_primaries, encoder.color_trc = self.matrix, self.primaries, self.transfer
        encoder.color_range = 2 if self.full_range else 1
        encoder.thread_type = av.codec.context.ThreadType.AUTO  # PyAV's default, slices, is slower and coarser
        encoder.thread_count = 0
