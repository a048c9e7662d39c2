"""Whisper, loaded once for the process, on the best hardware that works."""

import ctypes
import logging
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from core.engines.folder import ModelFolder, model_damaged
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


_loaded: dict[tuple[Path, int], Engine] = {}


def load_engine(models: ModelFolder, model_id: str) -> Engine:
    folder = models.path(model_id)
    key = (folder, (folder / "model.bin").stat().st_mtime_ns)
    if key not in _loaded:
        _loaded.clear()
        try:
            vocabulary = Vocabulary(folder)
            _loaded[key] = _on_cuda(folder, vocabulary) or _on_cpu(folder, vocabulary)
        except MemoryError:
            raise
        except Exception as error:  # the native libraries have no common error type
            raise model_damaged(model_id) from error
    return _loaded[key]


def size_workers(cores: int, free_bytes: int, model_bytes: int) -> tuple[int, int]:
    """The number of workers and their batch. A worker needs about half the model's size, and a quarter a window."""
    spare = (free_bytes - 2 * model_bytes) / model_bytes
    workers = max(1, min(cores, _MOST_WORKERS, int(spare)))
    return workers, max(1, min(_MOST_BATCH, int((spare / workers - 0.5) * 4)))


def _on_cpu(folder: Path, vocabulary: Vocabulary) -> Engine:
    process = psutil.Process()
    cores = psutil.cpu_count(logical=False) or 1
    cores = min(cores, len(process.cpu_affinity())) if hasattr(process, "cpu_affinity") else cores
    workers, batch = size_workers(cores, psutil.virtual_memory().available, (folder / "model.bin").stat().st_size)
    if (folder / ENCODER).exists():
        # The workers share a graph's helper threads, which so take up the cores that are idle at the start and the end.
        return Engine(OnnxNetwork(folder, vocabulary, cores, cores - workers + 1), vocabulary, workers, batch)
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
