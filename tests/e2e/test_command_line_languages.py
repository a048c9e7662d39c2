"""Several languages from one transcript, and downloads that fail, in the real program."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import av
import numpy as np
import pytest

from core.commands.projects.files import OpenProjectFile
from core.commands.projects.library import OpenProject
from core.commands.providers import SetProviderAddress
from core.library import Library
from tests.e2e.test_command_line import command, dubroom
from tests.support.argos import argos_package
from tests.support.dubs import apart_from_length
from tests.support.media import tone, write_video
from tests.support.models import download_server, real_models
from tests.support.providers import Answer, stand_in, write_speech
from tests.support.studio import write_subtitles

LINES = ["The house is small.", "The water is cold."]
TRANSLATED = {
    "de": ["Das Haus ist klein.", "Das Wasser ist kalt."],
    "fr": ["La maison est petite.", "L'eau est froide."],
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def video(tmp_path):
    (tmp_path / "videos").mkdir()
    return write_video(tmp_path / "videos" / "a.mp4", tone(6))


@pytest.fixture
def english(tmp_path):
    real_models("t5-small")
    lines = write_subtitles(tmp_path / "en.srt", LINES)
    return ["--transcript", lines, "--from", "en", "--translator", "t5-small", "--installed-only"]


@pytest.fixture
def server(home):
    """The person's own server, which needs neither a key nor consent."""
    with stand_in("server") as server:
        with Library(home) as library:
            library.bus.call(SetProviderAddress(provider="server", address=server.url))
        yield server


ON_SERVER = ["--model", "server:any", "--translator", "server:any", "--installed-only"]


def dub(*arguments, status=0, **environment):
    done = dubroom("dub", *arguments, "--json", **environment)
    assert done.returncode == status, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def column(reports, key):
    return [one.get(key) for one in reports]


def has_content(path):
    with suppress(FileNotFoundError):
        return path.stat().st_size > 0
    return False


def tracks(path):
    """Each audio track's language and sound."""
    with av.open(path) as file:
        languages = [stream.language for stream in file.streams.audio]
    for index, language in enumerate(languages):
        with av.open(path) as file:
            yield language, np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=index)])


def test_each_language_gets_its_file_and_a_rerun_does_only_what_is_missing(video, english, library, tmp_path):
    reports, _ = dub(video, "--to", " FR, de", "--to", "fr", *english)
    assert column(reports, "outputPath") == [str(video.with_name(f"a.{one}.mp4")) for one in ("fr", "de")]
    assert {one["targetLanguage"]: column(one["segments"], "targetText") for one in reports} == TRANSLATED
    assert [apart_from_length(line["problems"]) for one in reports for line in one["segments"]] == [[]] * 4

    video.with_name("a.fr.mp4").unlink()
    written = video.with_name("a.de.mp4").stat().st_mtime_ns
    arguments = [video, "--to", "fr,de", *english, "--save-project", tmp_path / "a.dubroom"]
    again, _ = dub(*arguments)
    assert (column(again, "skipped"), column(again, "segments")) == ([False, True], column(reports, "segments"))
    assert video.with_name("a.de.mp4").stat().st_mtime_ns == written
    assert column(dub(*arguments)[0], "skipped") == [True, True]

    project_id = library.bus.call(OpenProjectFile(path=str(tmp_path / "a.dubroom"))).data
    project = library.bus.call(OpenProject(project_id=project_id)).data
    assert {one: [row.target_text for row in project.in_language(one).segments] for one in project.dubs} == TRANSLATED


def test_one_file_holds_each_language_as_a_tagged_track(video, english):
    output = video.with_name("both.mkv")
    reports, _ = dub(video, "--to", "fr,de", *english, "-o", output, "--audio", "replace", "--voice", "espeak:de")
    assert (column(reports, "targetLanguage"), column(reports, "outputPath")) == (["fr", "de"], [str(output)] * 2)
    assert [len(one["warnings"]) for one in reports] == [1, 0] and "French" in reports[0]["warnings"][0]["message"]
    (first, french), (second, german) = tracks(output)
    assert (first, second) == ("fre", "ger")
    assert min(french.std(), german.std()) > 0.01 and abs(np.corrcoef(french, german)[0, 1]) < 0.5


