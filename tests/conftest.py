import gc
import os
import signal
from contextlib import closing

import pytest
from hypothesis import settings

from core.commands.providers import SetProviderAddress
from core.jobs.worker import Worker
from core.library import Library
from tests.support.models import download_server, real_models
from tests.support.providers import stand_in

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # never a developer's real keyring
# A shell's background job ignores Ctrl+C, and so would the commands that the tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and tests live until the end, so the garbage collector is spared from walking them again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_things(tmp_path_factory):
    """No test touches the real library, or asks Mozilla or Argos for anything: this host has no index or package."""
    with download_server({}) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DUBROOM_ARGOS_ENDPOINT", server.url)
        patch.setenv("DUBROOM_FIREFOX_INDEX", f"{server.url}/models.json")
        patch.setenv("DUBROOM_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _with_the_separator():
    """Dubs separate by default, and must neither ask the hub for the model nor differ with who ran before them."""
    real_models()


@pytest.fixture(scope="module")
def worker():
    """One worker process serves a file's tests, so that it starts once and each model loads once."""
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
