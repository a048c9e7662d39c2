"""Spleeter's two networks, which estimate the magnitudes of the voice and of everything else."""

import shutil
from pathlib import Path

import numpy as np

from core.engines.onnx_runtime import open_graph

FILES = ("vocals.fp16.onnx", "accompaniment.fp16.onnx")
FRAMES = 512
BINS = 1024


class Spleeter:
    def __init__(self, folder: Path) -> None:
        self._networks = [open_graph(folder / name) for name in FILES]

    def estimate(self, magnitudes: np.ndarray) -> list[np.ndarray]:
        """The voice and the rest. Like `magnitudes`, each has the shape (2, FRAMES, BINS)."""
        return [network.run(["y"], {"x": magnitudes[:, None]})[0][:, 0] for network in self._networks]


def prepare_spleeter(source: Path, destination: Path) -> None:
    for name in FILES:
        shutil.copyfile(source / name, destination / name)
    silence = np.zeros((2, FRAMES, BINS), np.float32)
    if any(estimate.shape != silence.shape for estimate in Spleeter(destination).estimate(silence)):
        raise ValueError(source.name)
