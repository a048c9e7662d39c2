import threading

import pytest

from core.commands.providers import GiveConsent, RevokeConsent, SetProviderAddress, SetProviderKey
from core.commands.settings import ChangeSettings
from tests.support.assistant import ERAS, Assistant, wait_until
from tests.support.providers import KEY, Answer, MemoryKeyring, stand_in, using_keyring
from tests.support.studio import Studio


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    with Studio.open(tmp_path_factory.mktemp("studio")) as studio:
        yield studio


@pytest.fixture(scope="module", params=ERAS)
def era(request):
    return request.param


@pytest.fixture(scope="module")
def assistant(studio, era):
    with Assistant(studio.folder, era) as assistant:
        yield assistant


@pytest.fixture
def project(studio):
    """Four translated lines that have no voice yet."""
    return studio.project()


@pytest.fixture
def provider(studio):
    """A loopback stand-in for OpenAI, with its key and consent. `provider.hold()` keeps its answers back."""
    with using_keyring(MemoryKeyring()), stand_in("openai") as server:
        studio.person(SetProviderAddress(provider="openai", address=f"{server.url}/v1"))
        studio.person(SetProviderKey(provider="openai", key=KEY))
        studio.person(GiveConsent(provider="openai"))
        server.release = threading.Event()
        server.hold = lambda: setattr(server, "rule", lambda request: Answer(wait=server.release))
        yield server
        server.release.set()
        studio.person(RevokeConsent(provider="openai"))
        wait_until(lambda: not studio.library.jobs.active())


@pytest.fixture
def allowance(studio):
    """Of two lines."""
    studio.person(ChangeSettings(dub_allowance=2))
    yield
    studio.person(ChangeSettings(dub_allowance=None))
