import gc
import weakref
from functools import cache

import pytest

from core.engines.models.loaded import LoadedModels, unload
from core.engines.models.manifest import MANIFEST


class SelfCaching:
    def __init__(self, folder):
        self.reader = cache(self.__repr__)


@pytest.fixture
def no_automatic_collection():
    gc.disable()
    yield
    gc.enable()


def test_a_model_is_freed_when_it_is_displaced_or_unloaded_even_if_it_is_in_a_cycle(tmp_path, no_automatic_collection):
    loaded, alive = LoadedModels("test", most=1), []
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / MANIFEST).touch()
        alive.append(weakref.ref(loaded.get(name, tmp_path / name, SelfCaching)))
    assert [model() is not None for model in alive] == [False, True]
    unload(("test",))
    assert alive[1]() is None
