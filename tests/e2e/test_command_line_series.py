"""`--series` in the real program."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.test_command_line import dubroom
from tests.support.episodes import write_episode


def dub(file, name, people, sentence):
    video = write_episode(file.with_name(name), people, sentence)
    options = ["--to", "nl", "--translation", video.with_suffix(".srt"), "--audio", "duck", "--installed-only"]
    done = dubroom("dub", video, *options, "--series", file, "--json")
    assert done.returncode == 0, done.stderr
    return [line["speakerName"] for line in json.loads(done.stdout)["segments"]], json.loads(file.read_bytes())


@pytest.mark.slow
def test_two_commands_at_once_make_one_cast(tmp_path):
    file = tmp_path / "harbour.json"
    write_episode(tmp_path / "warm.wav", ["woman"])  # eSpeak, which Piper uses, can't run on two threads.
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda number: dub(file, f"{number}.wav", ["woman"], number), (0, 1)))
    assert [names for names, _ in runs] == [["Speaker 1"]] * 2
    assert [len(one["voiceprints"]) for one in json.loads(file.read_bytes())["cast"]] == [2]


def test_a_series_file_carries_names_and_voices_from_one_run_to_the_next(tmp_path):
    file = tmp_path / "harbour.json"
    _, first = dub(file, "1.wav", ["woman", "man"], 0)
    first["cast"][1]["name"] = "Doctor"
    file.write_text(json.dumps(first), encoding="utf-8")
    names, second = dub(file, "2.wav", ["man", "guest", "woman"], 1)
    assert names == ["Doctor", "Speaker 2", "Speaker 1"]
    assert [(one["guest"], len(one["voiceprints"])) for one in second["cast"]] == [(False, 2), (False, 2), (True, 1)]
    assert [one["parts"] for one in second["cast"][:2]] == [one["parts"] for one in first["cast"]]


def test_a_file_that_is_no_series_is_left_alone(tmp_path):
    (file := tmp_path / "package.json").write_text('{"version": 1}', encoding="utf-8")
    done = dubroom("dub", tmp_path / "any.mp4", "--to", "nl", "--series", file)
    assert (done.returncode, file.read_text(encoding="utf-8")) == (1, '{"version": 1}')
    assert "unknown field" in done.stderr
