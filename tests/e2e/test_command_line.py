"""The real program, with real models."""

import json
import os
import shutil
import signal
import subprocess
import sys

import jiwer
import pytest

import resources
from core import __version__
from core.home import library_folder
from core.media.probe import probe
from tests.support.media import silence, tone, write_video
from tests.support.models import real_models

SAMPLE = resources.SAMPLE_VIDEO
SUBTITLES = "1\n00:00:00,500 --> 00:00:02,000\n{}\n\n2\n00:00:03,000 --> 00:00:04,500\n{}\n"
WORDS = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.ReduceToListOfListOfWords()])


def command(*arguments):
    return [sys.executable, "-m", "app", *map(str, arguments)]


def dubroom(*arguments, **environment):
    return subprocess.run(command(*arguments), capture_output=True, text=True, env=os.environ | environment)


def report(*arguments):
    done = dubroom(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def video(tmp_path):
    write_video(tmp_path / "video.mp4", tone(6))
    return tmp_path / "video.mp4"


@pytest.fixture
def german(tmp_path):
    (tmp_path / "de.srt").write_text(SUBTITLES.format("Guten Morgen.", "Bis später."), encoding="utf-8")
    return ["--to", "DE", "--translation", tmp_path / "de.srt", "--voice", "espeak:de"]


def test_the_sample_is_dubbed_into_english_that_can_be_understood(tmp_path):
    output = tmp_path / "dub.mp4"
    done = dubroom("dub", SAMPLE, "--to", "en", "-o", output, "--audio", "replace", "--json")
    assert done.returncode == 0, done.stderr
    dub, stages = json.loads(done.stdout), [line for line in done.stderr.splitlines() if line.endswith("...")]
    assert "Downloading argos-es-en..." in stages and stages.count("Transcribing...") == 1
    assert (dub["outputPath"], dub["sourceLanguage"]) == (str(output), "es")
    assert "argos-es-en could not be downloaded, so flan-t5-base is used" in dub["warnings"][0]["message"]
    said = " ".join(line["targetText"] for line in dub["segments"])
    assert "children" in said
    assert all(line["appliedAcceleration"] <= 1.25 and not line["overrunMs"] for line in dub["segments"])
    assert probe(output).duration_ms == pytest.approx(probe(SAMPLE).duration_ms, abs=40)

    again = report("transcribe", output, "-o", tmp_path / "again.srt")
    assert again["sourceLanguage"] == "en"
    assert jiwer.wer(said, " ".join(line["sourceText"] for line in again["segments"]), WORDS, WORDS) < 0.1
    assert again["segments"][0]["startMs"] == pytest.approx(dub["segments"][0]["startMs"], abs=300)
    assert "children" in (tmp_path / "again.srt").read_text(encoding="utf-8")
    assert not list(library_folder().glob("runs/*"))


def test_a_transcript_is_translated_from_the_language_of_its_text_without_qt(video, tmp_path):
    real_models("t5-small")
    (tmp_path / "lines.srt").write_text(
        SUBTITLES.format("The house is small.", "The water is cold."), encoding="utf-16"
    )
    options = ["--transcript", tmp_path / "lines.srt", "--translator", "t5-small", "--voice", "espeak:de", "--json"]
    done = dubroom("dub", video, "--to", "de", *options, "--save-project", tmp_path / "p.dubroom", PYTHONVERBOSE="1")
    dub = json.loads(done.stdout)
    assert (dub["sourceLanguage"], dub["outputPath"]) == ("en", str(tmp_path / "video.de.mp4"))
    assert [line["targetText"] for line in dub["segments"]] == ["Das Haus ist klein.", "Das Wasser ist kalt."]
    assert (tmp_path / "p.dubroom").stat().st_size > 10_000
    assert "core.library" in done.stderr
    assert "import 'PySide6" not in done.stderr


def test_subtitles_are_translated_into_a_bilingual_file(video, tmp_path):
    real_models("t5-small")
    (tmp_path / "lines.srt").write_text(SUBTITLES.format("The house is small.", "The water is cold."))
    options = ["--transcript", tmp_path / "lines.srt", "--translator", "t5-small", "--subtitles", "both"]
    report("dub", video, "--to", "de", *options, "-o", tmp_path / "both.vtt")
    assert "Das Haus ist klein.\nThe house is small." in (tmp_path / "both.vtt").read_text(encoding="utf-8")


def test_an_existing_file_is_replaced_only_when_asked(video, german):
    output = video.with_name("video.de.mp4")
    output.write_text("mine")
    assert "already exists" in dubroom("dub", video, *german).stderr
    assert output.read_text() == "mine"
    assert report("dub", video, *german, "--overwrite")["outputPath"] == str(output)
    assert probe(output).picture.codec == probe(video).picture.codec


@pytest.mark.slow
def test_a_bad_video_does_not_stop_the_others(tmp_path):
    real_models("whisper-tiny")
    (tmp_path / "bad.mp4").write_text("not a video")
    options = ["--to", "es", "--model", "whisper-tiny", "--voice", "espeak:es", "-o", tmp_path, "--json"]
    done = dubroom("dub", tmp_path / "bad.mp4", SAMPLE, *options)
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, bad["error"]["code"]) == (1, "videoUnreadable")
    assert good["outputPath"] == str(tmp_path / "sample.es.mp4")


