"""A graphics card's encoder, where a trial shows that it works. FFmpeg lists such encoders on every computer."""

import logging
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from numpy.typing import NDArray

from core.media.editing.encoders import Coding
from core.media.editing.encoding_plan import EncodingPlan
from core.media.pictures.colour import UNSPECIFIED, samples

log = logging.getLogger(__name__)

# Each aims at a constant quality, as the software encoders do. They are NVIDIA's, Intel's, AMD's and Apple's.
_SETTINGS = {
    "nvenc": {"preset": "p5", "rc": "vbr", "cq": "21", "b": "0", "g": "250"},
    "qsv": {"preset": "medium", "global_quality": "21", "g": "250"},
    "amf": {"rc": "cqp", "qp_i": "20", "qp_p": "22", "g": "250"},
    "videotoolbox": {"flags": "+qscale", "global_quality": "65*QP2LAMBDA", "g": "250"},
}
_PIXELS = {("h264", "yuv420p"): "nv12", ("hevc", "yuv420p10le"): "p010le"}
"""What hardware encodes, and the layout in which it takes the same samples."""
_TRIAL_SLOTS = (0, 1, 2, 5, 6, 7)
"""The trial's frames skip two slots, because a picture may have a variable frame rate."""
_MOST_ERROR = 6  # This is the mean error of a frame's luma, in levels of 255.


@dataclass(frozen=True, slots=True)
class Encoder:
    name: str
    pixels: str
    options: dict[str, str]


def candidates(codec: str, pixels: str) -> list[Encoder]:
    layout = _PIXELS.get((codec, pixels))
    return [Encoder(f"{codec}_{maker}", layout, options) for maker, options in _SETTINGS.items()] if layout else []


def hardware_encoder(plan: EncodingPlan, tick: Fraction, rate: Fraction) -> Encoder | None:
    """The first hardware encoder that passes a trial, if any. Only software encoders write HDR10's metadata."""
    codec, coding = plan.codec, plan.coding
    if plan.hdr_metadata.mastering or plan.hdr_metadata.content_light:
        return None
    for encoder in candidates(codec, coding.pixels):
        try:
            if encoder.name in av.codecs_available and _passes(encoder, codec, coding, tick, rate):
                log.info("Encoding the picture with %s", encoder.name)
                return encoder
        except (av.FFmpegError, ValueError) as error:
            log.debug("%s can't be used: %s", encoder.name, error)
    return None


def _passes(encoder: Encoder, codec: str, coding: Coding, tick: Fraction, rate: Fraction) -> bool:
    """Whether a few frames decode again with their times, their size, their colour tags and their pixels."""
    writer = cast(VideoCodecContext, av.CodecContext.create(encoder.name, "w"))
    coding.apply(writer, tick, rate)
    writer.pix_fmt, writer.options = encoder.pixels, dict(encoder.options)
    writer.open()
    times = [slot * max(1, round(1 / (rate * tick))) for slot in _TRIAL_SLOTS]
    cards = (_test_card(coding, number, time, tick) for number, time in enumerate(times))
    packets = [packet for card in cards for packet in writer.encode(card)]
    reader = cast(VideoCodecContext, av.CodecContext.create(codec, "r"))
    frames = [frame for packet in [*packets, *writer.encode(None), None] for frame in reader.decode(packet)]
    if [frame.pts for frame in frames] != times or (reader.sample_aspect_ratio or 1) != coding.sar:
        return False
    wanted = (coding.matrix, coding.primaries, coding.transfer)
    for number, frame in enumerate(frames):
        tags = (frame.colorspace, frame.color_primaries, frame.color_trc)
        if (
            (frame.width, frame.height, frame.color_range == 2) != (coding.width, coding.height, coding.full_range)
            or any(tag not in (UNSPECIFIED, got) for tag, got in zip(wanted, tags, strict=True))
            or np.abs(samples(frame, 0) / _step(coding) - _ramp(coding, number)).mean() > _MOST_ERROR
        ):
            return False
    return True


def _test_card(coding: Coding, number: int, time: int, tick: Fraction) -> av.VideoFrame:
    frame = av.VideoFrame(coding.width, coding.height, coding.pixels)
    for index in range(3):
        samples(frame, index)[:] = _step(coding) * (128 if index else _ramp(coding, number))
    frame.pts, frame.time_base, frame.color_range = time, tick, 2 if coding.full_range else 1
    return frame


def _ramp(coding: Coding, number: int) -> NDArray[np.int64]:
    """One row of a grey ramp, which is brighter in each frame."""
    return 30 + 15 * number + np.arange(coding.width) * 100 // coding.width


def _step(coding: Coding) -> int:
    """How many of the picture's levels make one level of 8 bits."""
    return 1 << av.VideoFormat(coding.pixels).components[0].bits - 8
