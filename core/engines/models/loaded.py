"""Models that stay loaded in a worker process."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from core.engines.models.folder import model_damaged
from core.engines.models.manifest import MANIFEST
from core.errors import DubroomError
from core.memory import give_back_freed_memory

_Model = TypeVar("_Model")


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
                self._keep_newest(self._most - 1)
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
            self._keep_newest(0)

    def _keep_newest(self, count: int) -> None:
        if len(self._models) > count:
            while len(self._models) > count:
                self._models.popitem(last=False)
            gc.collect()  # A model that caches its own methods' results is in a cycle, which would keep its weights.


_caches: list[tuple[str, Callable[[], None]]] = []


def unloaded_with(kind: str, clear: Callable[[], None]) -> None:
    """Have `clear` called whenever the models of this kind are unloaded."""
    _caches.append((kind, clear))


def unload(kinds: tuple[str, ...]) -> None:
    for kind, clear in _caches:
        if kind in kinds:
            clear()
    give_back_freed_memory()
