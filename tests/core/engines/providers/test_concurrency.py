"""Concurrency, stopping, and not paying twice."""

import threading

from tests.support.assistant import wait_until
from tests.support.providers import Answer, translation_request, until_failure, utterances

TEXTS = [f"Zeile {number}." for number in range(8)]


def test_requests_overlap_up_to_the_providers_limit(providers, connect):
    server, release = connect("elevenlabs"), threading.Event()
    pair = threading.Barrier(2, action=lambda: seen.append(len(server.requests)), timeout=20)
    seen = []
    server.rule = lambda request: (pair.wait(), Answer())[1]
    spoken = list(providers.speak(utterances("elevenlabs:first", *TEXTS), release))
    assert len(spoken) == 8
    assert seen == [2, 4, 6, 8]


def test_a_failure_still_brings_what_was_in_flight(providers, connect):
    server, release = connect("elevenlabs"), threading.Event()

    def rule(request):
        if request.texts == TEXTS[:1]:
            return Answer(wait=release)
        wait_until(lambda: len(server.requests) == 2)
        threading.Timer(0.5, release.set).start()
        return Answer(500)

    server.rule = rule
    lines = utterances("elevenlabs:first", *TEXTS)
    spoken, error = until_failure(providers.speak(lines, threading.Event()))
    assert [one.key for one in spoken] == [lines[0].key]
    assert error.code == "providerFailed"
    assert len(server.requests) == 2


def stopped_in_flight(server, start, unclaimed, count):
    """Stops the work while the server holds its answer, which then arrives with nobody waiting."""
    stop, release = threading.Event(), threading.Event()
    server.rule = lambda request: stop.set() or Answer(wait=release)
    assert list(start(stop)) == []
    server.rule = lambda request: Answer()
    release.set()
    wait_until(lambda: len(list(unclaimed.glob("[!.]*"))) == count)


def test_a_voice_that_arrives_after_a_stop_is_not_bought_again(providers, connect, tmp_path):
    server, lines, unclaimed = (
        connect("elevenlabs"),
        utterances("elevenlabs:a", "Hallo."),
        tmp_path / "providers/unclaimed",
    )
    stopped_in_flight(server, lambda stop: providers.speak(lines, stop), unclaimed, 1)
    assert len(list(providers.speak(lines, threading.Event()))) == 1
    assert server.paid_texts() == ["Hallo."]
    assert not list(unclaimed.iterdir())


def test_translations_that_arrive_after_a_stop_are_not_bought_again(providers, connect, tmp_path):
    server, unclaimed = connect("openai"), tmp_path / "providers/unclaimed"
    stopped_in_flight(
        server, lambda stop: providers.translate(translation_request("openai", "A.", "B."), stop), unclaimed, 2
    )
    done, _ = until_failure(providers.translate(translation_request("openai", "A.", "B.", "c."), threading.Event()))
    assert [one.text for one in done] == ["A.", "B.", "C."]
    assert server.paid_texts() == ["A.", "B.", "c."]
    assert not list(unclaimed.iterdir())


def test_a_stop_ends_the_wait_for_a_retry(providers, connect):
    server, stop = connect("deepl"), threading.Event()
    server.rule = lambda request: stop.set() or Answer(429, headers={"Retry-After": 100})
    assert list(providers.translate(translation_request("deepl", "Hello."), stop)) == []
    wait_until(lambda: all(thread.name != "provider request" for thread in threading.enumerate()), 30)
    assert len(server.requests) == 1
