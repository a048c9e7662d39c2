"""What a frame's numbers mean, and HDR brought down to what an ordinary screen shows."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorTrc, Interpolation, VideoReformatter
from numpy.typing import NDArray

# As numbered in ITU-T H.273, which FFmpeg follows.
BT709, UNSPECIFIED, BT601, BT2020 = 1, 2, 6, 9
RGB = 0  # The "matrix" of frames that are not YUV.
WIDE_GAMUTS = (BT2020, 11, 12)  # The primaries of BT.2020, DCI-P3 and Display P3.

_WHITE_NITS = 203  # diffuse white in HDR, by ITU-R BT.2408
_PEAK_NITS = 1000
_KNEE = 0.6  # light below this share of white is left alone
_LEVELS = 4096
_LUMINANCE_2020 = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)


def assumed_matrix(width: int, height: int) -> int:
    """What players take an untagged picture of this size to be."""
    return BT709 if width >= 1280 or height > 576 else BT601


def matrix_of(frame: av.VideoFrame) -> int:
    return assumed_matrix(frame.width, frame.height) if frame.colorspace == UNSPECIFIED else frame.colorspace


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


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
    for top in range(0, height, 32):  # strips stay in the processor's cache
        mapped[top : top + 32] = _tone_map(signal[top : top + 32], frame.color_trc, frame.color_primaries)
    return av.VideoFrame.from_ndarray(mapped, "rgb24")


def _tone_map(signal: NDArray[np.generic], transfer: int, primaries: int) -> NDArray[np.uint8]:
    light = _light(transfer).take(signal.astype(np.intp), mode="clip")
    if transfer == ColorTrc.ARIB_STD_B67:  # HLG codes the scene's light, and leaves this step to the screen
        light *= ((light @ _LUMINANCE_2020) ** np.float32(0.2))[..., None] * np.float32(_PEAK_NITS / _WHITE_NITS)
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
def _srgb() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, 65536)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(255 * signal).astype(np.uint8)
