from contextlib import closing

import pytest

from core.commands.providers import SetProviderAddress
from core.jobs.worker import Worker
from core.library import Library
from tests.support.media import tone, write_video
from tests.support.providers import stand_in


@pytest.fixture(scope="module")
def worker():
    """Shared, so that each model loads once."""
    with closing(Worker()) as shared:
        yield shared


@pytest.fixture
def library(tmp_path, worker):
    with Library(tmp_path / "library", worker=worker) as opened:
        yield opened


@pytest.fixture
def video(tmp_path):
    path = tmp_path / "video.mp4"
    write_video(path, tone(15))
    return path


@pytest.fixture
def server(library):
    """A language model on the user's own server, which translates into capitals."""
    with stand_in("server") as server:
        library.bus.call(SetProviderAddress(provider="server", address=f"{server.url}/v1"))
        yield server
