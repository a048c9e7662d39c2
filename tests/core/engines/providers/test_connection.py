"""Every adapter, against every way in which a provider fails."""

import email.utils
import logging
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace

import pytest

from core.engines.providers import connection
from core.engines.providers.address import parse_address
from core.engines.providers.registry import PROVIDERS
from core.engines.transcribe.interface import TranscribeRequest
from core.errors import DubroomError
from tests.support.providers import KEY, Answer, error_body, stand_in, translation_request, until_failure, utterances

ENGINES = [
    *(("translator", name) for name in ("openai", "gemini", "anthropic", "deepl", "server:llama3.2")),
    *(("voice", name) for name in ("openai:alloy", "openai:tts-1/alloy", "elevenlabs:first", "server:af_bella")),
    *(("recogniser", name) for name in ("openai:whisper-1", "openai:gpt-transcribe", "server:whisper")),
]


@pytest.fixture(params=ENGINES, ids=" ".join)
def engine(request):
    return request.param


@pytest.fixture
def server(connect, engine):
    return connect(engine[1])


@pytest.fixture
def run(work, results, engine, server, short_speech, caplog):
    """Does one request's work, and checks that neither its error nor the log gives anything away."""

    def attempt():
        kind, name = engine
        caplog.set_level(logging.DEBUG)
        results.clear_unowned()
        if kind == "translator":
            arrived, error = until_failure(work.translate(translation_request(name, "Good morning.")))
        elif kind == "voice":
            arrived, error = until_failure(work.speak(utterances(name, "Good morning.")))
        else:
            arrived, error = until_failure(work.transcribe(TranscribeRequest(short_speech, name)))
        told = caplog.text + (f"{error.details} {traceback.format_exception(error)}" if error else "")
        assert not any(secret in told for secret in (KEY, "127.0.0.1", "Good morning"))
        assert len(arrived) == (0 if error else 1)
        return error

    return attempt


def test_success_takes_one_request(run, server):
    assert run() is None
    assert len(server.requests) == 1


def test_a_wrong_key_is_named_and_not_tried_again(run, server):
    server.key = "another"
    error = run()
    assert (error.code, error.details["provider"]) == ("apiKeyInvalid", server.provider)
    assert "refused the key" in error.message
    assert len(server.requests) == 1


def test_a_request_that_was_turned_away_is_repeated(run, server):
    server.script += [Answer(429), Answer(503), Answer(529)]
    assert run() is None
    assert [request.served for request in server.requests] == [False, False, False, True]


def test_a_long_rate_limit_ends_the_work_at_once(run, server):
    server.script.append(Answer(429, headers={"Retry-After": 3600}))
    error = run()
    assert error.code == "providerRateLimited" and "continue later" in error.message
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [500, 504])
def test_a_failure_that_may_have_been_charged_is_not_repeated(run, server, status):
    server.script.append(Answer(status))
    error = run()
    assert error.code == "providerFailed" and f"HTTP {status}" in error.message
    assert len(server.requests) == 1


def test_a_time_out_is_not_repeated(run, server, monkeypatch):
    monkeypatch.setattr(connection, "CLOUD_TIMEOUT_S", 0.2)
    monkeypatch.setattr(connection, "SERVER_TIMEOUT_S", 0.2)
    server.script.append(Answer(wait=(release := threading.Event())))
    error = run()
    release.set()
    assert error.code == "providerUnreachable" and "may have charged" in error.message
    assert len(server.requests) <= 1


def test_half_a_reply_is_not_used(run, server):
    server.script.append(Answer(cut=True))
    assert "didn't finish its answer" in run().message
    assert len(server.requests) == 1


@pytest.mark.parametrize("body", [b"<html>Sign in to this network</html>", b'{"unexpected": true}'])
def test_a_malformed_reply_is_refused(run, server, body):
    server.script.append(Answer(body=body))
    error = run()
    assert error.code == "providerFailed" and "can't be read" in error.message


def test_a_redirect_takes_the_key_nowhere(run, server):
    with stand_in("server") as elsewhere:
        server.script.append(Answer(307, headers={"Location": f"{elsewhere.url}/v1/models"}))
        assert "not followed" in run().message
        assert not elsewhere.requests


def translate(work, name):
    return until_failure(work.translate(translation_request(name, "Hello.")))[1]


@pytest.mark.parametrize(
    "answer",
    [
        lambda: Answer(429, headers={"Retry-After": "0.3"}),
        lambda: Answer(429, headers={"Retry-After": email.utils.formatdate(time.time() + 2, usegmt=True)}),
        lambda: Answer(429, [{"error": {"details": [{"retryDelay": "0.3s"}]}}]),
    ],
)
def test_the_pause_that_a_provider_asks_for_is_kept(work, connect, answer):
    server = connect("gemini")
    server.rule = lambda request: answer() if len(server.requests) == 1 else Answer()
    assert translate(work, "gemini") is None
    assert server.requests[1].time - server.requests[0].time >= 0.3


def test_an_endless_rate_limit_is_given_up(work, connect):
    server = connect("deepl")
    server.rule = lambda request: Answer(429)
    assert translate(work, "deepl").code == "providerRateLimited"
    assert len(server.requests) == connection.ATTEMPTS


@pytest.mark.parametrize(
    ("name", "status", "code", "message"),
    [
        ("openai", 429, "insufficient_quota", ""),
        ("anthropic", 400, "", "Your credit balance is too low."),
        ("deepl", 456, "", ""),
        ("elevenlabs:first", 401, "quota_exceeded", ""),
    ],
)
def test_an_empty_account_is_not_taken_for_a_rate_limit_or_a_bad_key(work, connect, name, status, code, message):
    server = connect(name)
    server.script.append(Answer(status, error_body(server.provider, status, message, code)))
    if ":" in name:
        _, error = until_failure(work.speak(utterances(name, "Hallo.")))
    else:
        error = translate(work, name)
    assert error.code == "providerFailed" and "out of credit" in error.message
    assert len(server.requests) == 1


def test_a_server_that_is_down_is_named_without_its_address(providers, work):
    with stand_in("server") as server:
        providers.set_address("server", server.url)
    error = translate(work, "server:any")
    assert error.code == "providerUnreachable"
    assert error.message.startswith("Server can't be reached")
    assert str(server.server_port) not in "".join(traceback.format_exception_only(error))


def test_consent_is_checked_again_before_a_retry(providers, work, connect):
    server = connect("openai")
    server.rule = lambda request: providers.revoke_consent("openai") or Answer(429)
    assert translate(work, "openai").code == "externalAiConsentRequired"
    assert len(server.requests) == 1


def test_moving_a_provider_to_another_host_stops_work_at_the_old_one(providers, work, connect):
    server = connect("openai")
    server.rule = lambda request: providers.set_address("openai", "") or Answer(429)
    assert translate(work, "openai").code == "externalAiConsentRequired"
    assert len(server.requests) == 1


def test_a_loopback_server_is_reached_without_the_proxy(work, connect, monkeypatch):
    connect("server")
    with stand_in("server") as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        assert translate(work, "server:any") is None
        assert not proxy.requests


def test_an_unencrypted_server_is_reached_without_the_proxy_which_would_read_its_key(monkeypatch):
    with stand_in("server") as server, stand_in("server") as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        elsewhere = replace(parse_address(PROVIDERS["server"], server.url), is_loopback=False)
        link = connection.Connection(PROVIDERS["server"], elsewhere, "secret", lambda: None, threading.Event())
        with link.client, suppress(DubroomError):
            link.get("models")
        assert (len(server.requests), len(proxy.requests)) == (1, 0)