@pytest.mark.slow
def test_speech_is_recognised_once_and_a_language_that_fails_holds_back_no_other(server, home, tmp_path):
    write_speech(speech := tmp_path / "talk.wav", ["This is what was heard."])

    def rule(request):
        is_german = "German" in json.dumps(request.body.get("messages"))
        return Answer(content=(lambda entries: []) if is_german else None)

    server.rule = rule
    (german, french, italian), told = dub(speech, "--to", "de,fr,it", *ON_SERVER, status=1)
    assert [request.path for request in server.requests].count("/v1/audio/transcriptions") == 1
    assert (german["targetLanguage"], german["error"]["code"]) == ("de", "exportBlocked")
    assert "dubroom: No line could be translated into German" in told
    assert "translationFailed" not in column(french["warnings"] + italian["warnings"], "code")
    assert sorted(path.name for path in tmp_path.glob("*.wav")) == ["talk.fr.wav", "talk.it.wav", "talk.wav"]

    assert dub(speech, "--to", "de", *ON_SERVER, status=1)[0][0]["error"] == german["error"]
    server.rule = lambda request: Answer()
    assert column(dub(speech, "--to", "de", *ON_SERVER)[0], "skipped") == [False]
    assert not list(home.glob("runs/*"))


@pytest.mark.skipif(os.name == "nt", reason="Ctrl+C can't be sent to one process")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_a_run_that_is_stopped_between_its_files_writes_only_the_rest(video, english, ending):
    write_video(video, tone(90), fps=1)
    arguments = [video, "--to", "de,fr", *english]
    with subprocess.Popen(command("dub", *arguments)) as first:
        while not (video.with_name("a.de.mp4").exists() and any(map(has_content, video.parent.glob(".*part")))):
            assert first.poll() is None
            time.sleep(0.002)
        first.send_signal(getattr(signal, ending))
    written = video.with_name("a.de.mp4").stat().st_mtime_ns
    reports, _ = dub(*arguments)
    assert {one["targetLanguage"]: column(one["segments"], "targetText") for one in reports} == TRANSLATED
    assert column(reports, "skipped") == [True, False] and "translating" not in reports[1]["stageSeconds"]
    assert video.with_name("a.de.mp4").stat().st_mtime_ns == written
    assert sorted(os.listdir(video.parent)) == ["a.de.mp4", "a.fr.mp4", "a.mp4"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--to", "de,", "fr"], 2, "a language is missing"),
        (["--to", "de,,fr"], 2, "a language is missing"),
        (["--to", "de fr"], 1, "--to is not a language code"),
        (["--to", "de,klingon"], 1, "--to is not a language code"),
        (["--to", "de,es"], 1, "can't translate English → Spanish"),
        (["--to", "de,fr", "-o", "{}.srt"], 1, "holds one language"),
        (["--to", "de,fr", "-o", "{}.mp3"], 1, "MP3 holds one audio track"),
        (["--to", "de,fr", "--translation", "{}.srt"], 1, "--translation holds one language"),
    ],
)
def test_languages_that_cannot_be_done_are_refused_before_any_work(video, english, options, status, message):
    done = dubroom("dub", *(option.format(video) for option in options), *english, video)
    assert (done.returncode, done.stdout, os.listdir(video.parent)) == (status, "", ["a.mp4"])
    assert done.stderr.count(message) == 1 and "..." not in done.stderr.splitlines()[-1]


@pytest.mark.slow
def test_a_batch_tries_a_download_once_and_can_go_on_without_it(server, tmp_path):
    write_speech(first := tmp_path / "a.wav", ["This is what was heard."])
    videos = [first, shutil.copy(first, tmp_path / "b.wav")]
    options = ["--from", "en", "--to", "de", "--model", "server:any", "--voice", "espeak:de"]
    options += ["--translator", "flan-t5-base"]
    words = {"This": "Das", "is": "ist", "what": "was", "was": "wurde", "heard.": "gehört."}
    (tmp_path / "en_de.argosmodel").write_bytes(argos_package("en", "de", words))
    with download_server() as hub:
        variables = {"DUBROOM_MODELS": str(tmp_path / "models"), "HF_ENDPOINT": hub.url}
        assert dubroom("models", "install", "--from", tmp_path / "en_de.argosmodel", **variables).returncode == 0
        reports, told = dub(*videos, *options, status=1, **variables)
        assert [one["error"]["code"] for one in reports] == ["downloadFailed"] * 2
        assert told.count("add --installed-only") == 2
        assert 0 < len(asked := list(hub.requests)) == len(set(asked))

        reports, told = dub(*videos, *options, "--installed-only", **variables)
        assert [one["segments"][0]["targetText"] for one in reports] == ["Das ist was wurde gehört."] * 2
        assert "flan-t5-base is not installed, so" in told and hub.requests == asked
