from contextlib import closing

import pytest

from core.commands.providers import SetProviderAddress
from core.jobs.worker import Worker
from core.library import Library
from tests.support.providers import stand_in


@pytest.fixture(scope="session")
def worker():
    with closing(Worker()) as shared:
        yield shared


@pytest.fixture
def library(tmp_path, worker):
    with Library(tmp_path / "library", worker=worker) as opened:
        yield opened


@pytest.fixture
def server(library):
    """A language model on the user's own server, which translates into capitals."""
    with stand_in("server") as server:
        library.bus.call(SetProviderAddress(provider="server", address=f"{server.url}/v1"))
        yield server
