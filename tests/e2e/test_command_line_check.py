"""The real program's `--check`."""

import json

import pytest

from tests.e2e.test_command_line import SUBTITLES, dubroom
from tests.support.media import tone, write_video
from tests.support.models import real_models
from tests.support.readings import TEXTS, VOICE


@pytest.fixture
def dub(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_HOME", str(tmp_path / "home"))
    (tmp_path / "en.srt").write_text(SUBTITLES.format(*TEXTS[2:]), encoding="utf-8")
    video = write_video(tmp_path / "film.mp4", tone(6))
    options = ["--translation", tmp_path / "en.srt", "--speakers", "1", "--audio", "duck", "--model", "whisper-tiny"]
    return lambda *more: dubroom("dub", video, *options, "--check", *more)


def test_each_line_reports_its_check(dub):
    real_models("whisper-tiny", VOICE)
    done = dub("--to", "en", "--voice", VOICE, "--json")
    report = json.loads(done.stdout)
    # The voice reads a little differently every time, and this recogniser is the weakest.
    for line in report["segments"]:
        assert line["check"]["outcome"] == ("misread" if "misread" in line["problems"] else "passed")
    assert "checking" in report["stageSeconds"]


@pytest.mark.slow
def test_an_unknown_language_is_dubbed_with_a_warning_and_subtitles_are_refused(dub, tmp_path):
    done = dub("--to", "eo", "--voice", "espeak:eo")
    assert (done.returncode, done.stderr.count("doesn't know Esperanto, so no line was checked")) == (0, 1)
    assert "Subtitles have no voices" in dub("--to", "en", "-o", tmp_path / "out.srt").stderr
