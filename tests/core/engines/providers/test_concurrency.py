"""Concurrency, stopping, and not paying twice."""

import threading

import pytest

from tests.support.assistant import wait_until
from tests.support.providers import Answer, translation_request, until_failure, utterances

TEXTS = [f"Zeile {number}." for number in range(8)]


def test_requests_overlap_up_to_the_providers_limit(work, connect):
    server, release = connect("elevenlabs"), threading.Event()
    pair = threading.Barrier(2, action=lambda: seen.append(len(server.requests)), timeout=20)
    seen = []
    server.rule = lambda request: (pair.wait(), Answer())[1]
    spoken = list(work.speak(utterances("elevenlabs:first", *TEXTS), release))
    assert len(spoken) == 8
    assert seen == [2, 4, 6, 8]


def test_a_failure_still_brings_what_was_in_flight(work, connect):
    server, release = connect("elevenlabs"), threading.Event()

    def rule(request):
        if request.texts == TEXTS[:1]:
            return Answer(wait=release)
        wait_until(lambda: len(server.requests) == 2)
        threading.Timer(0.5, release.set).start()
        return Answer(500)

    server.rule = rule
    lines = utterances("elevenlabs:first", *TEXTS)
    spoken, error = until_failure(work.speak(lines))
    assert [one.key for one in spoken] == [lines[0].key]
    assert error.code == "providerFailed"
    assert len(server.requests) == 2


def stopped_in_flight(server, start):
    """Stops the work while the server holds its answer, which is still to come when the work starts again."""
    stop, release = threading.Event(), threading.Event()
    server.rule = lambda request: stop.set() or Answer(wait=release)
    assert list(start(stop)) == []
    server.rule = lambda request: Answer()
    threading.Timer(0.2, release.set).start()


def test_a_voice_that_arrives_after_a_stop_is_not_bought_again(work, results, connect):
    server, lines = connect("elevenlabs"), utterances("elevenlabs:a", "Hallo.")
    stopped_in_flight(server, lambda stop: work.speak(lines, stop))
    assert len(list(work.speak(lines))) == 1
    assert server.paid_texts() == ["Hallo."]
    assert not results.unowned_bytes()


@pytest.mark.parametrize("again", [False, True])
def test_translations_that_arrive_after_a_stop_are_not_bought_again(work, connect, again):
    server = connect("openai")
    stopped_in_flight(server, lambda stop: work.translate(translation_request("openai", "A.", "B.", again=again), stop))
    done, _ = until_failure(work.translate(translation_request("openai", "A.", "B.", "c.", again=again)))
    assert [one.text for one in done] == ["A.", "B.", "C."]
    assert server.paid_texts() == ["A.", "B.", "c."]


def test_a_stop_ends_the_wait_for_a_retry(work, connect):
    server, stop = connect("deepl"), threading.Event()
    server.rule = lambda request: stop.set() or Answer(429, headers={"Retry-After": 100})
    assert list(work.translate(translation_request("deepl", "Hello."), stop)) == []
    wait_until(lambda: all(thread.name != "provider request" for thread in threading.enumerate()), 30)
    assert len(server.requests) == 1
