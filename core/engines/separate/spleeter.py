"""Spleeter's network for the voice. The one for the accompaniment doubles the time and improves nothing."""

import shutil
from pathlib import Path

import numpy as np

from core.engines.onnx_runtime import open_graph
from core.engines.sizing import usable_cores
from core.media.samples import Samples

FILE = "vocals.fp16.onnx"
FRAMES = 512
BINS = 1024

_MOST_THREADS = 4
_INPUT_LEVEL = 4096 * 10 ** (-26 / 20)
"""The network hears loud and faint sound differently, so all is brought to -26 dBFS in its own scale."""
_MEAN_SQUARE_OF_WINDOW = 3 / 8
_OFF_CENTRE = 0.3
"""The network expects a voice in the middle, so it hears mono if the channels differ by this share of their power."""


class Spleeter:
    def __init__(self, folder: Path) -> None:
        self._network = open_graph(folder / FILE, min(usable_cores(), _MOST_THREADS))

    def voice_shares(self, magnitudes: Samples) -> Samples:
        """For magnitudes shaped (2, FRAMES, BINS), the voice's share of each frame and bin, from 0 to 1."""
        left, right = np.square(magnitudes).sum(axis=2)
        if np.abs(left - right).sum() > _OFF_CENTRE * (left + right).sum():
            magnitudes = np.array([np.sqrt(np.square(magnitudes).mean(axis=0))] * 2)
        level = np.sqrt((left + right).mean() / _MEAN_SQUARE_OF_WINDOW)
        heard = (magnitudes * (_INPUT_LEVEL / max(level, 1e-9)) + 1e-3).astype(np.float32)
        (voice,) = self._network.run(["y"], {"x": heard[:, None]})
        return np.asarray(np.clip(voice[:, 0].sum(axis=0) / heard.sum(axis=0), 0, 1))


def prepare_spleeter(source: Path, destination: Path) -> None:
    shutil.copyfile(source / FILE, destination / FILE)
    Spleeter(destination).voice_shares(np.ones((2, FRAMES, BINS), np.float32))
