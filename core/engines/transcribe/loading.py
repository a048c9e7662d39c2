"""Whisper, loaded once for the process, on the best hardware that works."""

import ctypes
import logging
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.engines.folder import ModelFolder
from core.engines.loaded import LoadedModels, usable_cores, worker_count
from core.engines.transcribe.network import Network, Question
from core.engines.transcribe.onnx_network import ENCODER, OnnxNetwork
from core.engines.transcribe.vocabulary import Vocabulary

_log = logging.getLogger(__name__)
_MOST_WORKERS = 4
_MOST_BATCH = 3


@dataclass(frozen=True, slots=True)
class Engine:
    network: Network
    vocabulary: Vocabulary
    workers: int
    batch: int
    """How many windows a worker decodes together."""


_engines = LoadedModels[Engine]("recogniser", most=1)


def load_engine(models: ModelFolder, model_id: str) -> Engine:
    return _engines.get(model_id, models.path(model_id), _load)


def _load(folder: Path) -> Engine:
    vocabulary = Vocabulary(folder)
    return _on_cuda(folder, vocabulary) or _on_cpu(folder, vocabulary)


def _on_cpu(folder: Path, vocabulary: Vocabulary) -> Engine:
    # A worker with a full batch needs about as much memory as the weights.
    cores, bytes_each = usable_cores(), (folder / "model.bin").stat().st_size
    workers = worker_count(bytes_each, _MOST_WORKERS)
    if (folder / ENCODER).exists():
        # The workers share a graph's helper threads, which so take up the cores that are idle at the start and the end.
        return Engine(OnnxNetwork(folder, vocabulary, cores, cores - workers + 1), vocabulary, workers, _MOST_BATCH)
    return Engine(_ctranslate(folder, vocabulary, "cpu", workers, cores // workers), vocabulary, workers, 1)


def _on_cuda(folder: Path, vocabulary: Vocabulary) -> Engine | None:
    """A driver proves little: cuBLAS and cuDNN are looked for only at the first computation, so one is tried."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    try:
        network = _ctranslate(folder, vocabulary, "cuda", 2, 1)
        network.decode([Question(network.encode(np.zeros(16000, np.float32), True), vocabulary.prompt("en"), 50)])
    except (RuntimeError, ValueError) as error:
        _log.warning("CUDA doesn't work, so recognition runs on the CPU: %s", error)
        return None
    return Engine(network, vocabulary, 2, _MOST_BATCH)


def _ctranslate(folder: Path, vocabulary: Vocabulary, device: str, workers: int, threads: int) -> Network:
    from core.engines.transcribe.ctranslate_network import CTranslateNetwork  # deferred: most runs start without it

    return CTranslateNetwork(folder, vocabulary, device, workers, threads)
