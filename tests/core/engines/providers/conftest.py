import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from core.engines.providers import connection
from core.engines.providers.service import Providers
from core.settings import SettingsFile
from core.store.database import Database
from core.store.results import Results
from tests.support.providers import KEY, MemoryKeyring, stand_in, using_keyring, write_speech


@pytest.fixture
def providers(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE_S", 0.001)
    with using_keyring(MemoryKeyring()):
        yield Providers(SettingsFile(tmp_path), use_environment=False, folder=tmp_path / "providers")


@pytest.fixture
def results(tmp_path):
    with closing(Database(tmp_path / "library.sqlite")) as database:
        yield Results(database)


@pytest.fixture
def work(providers, results):
    """The providers' three kinds of work, with one store for their answers."""

    def with_answers(method):
        return lambda request, stop=None: method(request, stop or threading.Event(), results.of_file(""))

    return SimpleNamespace(
        **{name: with_answers(getattr(providers, name)) for name in ("transcribe", "translate", "speak")}
    )


@pytest.fixture
def connect(providers):
    """Starts the stand-in for an engine's provider, and sets it up as a person does."""

    def start(engine_id):
        provider = engine_id.partition(":")[0]
        server = servers.enter_context(stand_in(provider))
        providers.set_address(provider, server.url)
        if server.key:
            providers.set_key(provider, KEY)
            providers.give_consent(provider)
        return server

    with ExitStack() as servers:
        yield start


@pytest.fixture(scope="session")
def short_speech(tmp_path_factory):
    path = tmp_path_factory.mktemp("speech") / "short.wav"
    write_speech(path, ["This is what was heard."])
    return path
