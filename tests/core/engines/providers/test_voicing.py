import pytest

from tests.support.media import RATE, tone, write_sound
from tests.support.providers import Answer, until_failure, utterances, wav_seconds

TEXT = "Guten Morgen, Leute."


def speak(work, voice, **options):
    return until_failure(work.speak(utterances(voice, TEXT, **options)))


@pytest.mark.parametrize("voice", ["openai:alloy", "openai:tts-1/alloy", "elevenlabs:first", "server:a/b/af_bella"])
def test_a_recording_holds_the_speech_without_its_silence(work, connect, voice):
    connect(voice)
    [spoken], _ = speak(work, voice, speed=2.0)
    assert wav_seconds(spoken.wav) == pytest.approx(len(TEXT) / 20, abs=0.2)


def test_a_voice_id_names_its_model_before_the_last_slash(work, connect):
    server = connect("server")
    speak(work, "server:makers/Kokoro-82M/af_bella")
    assert (server.requests[0].body["model"], server.requests[0].body["voice"]) == ("makers/Kokoro-82M", "af_bella")


def test_a_server_may_answer_in_another_format(work, connect, tmp_path):
    write_sound(tmp_path / "reply.mp3", tone(1), rate=RATE)
    connect("server").script.append(Answer(body=(tmp_path / "reply.mp3").read_bytes()))
    [spoken], _ = speak(work, "server:any")
    assert wav_seconds(spoken.wav) == pytest.approx(1, abs=0.2)


def test_one_job_can_use_the_voices_of_two_providers(work, connect):
    first, second = connect("server"), connect("elevenlabs")
    lines = [*utterances("server:a", "Eins."), *utterances("elevenlabs:b", "Zwei.", take=3)]
    assert {spoken.key for spoken in work.speak(lines)} == {line.key for line in lines}
    assert (first.paid_texts(), second.paid_texts()) == (["Eins."], ["Zwei."])
    assert second.requests[0].body["seed"] == 3


def test_a_conversational_voice_that_answers_the_line_is_asked_once_more(work, connect):
    server = connect("openai")
    server.script.append(Answer(content="Guten Morgen, Leute. Wie kann ich euch heute helfen?"))
    assert len(speak(work, "openai:alloy")[0]) == 1
    assert len(server.requests) == 2
    server.rule = lambda request: Answer(content="Hallo!")
    assert "said other words" in speak(work, "openai:alloy")[1].message


def test_a_mistyped_openai_voice_costs_nothing(work, connect):
    server = connect("openai")
    assert "refused the request" in speak(work, "openai:aloy")[1].message
    assert not server.paid_texts()
