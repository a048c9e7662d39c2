import threading

import pytest

from tests.support.media import RATE, tone, write_sound
from tests.support.providers import Answer, until_failure, utterances, wav_seconds

TEXT = "Guten Morgen, Leute."


def speak(providers, voice, **options):
    return until_failure(providers.speak(utterances(voice, TEXT, **options), threading.Event()))


@pytest.mark.parametrize("voice", ["openai:alloy", "openai:tts-1/alloy", "elevenlabs:first", "server:a/b/af_bella"])
def test_a_recording_holds_the_speech_without_its_silence(providers, connect, voice):
    connect(voice)
    [spoken], _ = speak(providers, voice, speed=2.0)
    assert wav_seconds(spoken.wav) == pytest.approx(len(TEXT) / 20, abs=0.2)


def test_a_voice_id_names_its_model_before_the_last_slash(providers, connect):
    server = connect("server")
    speak(providers, "server:makers/Kokoro-82M/af_bella")
    assert (server.requests[0].body["model"], server.requests[0].body["voice"]) == ("makers/Kokoro-82M", "af_bella")


def test_a_server_may_answer_in_another_format(providers, connect, tmp_path):
    write_sound(tmp_path / "reply.mp3", tone(1), rate=RATE)
    connect("server").script.append(Answer(body=(tmp_path / "reply.mp3").read_bytes()))
    [spoken], _ = speak(providers, "server:any")
    assert wav_seconds(spoken.wav) == pytest.approx(1, abs=0.2)


def test_one_job_can_use_the_voices_of_two_providers(providers, connect):
    first, second = connect("server"), connect("elevenlabs")
    lines = [*utterances("server:a", "Eins."), *utterances("elevenlabs:b", "Zwei.", take=3)]
    assert {spoken.key for spoken in providers.speak(lines, threading.Event())} == {line.key for line in lines}
    assert (first.paid_texts(), second.paid_texts()) == (["Eins."], ["Zwei."])
    assert second.requests[0].body["seed"] == 3


def test_a_conversational_voice_that_answers_the_line_is_asked_once_more(providers, connect):
    server = connect("openai")
    server.script.append(Answer(content="Guten Morgen, Leute. Wie kann ich euch heute helfen?"))
    assert len(speak(providers, "openai:alloy")[0]) == 1
    assert len(server.requests) == 2
    server.rule = lambda request: Answer(content="Hallo!")
    assert "said other words" in speak(providers, "openai:alloy")[1].message


def test_a_mistyped_openai_voice_costs_nothing(providers, connect):
    server = connect("openai")
    assert "refused the request" in speak(providers, "openai:aloy")[1].message
    assert not server.paid_texts()
