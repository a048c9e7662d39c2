import subprocess
import sys
import threading

import keyring.backends.fail
import pytest

from core.engines.providers.address import parse_address
from core.engines.providers.connection import Connection
from core.engines.providers.registry import PROVIDERS, is_remote
from core.engines.providers.service import Providers
from core.errors import DubroomError
from core.settings import SettingsFile
from tests.support.providers import KEY, stand_in, using_keyring


def refusal(action, *arguments):
    with pytest.raises(DubroomError) as caught:
        action(*arguments)
    return caught.value


def test_only_providers_ids_are_remote():
    assert all(map(is_remote, ["deepl", "openai:whisper-1", "server2:llama3.2:3b"]))
    assert not any(map(is_remote, ["", "whisper-small", "piper:en_US-john-medium", "espeak:de", "openai-like"]))


def test_the_service_starts_without_the_http_client_or_the_keyring():
    code = "import sys, core.commands.providers; print({'httpx2', 'keyring', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_cloud_needs_consent_and_then_a_key(providers):
    error = refusal(providers.check, "deepl", "translator")
    assert (error.code, error.details) == ("externalAiConsentRequired", {"provider": "deepl"})
    assert "Settings → Providers" in error.message
    providers.give_consent("deepl")
    assert refusal(providers.check, "deepl", "translator").code == "apiKeyMissing"
    providers.set_key("deepl", f' "{KEY}"\n')
    providers.check("deepl", "translator")
    providers.revoke_consent("deepl")
    assert refusal(providers.check, "deepl", "translator").code == "externalAiConsentRequired"


@pytest.mark.parametrize(
    ("provider", "address", "needed"),
    [
        ("server", "localhost:11434", False),
        ("server", "http://[::1]:8080", False),
        ("server", "127.0.0.2:8080", False),
        ("server", "gpu.example:8000", True),
        ("server", "http://localhost.example", True),
        ("server", "http://127.0.0.1.example", True),
        ("openai", "http://localhost:4000", True),
    ],
)
def test_only_a_loopback_server_needs_no_consent(providers, provider, address, needed):
    providers.set_address(provider, address)
    assert providers.state(provider).needs_consent == needed
    if needed:
        assert refusal(providers.check, f"{provider}:any", "translator").code == "externalAiConsentRequired"
    else:
        providers.check(f"{provider}:any", "translator")


def test_consent_and_key_stay_with_the_origin_that_they_were_given_for(providers, connect):
    connect("openai")
    with stand_in("server") as other:
        providers.set_address("openai", other.url)
        assert refusal(providers.fetch_offers, "openai").code == "externalAiConsentRequired"
        providers.give_consent("openai")
        assert refusal(providers.fetch_offers, "openai").code == "apiKeyMissing"
        assert not other.requests


def test_a_servers_key_is_not_sent_to_its_next_address(providers, connect):
    first = connect("server")
    providers.set_key("server", KEY)
    providers.fetch_offers("server")
    second = connect("server")
    providers.fetch_offers("server")
    assert first.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "authorization" not in second.requests[0].headers


def test_environment_keys_serve_only_the_command_line_and_the_providers_own_host(providers, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    command_line = Providers(SettingsFile(tmp_path), use_environment=True, folder=tmp_path)
    assert command_line.state("openai").has_key and not providers.state("openai").has_key
    for provider in ("openai", "server"):
        providers.set_address(provider, "https://gateway.example/v1")
        assert not command_line.state(provider).has_key


def test_a_server_without_a_key_works_without_a_keyring(providers, connect):
    connect("server")
    with using_keyring(keyring.backends.fail.Keyring()):
        assert providers.fetch_offers("server")


def test_a_proxy_of_an_unknown_kind_is_named(monkeypatch):
    monkeypatch.setenv("https_proxy", "gopher://127.0.0.1:1")
    deepl = PROVIDERS["deepl"]
    error = refusal(Connection, deepl, parse_address(deepl, deepl.address), KEY, print, threading.Event())
    assert (error.code, "proxy setting can't be used" in error.message) == ("providerUnreachable", True)


def test_a_free_deepl_key_selects_the_free_host():
    deepl = PROVIDERS["deepl"]
    for key, host in (("abc:fx", "api-free.deepl.com"), ("abc", "api.deepl.com")):
        with Connection(deepl, parse_address(deepl, deepl.address), key, print, threading.Event()).client as client:
            assert client.base_url.host == host


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" LocalHost:11434/ ", "http://localhost:11434/v1"),
        ("http://localhost:1234/v1/chat/completions", "http://localhost:1234/v1"),
        ("https://gpu.example:443/openai/v1/", "https://gpu.example/openai/v1"),
    ],
)
def test_addresses_are_taken_as_people_paste_them(providers, typed, url):
    providers.set_address("server", typed)
    assert providers.state("server").address == url


@pytest.mark.parametrize(
    ("provider", "typed", "reason"),
    [
        ("server", "file:///models", "not a web address"),
        ("server", "localhost:port", "not a web address"),
        ("server", "my server", "not a web address"),
        ("server", "http://[::1", "not a web address"),
        ("server", "https://me:secret@gpu.example", "password"),
        ("server", "https://gpu.example/v1?key=secret", "password or a query"),
        ("openai", "http://gateway.example", "unencrypted"),
    ],
)
def test_bad_addresses_are_refused(providers, provider, typed, reason):
    assert reason in refusal(providers.set_address, provider, typed).message
    assert providers.state(provider).address == ""


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("deepl", "voice", "doesn't do this work"),
        ("deepl:pro", "translator", "no models"),
        ("elevenlabs", "voice", "elevenlabs:NAME"),
        ("elevenlabs:..", "voice", "elevenlabs:NAME"),
        ("server:any", "translator", "has no address"),
    ],
)
def test_bad_engine_ids_are_refused(providers, name, kind, reason):
    error = refusal(providers.check, name, kind)
    assert error.code == "invalidInput" and reason in error.message


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("openai", {"openai:talker": "translator", "openai:whisper-1": "recogniser"}),
        ("gemini", {"gemini:talker": "translator"}),
        ("anthropic", {"anthropic:talker": "translator"}),
        ("deepl", {"deepl": "translator"}),
        ("elevenlabs", {"elevenlabs:first": "voice", "elevenlabs:second": "voice"}),
        ("server", {"server:talker": "translator", "server:whisper-1": "recogniser", "server:af_bella": "voice"}),
    ],
)
def test_fetched_models_and_voices_are_offered_afterwards(providers, connect, provider, expected):
    server = connect(provider)
    assert {offer.id: offer.kind for offer in providers.fetch_offers(provider)} == expected
    for name, kind in expected.items():
        assert [offer.id for offer in providers.offers(kind)].count(name) == 1
        providers.check(name, kind)
    server.key = "another"
    assert refusal(providers.fetch_offers, provider).code == "apiKeyInvalid"


def test_the_consent_text_says_what_goes_to_whom(providers):
    text = providers.consent_text("elevenlabs")
    assert "https://api.elevenlabs.io" in text and "translated lines" in text and "speech in your video" not in text
    providers.set_address("server", "gpu.example:8000")
    assert "not encrypted" in providers.consent_text("server")


def test_billing_is_stated_where_it_is_known(providers):
    assert "up to 3 min" in providers.billing("openai:whisper-1", "recogniser", None, 121_000).message
    assert "about 1200 characters" in providers.billing("deepl", "translator", 1200, None).message
    assert "depends on the transcript" in providers.billing("elevenlabs:a", "voice", None, 5000).message
    assert providers.billing("server:any", "translator", 1200, None) is None
