import shutil

import pytest

from core.commands.access import GrantPath
from core.commands.settings import ChangeSettings
from tests.support.assistant import Assistant, served_library
from tests.support.clips import numbered_clip


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("video tools").resolve()


@pytest.fixture(scope="module")
def library(root):
    (root / "granted").mkdir()
    with served_library(root / "library") as opened:
        opened.bus.call(ChangeSettings(exports_folder=str(root / "exports")))
        opened.bus.call(GrantPath(path=str(root / "granted")))
        yield opened


@pytest.fixture(scope="module")
def assistant(library):
    with Assistant(library.folder) as connected:
        yield connected


@pytest.fixture(scope="module")
def outside(root):
    """Four seconds of 128×96 at 25 fps, with sound, in no granted folder."""
    return numbered_clip(root / "outside.mp4")


@pytest.fixture
def folder(library, root, tmp_path):
    (path := root / "granted" / tmp_path.name).mkdir()
    return path


@pytest.fixture
def video(outside, folder):
    return str(shutil.copy(outside, folder / "clip.mp4"))
