"""Real speech through the real whisper-tiny."""

import shutil
from functools import partial
from itertools import pairwise

import jiwer
import numpy as np
import pytest

import resources
from core.engines.models.folder import ModelFolder
from core.engines.models.manifest import write_manifest
from core.engines.transcribe import batches as batching
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.transcribe.speech import FRAME, scan
from core.engines.transcribe.windows import plan_windows
from core.errors import Code, DubroomError
from core.media.decode import SPEECH_RATE
from tests.support.media import read_sound, silence, tone, write_video, write_wav

SENTENCES = [
    "The weather was cold when we arrived at the station this morning.",
    "My brother bought 25 tickets for the evening concert in the park.",
    "Nobody in the village could remember such a long and difficult winter.",
    "Please close the window before you leave the office tonight.",
]
PLAIN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.ReduceToListOfListOfWords()])


def error_rate(sentences, lines):
    return jiwer.wer(" ".join(sentences), " ".join(line.text for line in lines), PLAIN, PLAIN)


def recording(path, sounds, lead_s=1.0, pause_s=0.8):
    """Also gives each sound's span in milliseconds."""
    parts, spans = [silence(lead_s, SPEECH_RATE)], []
    for sound in sounds:
        start = sum(map(len, parts))
        spans.append((start * 1000 // SPEECH_RATE, (start + len(sound)) * 1000 // SPEECH_RATE))
        parts += [sound, silence(pause_s, SPEECH_RATE)]
    return write_wav(path, np.concatenate(parts), SPEECH_RATE), spans


def hear(path, models, **options):
    return list(transcribe(TranscribeRequest(path, "whisper-tiny", **options), models))


def lines_of(batches):
    return [line for heard in batches for line in heard.lines]


def assert_timed(lines, spans):
    assert np.array([(line.start_ms, line.end_ms) for line in lines]) == pytest.approx(np.array(spans), abs=250)


def copy_of(models, root, *without):
    shutil.copytree(models.path("whisper-tiny"), root / "whisper-tiny", ignore=shutil.ignore_patterns(*without))
    return root / "whisper-tiny"


@pytest.fixture(scope="module")
def narration(say, tmp_path_factory):
    return recording(tmp_path_factory.mktemp("narration") / "late.wav", map(say, SENTENCES), lead_s=35)


def test_one_narrator_after_a_silent_intro_gets_timed_sentences(narration, models):
    path, spans = narration
    first, *rest = hear(path, models)
    assert (first.language, first.lines) == ("en", ())
    assert error_rate(SENTENCES, lines_of(rest)) < 0.1
    assert_timed(lines_of(rest), spans)
    assert {line.speaker for line in lines_of(rest)} == {0}
    assert rest[-1].progress == 1


def test_a_line_is_tight_on_its_speech_and_carries_the_pause_inside_it(say, models, tmp_path):
    parts = ["When we finally reached the top of the mountain,", "the sun was already going down behind the trees."]
    path, (begun, ended) = recording(tmp_path / "pause.wav", map(say, parts), pause_s=0.4)
    (line,) = lines_of(hear(path, models))
    (pause,) = line.pauses
    assert [line.start_ms, pause.start_ms, pause.end_ms, line.end_ms] == pytest.approx([*begun, *ended], abs=70)
    assert line.text[: round(pause.share * len(line.text))].rstrip(",").endswith("mountain")


def test_a_folder_in_ctranslate2_format_alone_gives_the_same(narration, models, tmp_path):
    path, spans = narration
    write_manifest(copy_of(models, tmp_path, "*.onnx", "*.weights"), "own")
    lines = lines_of(hear(path, ModelFolder(tmp_path)))
    assert error_rate(SENTENCES, lines) < 0.1
    assert_timed(lines, spans)


def test_speech_at_minus_50_db_is_heard_between_loud_passages(say, models, tmp_path):
    sounds = [say(text) / abs(say(text)).max() * peak for text, peak in zip(SENTENCES, [0.9, 0.003] * 2, strict=True)]
    path, spans = recording(tmp_path / "uneven.wav", sounds, pause_s=0.4)
    lines = lines_of(hear(path, models))
    assert error_rate(SENTENCES, lines) < 0.1
    assert_timed(lines, spans)


def test_speech_from_the_first_moment_is_found_as_readily_as_later(say):
    speech = say(SENTENCES[0])[3000:]
    speech = (speech + np.random.default_rng(0).normal(0, 0.08, len(speech))).astype(np.float32)
    at_once, later = (next(scan([np.pad(speech, (lead, 0))]))[1].likelihood for lead in (0, 30 * FRAME))
    assert at_once[:20] == pytest.approx(later[30:50], abs=0.1)


def test_a_passage_in_another_language_keeps_it(say, models, tmp_path):
    spanish = read_sound(resources.SAMPLE_VIDEO, SPEECH_RATE)[: 7 * SPEECH_RATE]
    path, spans = recording(tmp_path / "mixed.wav", [*map(say, SENTENCES[:2]), spanish, *map(say, SENTENCES[2:])])
    batches = hear(path, models)
    foreign = [line for line in lines_of(batches) if spans[2][0] - 250 < line.start_ms < spans[2][1]]
    assert batches[0].language == "en"
    assert {line.language for line in foreign} == {"es"}
    assert error_rate(SENTENCES, [line for line in lines_of(batches) if line.language == "en"]) < 0.1


def test_an_opening_in_another_language_does_not_decide_the_main_one(say, models, tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "plan_windows", partial(plan_windows, longest_ms=5000))
    spanish = read_sound(resources.SAMPLE_VIDEO, SPEECH_RATE)[4 * SPEECH_RATE : 12 * SPEECH_RATE]
    path, spans = recording(tmp_path / "guest.wav", [spanish, *map(say, SENTENCES)])
    batches = hear(path, models)
    assert batches[0].language == "en"
    assert "es" in {line.language for line in lines_of(batches) if line.start_ms < spans[0][1]}
    assert error_rate(SENTENCES, [line for line in lines_of(batches) if line.start_ms > spans[0][1]]) < 0.1


def test_a_given_language_keeps_its_region(narration, models):
    batches = hear(narration[0], models, language="en-GB")
    assert {batches[0].language} == {line.language for line in lines_of(batches)} == {"en-GB"}


def test_hints_steer_spelling(say, models, tmp_path):
    path, _ = recording(tmp_path / "name.wav", [say("Yesterday I spoke to Jeffrey about the new project.")])
    assert "Geoffrey" not in lines_of(hear(path, models))[0].text
    assert "Geoffrey" in lines_of(hear(path, models, hints=("Geoffrey", "Dubroom")))[0].text


@pytest.fixture(scope="module")
def dialogue(say, tmp_path_factory):
    sounds = [say(text, who) for text, who in zip(SENTENCES, ["man", "woman"] * 2, strict=True)] * 2
    return recording(tmp_path_factory.mktemp("dialogue") / "two.wav", sounds, pause_s=0.5)


def test_two_people_get_their_own_lines_and_pitches_also_when_resumed(dialogue, models):
    path, spans = dialogue
    _, opening, *rest = hear(path, models)
    assert [line.speaker for line in lines_of([opening, *rest])] == [0, 1] * 4
    man_hz, woman_hz = rest[-1].speaker_pitches_hz
    assert 80 < man_hz < 150 < woman_hz < 280

    resumed = lines_of([opening, *hear(path, models, resume_ms=opening.done_ms)])
    assert [line.speaker for line in resumed] == [0, 1] * 4
    assert error_rate(SENTENCES * 2, resumed) < 0.1
    assert_timed(resumed, spans)
    assert all(line.end_ms <= following.start_ms for line, following in pairwise(resumed))
    assert lines_of(hear(path, models, language="en", resume_ms=rest[-1].done_ms)) == []


def test_a_sentence_is_split_where_another_person_takes_it_up(say, models, tmp_path):
    begun, ended = (
        "When we finally reached the top of the mountain,",
        "the sun was already going down behind the trees.",
    )
    sounds = [say(SENTENCES[0], "man"), say(begun, "man"), say(ended), say(SENTENCES[1])]
    path, spans = recording(tmp_path / "shared.wav", sounds, pause_s=0.15)
    lines = lines_of(hear(path, models))
    assert next(line.start_ms for line in lines if line.speaker == 1) == pytest.approx(spans[2][0], abs=250)


@pytest.mark.parametrize(
    ("name", "options", "code", "remedy"),
    [
        ("mute.mp4", {}, Code.NO_AUDIO, "subtitle file"),
        ("chords.wav", {}, Code.NO_SPEECH, "another audio track"),
        ("silent.wav", {}, Code.NO_SPEECH, "another audio track"),
        ("silent.wav", {"language": "zu"}, Code.UNSUPPORTED_LANGUAGE, "Zulu can't be recognised"),
    ],
)
def test_what_cannot_be_transcribed_is_refused(models, tmp_path, name, options, code, remedy):
    write_video(tmp_path / "mute.mp4")
    write_wav(tmp_path / "silent.wav", silence(2))
    write_wav(tmp_path / "chords.wav", np.concatenate([tone(0.5, hz) + tone(0.5, hz * 1.5) for hz in [220, 262] * 5]))
    with pytest.raises(DubroomError, match=remedy) as refusal:
        hear(tmp_path / name, models, **options)
    assert refusal.value.code is code


def test_a_model_that_does_not_load_is_called_damaged(narration, models, tmp_path):
    write_manifest(copy_of(models, tmp_path, "decoder.weights"), "own")
    with pytest.raises(DubroomError, match="dubroom models install whisper-tiny") as refusal:
        hear(narration[0], ModelFolder(tmp_path))
    assert refusal.value.code is Code.MODEL_DAMAGED
