"""Models that stay loaded in a worker process, and how many threads may run them."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

import psutil

from core.engines.models.folder import model_damaged
from core.engines.models.manifest import MANIFEST
from core.errors import DubroomError
from core.memory import give_back_freed_memory

_Model = TypeVar("_Model")


def usable_cores() -> int:
    """Physical cores, since a second thread on one gains nothing for matrix products."""
    process = psutil.Process()
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(process.cpu_affinity())) if hasattr(process, "cpu_affinity") else cores


def worker_count(bytes_each: int, most: int) -> int:
    """One-thread workers beat one worker with as many threads. Together they take at most half the free memory."""
    return max(1, min(usable_cores(), most, psutil.virtual_memory().available // (2 * bytes_each)))


class LoadedModels(Generic[_Model]):
    """The most recently used few. Threads that want the same model wait for one load; a reinstalled one loads anew."""

    def __init__(self, kind: str, most: int) -> None:
        unloaded_with(kind, self.clear)
        self._most = most
        self._lock = threading.Lock()
        self._models: OrderedDict[tuple[Path, int], _Model] = OrderedDict()

    def get(self, model_id: str, folder: Path, load: Callable[[Path], _Model]) -> _Model:
        key = (folder, (folder / MANIFEST).stat().st_mtime_ns)
        with self._lock:
            if key not in self._models:
                while len(self._models) >= self._most:
                    self._models.popitem(last=False)
                try:
                    self._models[key] = load(folder)
                except (MemoryError, ImportError, DubroomError):
                    raise
                except Exception as error:  # the native libraries have no common error type
                    raise model_damaged(model_id) from error
            self._models.move_to_end(key)
            return self._models[key]

    def clear(self) -> None:
        with self._lock:
            self._models.clear()


_caches: list[tuple[str, Callable[[], None]]] = []


def unloaded_with(kind: str, clear: Callable[[], None]) -> None:
    """Have `clear` called whenever the models of this kind are unloaded."""
    _caches.append((kind, clear))


def unload(kinds: tuple[str, ...]) -> None:
    for kind, clear in _caches:
        if kind in kinds:
            clear()
    give_back_freed_memory()
