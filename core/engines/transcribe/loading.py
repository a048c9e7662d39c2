"""Whisper, loaded once for the process, on the best hardware that works."""

import ctypes
import logging
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.engines.models.folder import ModelFolder
from core.engines.models.loaded import LoadedModels
from core.engines.sizing import usable_cores, worker_count
from core.engines.transcribe.network import WhisperNetwork, WhisperQuestion
from core.engines.transcribe.onnx_network import DECODER, OnnxNetwork
from core.engines.transcribe.vocabulary import Vocabulary
from core.errors import Notice
from core.messages import tr

_log = logging.getLogger(__name__)
_MOST_ONNX_WORKERS = 8
"""The beam search holds Python's lock for about an eighth of decoding. Further cores run the graphs' own threads."""
_CPU_BATCH = 2
"""A third window would take about 60 MB more for each worker, and a CPU would decode it no faster."""
_CUDA_BATCH = 3
# A driver without a card, and a CTranslate2 that was built without CUDA, are nothing that the user should hear of.
_NO_REMEDY = ("no CUDA-capable device", "not compiled with CUDA")


@dataclass(frozen=True, slots=True)
class LoadedWhisper:
    network: WhisperNetwork
    vocabulary: Vocabulary
    workers: int
    batch: int
    """How many windows a worker decodes together."""
    cuda_failure: str = ""
    """CTranslate2's reason why the computer's NVIDIA card is not used."""


_engines = LoadedModels[LoadedWhisper]("recogniser", most=1)


def load_whisper(models: ModelFolder, model_id: str) -> LoadedWhisper:
    return _engines.get(model_id, models.path(model_id), _load)


def unused_card_notice(cuda_failure: str) -> Notice:
    # CTranslate2 says "Library libcublas.so.12 is not found or cannot be loaded", or the same of cublas64_12.dll.
    if "cublas" in cuda_failure and "not found" in cuda_failure:
        message = tr(
            "The NVIDIA card can't be used without cuBLAS 12, so recognition runs on the processor, which is slower. "
            "Install version 12 of NVIDIA's CUDA Toolkit, then restart Dubroom."
        )
    else:
        message = tr(
            "The NVIDIA card can't be used ({cause}), so recognition runs on the processor, which is slower. Update "
            "its driver or, if it is out of memory, choose a smaller model.",
            cause=cuda_failure,
        )
    return Notice("graphicsCardUnused", message)


def _load(folder: Path) -> LoadedWhisper:
    vocabulary, failure = Vocabulary(folder), ""
    if _has_nvidia_driver():
        try:
            return _on_cuda(folder, vocabulary)
        except (RuntimeError, ValueError) as error:
            _log.warning("CUDA doesn't work, so recognition runs on the CPU: %s", error)
            failure = "" if any(reason in str(error) for reason in _NO_REMEDY) else str(error)
    return replace(_on_cpu(folder, vocabulary), cuda_failure=failure)


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _on_cpu(folder: Path, vocabulary: Vocabulary) -> LoadedWhisper:
    # A worker with a full batch needs about as much memory as the weights.
    cores, workers = usable_cores(), worker_count((folder / "model.bin").stat().st_size)
    if (folder / DECODER).exists():
        workers = min(workers, _MOST_ONNX_WORKERS)
        return LoadedWhisper(OnnxNetwork(folder, vocabulary, cores, workers), vocabulary, workers, _CPU_BATCH)
    return LoadedWhisper(_ctranslate(folder, vocabulary, "cpu", workers, cores // workers), vocabulary, workers, 1)


def _on_cuda(folder: Path, vocabulary: Vocabulary) -> LoadedWhisper:
    """A driver proves little: cuBLAS is looked for only at the first computation, so one is tried."""
    network = _ctranslate(folder, vocabulary, "cuda", 2, 1)
    network.decode([WhisperQuestion(network.encode(np.zeros(16000, np.float32)), vocabulary.prompt("en"), 50)])
    return LoadedWhisper(network, vocabulary, 2, _CUDA_BATCH)


def _ctranslate(folder: Path, vocabulary: Vocabulary, device: str, workers: int, threads: int) -> WhisperNetwork:
    from core.engines.transcribe.ctranslate_network import CTranslateNetwork  # deferred: most runs start without it

    return CTranslateNetwork(folder, vocabulary, device, workers, threads)