@pytest.mark.skipif(os.name == "nt", reason="Ctrl+C can't be sent to one process")
def test_an_interrupted_run_goes_on_without_redoing_finished_work(tmp_path):
    real_models("whisper-tiny", "flan-t5-base")
    arguments = ["dub", SAMPLE, "--to", "en", "--model", "whisper-tiny", "--translator", "flan-t5-base"]
    arguments += ["--voice", "espeak:en", "-o", tmp_path / "dub.mkv"]
    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True) as first:
        assert any(line.startswith("Translating") for line in first.stderr)
        first.send_signal(signal.SIGINT)
        assert "Run the same command again" in first.stderr.read()
    assert (first.returncode, os.listdir(tmp_path)) == (1, [])
    second = report(*arguments[:-1], f"{tmp_path}/new folder/")
    assert second["outputPath"] == str(tmp_path / "new folder" / "sample.en.mp4")
    assert "transcribing" not in second["stageSeconds"]
    assert all(line["targetText"] for line in second["segments"])


def test_one_videos_dub_never_replaces_another_of_the_videos(video):
    other = shutil.copy(video, video.with_name("video.de.mp4"))
    done = dubroom("dub", video, other, "--to", "de", "--translation", "track:0", "--overwrite")
    assert "would replace a source file" in done.stderr
    assert other.read_bytes() == video.read_bytes()


def cut_short(path):
    path.write_bytes(SAMPLE.read_bytes()[: SAMPLE.stat().st_size // 2])


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda path: None, [], "was not found"),
        (lambda path: path.touch(), [], "is empty"),
        (cut_short, [], "incomplete"),
        (lambda path: path.write_text("words"), [], "is not a video"),
        (lambda path: write_video(path, None, seconds=2), [], "has no sound"),
        (lambda path: write_video(path, silence(3)), ["--model", "whisper-tiny"], "No speech"),
        (lambda path: shutil.copy(SAMPLE, path), ["--to", "klingon"], "--to is not a language code"),
        (lambda path: shutil.copy(SAMPLE, path), ["-o", "{}", "--overwrite"], "would replace a source file"),
        (lambda path: shutil.copy(SAMPLE, path), ["-o", "{}/out.mp4"], "can't be written"),
        (lambda path: shutil.copy(SAMPLE, path), ["--model", "whisper-huge"], "model names nothing"),
        (lambda path: shutil.copy(SAMPLE, path), ["--from", "es", "--translator", "t5-small"], "can't translate"),
        (lambda path: shutil.copy(SAMPLE, path), ["--translator", "deepl"], "DeepL"),
    ],
)
def test_bad_input_gets_one_clear_line_and_leaves_nothing(tmp_path, make, options, message):
    video = tmp_path / "video.mp4"
    make(video)
    before = os.listdir(tmp_path)
    done = dubroom("dub", video, "--to", "en", *(option.format(video) for option in options))
    errors = [line for line in done.stderr.splitlines() if not line.endswith("...")]
    assert (done.returncode, len(errors), done.stdout) == (1, 1, ""), done.stderr
    assert message in errors[0]
    assert os.listdir(tmp_path) == before


def test_a_named_model_is_never_swapped(video, tmp_path):
    (tmp_path / "lines.srt").write_text(SUBTITLES.format("The house is small.", "The water is cold."))
    options = ["--transcript", tmp_path / "lines.srt", "--translator", "argos-en-de", "--voice", "espeak:de"]
    done = dubroom("dub", video, "--to", "de", *options, DUBROOM_MODELS=str(tmp_path / "models"))
    assert done.returncode == 1
    assert "argos-en-de" in done.stderr.splitlines()[-1]


def test_usage_errors_and_the_version():
    assert dubroom("dub", "video.mp4").returncode == 2
    assert dubroom("--version").stdout.split() == ["Dubroom", __version__]


def test_norwegian_voices_are_listed_under_either_code():
    assert "piper:no_NO" in dubroom("models", "list", "--language", "nb").stdout


def test_models_are_listed_with_what_is_installed():
    real_models("whisper-tiny")
    listed = [json.loads(line) for line in dubroom("models", "list", "--json").stdout.splitlines()]
    assert {"whisper-tiny": True}.items() <= {model["id"]: model["installed"] for model in listed}.items()
    assert "no model or voice with that id" in dubroom("models", "remove", "nothing").stderr
