from types import SimpleNamespace

import pytest

from core.engines import visual_cpp
from core.errors import DubroomError


def test_a_library_that_windows_cant_load_is_named_with_the_remedy(monkeypatch):
    monkeypatch.setattr(visual_cpp, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(visual_cpp, "LIBRARIES", ("absent140.dll",))
    with pytest.raises(DubroomError, match=r"absent140\.dll.*Visual C\+\+ Redistributable"):
        visual_cpp.check_visual_cpp()
