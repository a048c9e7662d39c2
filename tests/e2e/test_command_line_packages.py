"""The real program's options for packages, clips and loudness."""

import json
from pathlib import Path

import pytest

from app.cli.arguments import parse
from app.cli.outputs import request_for
from core.media.probe import probe
from tests.e2e.test_command_line import SUBTITLES, dubroom
from tests.support.media import read_channels, tone, write_video
from tests.support.mixes import metered


@pytest.fixture
def dub(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_HOME", str(tmp_path / "home"))
    (tmp_path / "de.srt").write_text(SUBTITLES.format("Guten Morgen.", "Bis später."), encoding="utf-8")
    video = write_video(tmp_path / "film.mp4", tone(6, 300, 0.05), size=(320, 180), fps=5)
    lines = ["--to", "de", "--translation", tmp_path / "de.srt", "--voice", "espeak:de", "--speakers", "1"]
    return lambda *options: dubroom("dub", video, *lines, "--audio", "duck", *options)


def test_a_package_is_written_at_a_loudness_and_each_file_is_reported(dub, tmp_path):
    done = dub("--package", "youtube", "--loudness", "-16", "-o", f"{tmp_path}/out/", "--json")
    sound, captions = map(Path, json.loads(done.stdout)["outputPaths"])
    assert (sound.name, captions.name) == ("film.de.wav", "film.de.srt")
    assert len(samples := read_channels(sound)[0]) == 6000 * 48
    assert metered(samples)[0] == pytest.approx(-16, abs=0.5)
    assert "Bis später." in captions.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_rerun_writes_only_what_a_package_lacks_and_takes_no_other_file_for_it(dub, tmp_path):
    package, sound, captions = ("--package", "youtube"), tmp_path / "film.de.wav", tmp_path / "film.de.srt"
    dub(*package)
    written = sound.stat().st_mtime_ns
    assert json.loads(dub(*package, "--json").stdout)["skipped"]
    captions.unlink()
    dub(*package)
    assert captions.exists() and sound.stat().st_mtime_ns == written
    dub("-o", captions, "--overwrite")
    assert "film.de.srt already exists" in dub(*package).stderr


def test_a_vertical_clip_with_burned_captions_has_the_length_that_was_asked_for(dub, tmp_path):
    done = dub("--start", "0.8", "--end", "4", "--aspect", "9:16", "--burn-subtitles", "translated")
    info = probe(Path(done.stdout.strip()))
    assert (info.picture.width, info.picture.height) == (102, 180)
    assert info.duration_ms == pytest.approx(3200, abs=25)
    assert done.stderr.count("falls inside a line") == 1 and not info.subtitle_tracks


def test_a_finished_file_is_not_taken_for_one_with_other_options(tmp_path, library):
    video = write_video(tmp_path / "a.mp4", tone(1))
    variants = ([], ["--loudness", "-14"], ["--loudness=original"], ["--start", "0.5"])
    variants += (["--package=multitrack"], ["--package=multitrack", "--subtitles=none"], ["--package", "stems"])
    requests = [request_for(library.bus, video, parse(["dub", str(video), "--to", "de,fr", *one])) for one in variants]
    assert len({request.recipe(["de"]) for request in requests}) == len(variants)
    assert [path.name for path in requests[-1].outputs[1].paths] == ["a.fr.dub.wav", "a.fr.background.wav"]


@pytest.mark.parametrize(
    "options", [["--loudness", "14"], ["--start", "3", "--end", "2"], ["--start", "nan"], ["--crop-position", "1"]]
)
def test_a_value_that_cannot_apply_is_a_usage_error(options, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(["dub", "film.mp4", "--to", "de", *options])
    assert options[-2] in capsys.readouterr().err.splitlines()[-1]
