"""What a frame's numbers mean: HDR brought down to an ordinary screen, and ordinary colours taken up to HDR."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorTrc, Interpolation, VideoReformatter
from numpy.typing import NDArray

from core.media.bitstream.hdr import HDR_TRANSFERS

# As numbered in ITU-T H.273, which FFmpeg follows.
BT709, UNSPECIFIED, BT601, BT2020 = 1, 2, 6, 9
RGB = 0  # The "matrix" of frames that are not YUV.
WIDE_GAMUTS = (BT2020, 11, 12)  # The primaries of BT.2020, DCI-P3 and Display P3.

_WHITE_NITS = 203  # This is diffuse white in HDR, by ITU-R BT.2408.
_PEAK_NITS = 1000
_KNEE = 0.6  # Tone mapping leaves light below this share of white alone.
_LEVELS = 4096
_LUMINANCE_2020 = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)
_TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]], np.float32)
_FROM_709 = {BT2020: np.linalg.inv(_TO_709), 11: _TO_P3, 12: _TO_P3}
_RED_AND_BLUE = (
    {4: (0.3, 0.11), 7: (0.212, 0.087)}
    | dict.fromkeys((5, BT601), (0.299, 0.114))
    | dict.fromkeys((BT2020, 10), (0.2627, 0.0593))
)
"""Red's and blue's shares of luma, for each matrix other than BT.709's."""
_HLG_GAMMA = 1.2


@dataclass(frozen=True, slots=True)
class Colours:
    """How a YUV picture stores its colours."""

    matrix: int
    primaries: int
    transfer: int
    full_range: bool

    @property
    def is_ordinary(self) -> bool:
        """Whether its red, green and blue can be taken for sRGB's."""
        return self.primaries not in WIDE_GAMUTS and self.transfer not in HDR_TRANSFERS

    def black(self, bits: int) -> tuple[int, int, int]:
        return 0 if self.full_range else 16 << bits - 8, 1 << bits - 1, 1 << bits - 1

    def yuv_weights(self, bits: int) -> NDArray[np.float32]:
        """The matrix that takes red, green and blue, each from 0 to 1, to the levels of Y, U and V above `black`."""
        red, blue = _RED_AND_BLUE.get(self.matrix, (0.2126, 0.0722))
        luma = np.array([red, 1 - red - blue, blue])
        rows = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
        spans = np.full(3, 2**bits - 1) if self.full_range else np.array([219, 224, 224]) << bits - 8
        return np.asarray(rows * spans[:, None], np.float32)

    def signal_of(self, srgb: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Red, green and blue planes as this picture codes them. In HDR, white is the reference white, not the peak."""
        light: NDArray[np.float32] = _srgb_light().take(srgb)
        if self.primaries in _FROM_709:
            light = np.einsum("ij,jyx->iyx", _FROM_709[self.primaries], light)
        if self.transfer == ColorTrc.ARIB_STD_B67:  # The screen's step is undone, as HLG codes the scene's light.
            luminance = np.maximum(np.einsum("c,cyx->yx", _LUMINANCE_2020, light), 1e-9) * (_WHITE_NITS / _PEAK_NITS)
            light *= luminance ** (1 / _HLG_GAMMA - 1) * (_WHITE_NITS / _PEAK_NITS)
        levels: NDArray[np.intp] = (np.sqrt(np.abs(light)) * (_LEVELS - 1) + 0.5).astype(np.intp)
        return _signal(self.transfer).take(levels, mode="clip")


def samples(frame: av.VideoFrame, number: int) -> NDArray[Any]:
    """One plane of a planar frame, without the padding of its rows. Writing to it changes the frame."""
    plane = frame.planes[number]
    kind = np.uint16 if frame.format.name.endswith("le") else np.uint8
    return np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width]


def assumed_matrix(width: int, height: int) -> int:
    """What players take an untagged picture of this size to be."""
    return BT709 if width >= 1280 or height > 576 else BT601


def matrix_of(frame: av.VideoFrame) -> int:
    return assumed_matrix(frame.width, frame.height) if frame.colorspace == UNSPECIFIED else frame.colorspace


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in HDR_TRANSFERS


def to_rgb(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """An 8-bit standard-range RGB frame of the given size."""
    frame.colorspace = matrix_of(frame)
    scaler = Interpolation.BILINEAR if (width, height) == (frame.width, frame.height) else Interpolation.BICUBIC
    flags = scaler | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    pixels = "gbrp12le" if is_hdr(frame) else "rgb24"
    # Each thread sets up a scaler of its own, which for one frame soon costs more than it saves.
    scaled = VideoReformatter().reformat(frame, width, height, pixels, interpolation=flags, threads=2)
    if not is_hdr(frame):
        return scaled
    signal = scaled.to_ndarray()
    mapped = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, 32):  # Strips of this height stay in the processor's cache.
        mapped[top : top + 32] = _tone_map(signal[top : top + 32], frame.color_trc, frame.color_primaries)
    return av.VideoFrame.from_ndarray(mapped, "rgb24")


def _tone_map(signal: NDArray[np.generic], transfer: int, primaries: int) -> NDArray[np.uint8]:
    light = _light(transfer).take(signal.astype(np.intp), mode="clip")
    if transfer == ColorTrc.ARIB_STD_B67:  # HLG codes the scene's light, and leaves this step to the screen.
        light *= ((light @ _LUMINANCE_2020) ** np.float32(_HLG_GAMMA - 1))[..., None] * np.float32(
            _PEAK_NITS / _WHITE_NITS
        )
    if primaries != BT709:
        light = light @ _TO_709.T
    # Scaling by the brightest channel rolls highlights off without changing their hue.
    brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    excess = brightest - _KNEE
    light *= ((_KNEE + (1 - _KNEE) * excess / (excess + 1 - _KNEE)) / brightest * 65535)[..., None]
    return _srgb().take(light.astype(np.intp), mode="clip")


@cache
def _light(transfer: int) -> NDArray[np.float32]:
    """For each signal level, by ITU-R BT.2100: PQ's light as a share of white, or HLG's as a share of its peak."""
    signal = np.linspace(0, 1, _LEVELS)
    if transfer == ColorTrc.ARIB_STD_B67:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        power = signal ** (1 / 78.84375)
        light = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        light *= 10_000 / _WHITE_NITS
    return light.astype(np.float32)


@cache
def _signal(transfer: int) -> NDArray[np.float32]:
    """The inverse of `_light`, or of `_srgb_light`. It is indexed by the light's square root, to be fine near black."""
    light = _light(transfer) if transfer in HDR_TRANSFERS else _srgb_light()
    return np.interp(np.linspace(0, 1, _LEVELS) ** 2, light, np.linspace(0, 1, len(light))).astype(np.float32)


@cache
def _srgb_light() -> NDArray[np.float32]:
    signal = np.linspace(0, 1, 256)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4).astype(np.float32)


@cache
def _srgb() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, 65536)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(255 * signal).astype(np.uint8)
