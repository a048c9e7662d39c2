"""The real program's options for the sound."""

import json

import numpy as np
import pytest

from app.cli.arguments import parse
from app.cli.outputs import request_for
from tests.e2e.test_command_line import SUBTITLES, dubroom
from tests.support.media import read_sound, tone, tone_db, write_sound, write_video


@pytest.fixture
def dub(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_HOME", str(tmp_path / "home"))
    (tmp_path / "de.srt").write_text(SUBTITLES.format("Guten Morgen.", "Bis später."), encoding="utf-8")
    video = write_video(tmp_path / "film.mkv", np.column_stack([tone(6, 300, 0.1)] * 6))
    lines = ["--to", "de", "--translation", tmp_path / "de.srt", "--voice", "espeak:de", "--speakers", "1"]
    return lambda *options: dubroom("dub", video, *lines, *options)


@pytest.mark.slow
def test_a_background_of_another_length_needs_an_offset_and_is_never_overwritten(dub, tmp_path):
    music = write_sound(tmp_path / "music.wav", tone(7, 900))
    refused = dub("--background", music)
    assert refused.returncode == 1
    assert " s if they end together. (--background-offset SECONDS)" in refused.stderr
    options = ["--background", music, "--background-offset", "-1", "--stem", "background"]
    assert "would replace a source file" in dub(*options, "-o", music, "--overwrite").stderr
    done = dub(*options, "-o", tmp_path / "a.mp3", "--json")
    sound = read_sound(tmp_path / "a.mp3")
    assert tone_db(sound, 900) > -16 > -70 > tone_db(sound, 300)
    assert np.abs(sound).max() < 0.27
    assert "surroundMixedDown" in [warning["code"] for warning in json.loads(done.stdout)["warnings"]]
    assert done.stderr.count("mixed down") == 1
    assert done.stderr.index("mixed down") < done.stderr.index("...")


def test_a_run_is_not_taken_up_with_another_background_or_stem(tmp_path, library):
    video, music = write_video(tmp_path / "a.mp4", tone(1)), write_sound(tmp_path / "music.wav", tone(1))

    def recipe(*options):
        return request_for(library.bus, video, parse(["dub", str(video), "--to", "de", *map(str, options)])).recipe(
            ["de"]
        )

    own = ["--background", music]
    recipes = [recipe(), recipe("--stem", "dub"), recipe(*own), recipe(*own, "--background-offset", "1")]
    write_sound(music, tone(1.1))
    assert len({*recipes, recipe(*own)}) == 5
    assert recipe("--audio", "auto", "--stem", "mix") == recipes[0]


@pytest.mark.parametrize("options", [["--background-offset", "1"], ["other.mp4", "--background", "music.wav"]])
def test_a_background_option_that_cannot_apply_is_a_usage_error(options):
    done = dubroom("dub", "--to", "de", "film.mp4", *options)
    assert (done.returncode, "--background" in done.stderr.splitlines()[-1]) == (2, True)
