"""The metadata that tells a screen how to show an HDR picture, as FFmpeg attaches it to a decoded frame."""

import struct
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import av
from av.video.reformatter import ColorTrc

HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
"""The transfer functions PQ and HLG."""


class MasteringDisplay(NamedTuple):
    """The screen that the picture was graded on (SMPTE ST 2086), in CIE 1931 coordinates and nits."""

    red_x: Fraction
    red_y: Fraction
    green_x: Fraction
    green_y: Fraction
    blue_x: Fraction
    blue_y: Fraction
    white_x: Fraction
    white_y: Fraction
    darkest: Fraction
    brightest: Fraction


@dataclass(frozen=True, slots=True)
class HdrMetadata:
    mastering: MasteringDisplay | None = None
    content_light: tuple[int, int] | None = None
    """MaxCLL and MaxFALL, in nits."""
    hdr10_plus: bool = False
    ambient_light: bool = False
    """Whether it states the light of the room that it was graded for, as an iPhone's video does."""

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        mastering, light = (frame.side_data.get(kind) for kind in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"))
        return cls(
            _mastering(bytes(mastering)) if mastering else None,
            struct.unpack_from("2I", bytes(light)) if light else None,
            "DYNAMIC_HDR_PLUS" in frame.side_data,
            "AMBIENT_VIEWING_ENVIRONMENT" in frame.side_data,
        )


def _mastering(data: bytes) -> MasteringDisplay | None:
    """Reads an `AVMasteringDisplayMetadata`: ten fractions, and whether the colours and the luminance are stated."""
    *numbers, has_primaries, has_luminance = struct.unpack_from("22i", data)
    values = (Fraction(top, bottom or 1) for top, bottom in zip(numbers[::2], numbers[1::2], strict=True))
    return MasteringDisplay(*values) if has_primaries or has_luminance else None
