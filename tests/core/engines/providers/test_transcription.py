from dataclasses import replace

import pytest

from core.engines.transcribe.interface import TranscribeRequest
from tests.support.assistant import wait_until
from tests.support.media import silence, write_wav
from tests.support.providers import Answer, until_failure, wav_seconds, write_speech

SENTENCES = [
    "Good morning to all of you.",
    "Today we will walk along the river and count the boats in the harbour.",
    "Nobody should hurry.",
]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    return path, write_speech(path, SENTENCES, pause_s=4)


def hear(work, request):
    batches, error = until_failure(work.transcribe(request))
    return batches, [line for batch in batches for line in batch.lines], error


@pytest.mark.parametrize("model", ["openai:gpt-transcribe", "server:whisper"])
def test_text_without_times_is_laid_over_the_speech_and_silence_is_not_sent(work, connect, talk, model):
    path, spans = talk
    server = connect(model)
    server.script.append(Answer(body={"text": " ".join(SENTENCES), "language": "english"}))
    [batch], lines, _ = hear(work, TranscribeRequest(path, model))
    assert (batch.language, batch.progress) == ("en", 1)
    assert [line.text for line in lines] == SENTENCES
    assert [(line.start_ms, line.end_ms) for line in lines] == [pytest.approx(span, abs=300) for span in spans]
    assert wav_seconds(server.requests[0].body["file"]) < spans[-1][1] / 1000 - 9


def test_a_line_carries_the_pause_inside_it(work, connect, tmp_path):
    parts = ["When the boats come in,", "we will count them all."]
    begun, ended = write_speech(tmp_path / "pause.wav", parts, pause_s=0.6)
    connect("server").script.append(Answer(body={"text": " ".join(parts), "language": "en"}))
    [line] = hear(work, TranscribeRequest(tmp_path / "pause.wav", "server:any"))[1]
    [pause] = line.pauses
    assert pause[:2] == pytest.approx((begun[1], ended[0]), abs=300)
    assert line.text[: round(pause.share * len(line.text))] == parts[0]


def test_chinese_is_cut_at_its_sentences(work, connect, talk):
    texts = ["大家早上好。", "今天我们沿着河边走，数一数港口里的船。", "不用着急。"]
    connect("server").script.append(Answer(body={"text": "".join(texts), "language": "zh"}))
    assert [line.text for line in hear(work, TranscribeRequest(talk[0], "server:any"))[1]] == texts


def test_wild_times_give_ordered_lines_and_a_weak_passage_is_doubtful(work, connect, talk):
    segments = [
        {"start": -1, "end": 1.9, "text": " One sentence.", "avg_logprob": -1.5},
        {"start": 1, "end": 500, "text": " Another sentence."},
        {"start": 900, "end": 3, "text": " More."},
    ]
    connect("server").script.append(Answer(body={"text": "", "language": "en", "segments": segments}))
    _, lines, _ = hear(work, TranscribeRequest(talk[0], "server:any"))
    times = [time for line in lines for time in (line.start_ms, line.end_ms)]
    assert " ".join(line.text for line in lines) == "One sentence. Another sentence. More."
    assert times == sorted(times) and lines[0].doubtful and not lines[-1].doubtful


def test_language_and_terms_go_in_the_fields_that_each_model_reads(work, connect, short_speech):
    server = connect("openai")
    for model in ("openai:gpt-transcribe", "openai:whisper-1"):
        hear(work, TranscribeRequest(short_speech, model, language="pt-BR", hints=("Helm", "Ana")))
    new, old = (request.body for request in server.requests)
    assert (new["languages[]"], new["keywords[]"]) == (["pt"], ["Helm", "Ana"])
    assert (old["language"], old["prompt"]) == ("pt", "Helm, Ana")


def test_a_server_that_names_no_language_needs_it_chosen(work, connect, short_speech):
    connect("server").rule = lambda request: Answer(400 if request.body["response_format"] != "json" else None)
    request = TranscribeRequest(short_speech, "server:plain")
    assert "Choose the source language" in hear(work, request)[2].message
    assert len(hear(work, replace(request, language="en"))[1]) == 1


def test_a_silent_file_is_not_sent(work, connect, tmp_path):
    server = connect("openai")
    write_wav(tmp_path / "silent.wav", silence(2))
    assert hear(work, TranscribeRequest(tmp_path / "silent.wav", "openai"))[2].code == "noSpeech"
    assert not server.requests


def test_a_resumed_run_pays_only_for_the_part_that_failed(work, results, connect, tmp_path):
    server, request = connect("openai"), TranscribeRequest(tmp_path / "long.wav", "openai:gpt-transcribe")
    write_speech(request.source, [f"{SENTENCES[1][:-1]} and {'again ' * (7 + count)}." for count in (0, 2, 4)])
    _, whole, _ = hear(work, request)
    sizes = sorted(len(each.body["file"]) for each in server.requests)
    assert len(sizes) == 3
    server.requests.clear()
    results.clear_unowned()

    def second_fails(each):
        wait_until(lambda: len(server.requests) == 3)
        return Answer(500 if len(each.body["file"]) == sizes[1] else None)

    server.rule = second_fails
    request = replace(request, language="en")
    [batch], first, error = hear(work, request)
    assert error.code == "providerFailed"
    server.rule = lambda each: Answer()
    _, rest, _ = hear(work, replace(request, resume_ms=batch.done_ms))
    assert first + rest == whole
    assert sorted(len(each.body["file"]) for each in server.requests if each.served) == sizes


@pytest.mark.parametrize(("model", "requests"), [("openai:whisper-1", 1), ("server:any", 2)])
def test_a_cloud_is_not_paid_again_for_another_number_of_speakers(work, connect, talk, model, requests):
    server, request = connect(model), TranscribeRequest(talk[0], model)
    assert hear(work, request)[1] and hear(work, replace(request, speaker_count=2))[1]
    assert len(server.requests) == requests


def test_an_opening_in_another_language_does_not_decide_the_main_one(work, connect, tmp_path):
    server, request = connect("openai"), TranscribeRequest(tmp_path / "long.wav", "openai:gpt-transcribe")
    write_speech(request.source, [f"{SENTENCES[1][:-1]} and {'again ' * (7 + count)}." for count in (0, 2, 4)])

    def spanish_first(each):
        wait_until(lambda: len(server.requests) == 3)
        opening = len(each.body["file"]) == min(len(other.body["file"]) for other in server.requests)
        return Answer(body={"text": "Hola. " * 30 if opening else "Hello.", "language": "es" if opening else "en"})

    server.rule = spanish_first
    batches, lines, _ = hear(work, request)
    assert {batch.language for batch in batches} == {"en"}
    assert (lines[0].language, lines[-1].language) == ("es", "en")
