"""Mel spectra, 100 a second, as Whisper and the voice encoder were trained on."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.media.decode import SPEECH_RATE
from core.media.samples import Samples

HOP = 160
_SIZE = 400
_WINDOW = np.hanning(_SIZE + 1)[:-1].astype(np.float32)
_WHISPER_STEPS = 3000


def mel_power(samples: Samples, bands: int) -> Samples:
    """The mel power spectrum, in the shape (steps, bands)."""
    steps = sliding_window_view(np.pad(samples, _SIZE // 2), _SIZE)[:-1:HOP]
    spectrum = np.fft.rfft(steps * _WINDOW)
    return np.asarray((spectrum.real**2 + spectrum.imag**2) @ _filters(bands), np.float32)


def whisper_features(samples: Samples, bands: int) -> Samples:
    """Whisper's log-mel input, in the shape (1, bands, 3000). Silence pads the sound to 30 s."""
    power = np.zeros((1, bands, _WHISPER_STEPS), np.float32)
    power[0, :, : -(-len(samples) // HOP)] = mel_power(samples, bands).T
    level = np.log10(np.maximum(power, 1e-10))
    return np.asarray(np.maximum(level, level.max() - 8) / 4 + 1, np.float32)


@cache
def _filters(bands: int) -> Samples:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (mel 15) and logarithmic above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SPEECH_RATE / 2 / 1000) / growth, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(growth * (mels - 15)))
    hertz = np.fft.rfftfreq(_SIZE, 1 / SPEECH_RATE)
    triangles = [np.interp(hertz, corners, (0, 2 / np.ptp(corners), 0)) for corners in sliding_window_view(edges, 3)]
    return np.array(triangles, np.float32).T
