"""The picture encoders and their settings."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import av
from av.video.codeccontext import VideoCodecContext

from core.media.bitstream.hdr import HdrMetadata
from core.media.pictures.colour import UNSPECIFIED

ENCODERS = {"h264": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9", "av1": "libsvtav1"}

os.environ.setdefault("SVT_LOG", "0")  # SVT-AV1 prints its settings on stderr, and has no option to stop that.

_X265_QUIET = "log-level=none:info=0"
_VP9 = {"b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"}
WHOLE_SETTINGS = {
    "h264": {"preset": "veryfast", "crf": "20"},
    "hevc": {"preset": "superfast", "crf": "21", "x265-params": _X265_QUIET},
    "vp9": {**_VP9, "crf": "28"},
    "av1": {"preset": "10", "crf": "26"},
}
# An edge is short and stands beside untouched frames, so it spends bytes to gain speed and likeness.
EDGE_SETTINGS = {
    "h264": {"preset": "superfast", "crf": "17", "bf": "0"},
    "hevc": {"preset": "ultrafast", "crf": "16", "x265-params": f"{_X265_QUIET}:bframes=0:open-gop=0"},
    "vp9": {**_VP9, "crf": "18", "lag-in-frames": "0"},
}
_HDR_OPTIONS = {
    "h264": ("x264-params", "mastering-display", "cll"),
    "hevc": ("x265-params", "master-display", "max-cll"),
    "av1": ("svtav1-params", "mastering-display", "content-light"),
}


@contextmanager
def keeping_priority() -> Iterator[None]:
    """Open encoders inside this. As root, SVT-AV1 makes its caller and threads real-time, which starves all else."""
    if sys.platform != "linux":
        yield
        return
    policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
    try:
        yield
    finally:
        raised = os.sched_getscheduler(0), os.sched_getparam(0)
        for thread in map(int, os.listdir("/proc/self/task")) if raised != (policy, priority) else ():
            with suppress(ProcessLookupError):  # The thread has ended.
                if (os.sched_getscheduler(thread), os.sched_getparam(thread)) == raised:
                    os.sched_setscheduler(thread, policy, priority)


def with_hdr_metadata(settings: dict[str, str], codec: str, metadata: HdrMetadata) -> dict[str, str]:
    """A copy of `settings` that has the encoder write the static metadata into its bitstream."""
    if codec == "vp9":  # Only its container can hold any.
        return dict(settings)
    option, display_key, light_key = _HDR_OPTIONS[codec]
    params = [settings[option]] if option in settings else []
    if display := metadata.mastering:
        # SVT-AV1 takes the values themselves, and the other two take them in the bitstream's units.
        colour, light = (1, 1) if codec == "av1" else (50_000, 10_000)
        values = [each * colour for each in display[:8]] + [display.brightest * light, display.darkest * light]
        written = [f"{float(each):.6f}" if codec == "av1" else round(each) for each in values]
        params.append(display_key + "=G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({8},{9})".format(*written))
    if metadata.content_light:
        params.append(light_key + "={},{}".format(*metadata.content_light))
    return settings | ({option: ":".join(params)} if params else {})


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
        # PyAV's default, slice threading, is slower and compresses worse.
        encoder.thread_type = av.codec.context.ThreadType.AUTO
        encoder.thread_count = 0
