"""The real program among pipes, signals and what earlier runs left. The videos carry their finished lines."""

import json
import os
import shutil
import signal
import subprocess
import time

import av
import pytest

from core.library import Library
from core.media.probe import probe
from tests.e2e.test_command_line import SUBTITLES, command, dubroom, report
from tests.support.media import tone, write_video

GERMAN = ["--to", "de", "--translation", "track:0", "--voice", "espeak:de"]
posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has neither SIGHUP nor /dev/full")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


@pytest.fixture
def subtitled(tmp_path, folder):
    def subtitled(name, seconds=6, first_line="Guten Morgen."):
        (tmp_path / "de.srt").write_text(SUBTITLES.format(first_line, "Bis später."), encoding="utf-8")
        plain = write_video(tmp_path / "plain.mkv", tone(seconds))
        with av.open(plain) as video, av.open(tmp_path / "de.srt") as lines, av.open(folder / name, "w") as both:
            copies = {stream: both.add_stream_from_template(stream) for stream in (*video.streams, *lines.streams)}
            for packet in filter(lambda packet: packet.size, (*lines.demux(), *video.demux())):
                packet.stream = copies[packet.stream]
                both.mux(packet)
        return folder / name

    return subtitled


def dub_all(folder, *options):
    done = dubroom("dub", *sorted(folder.glob("*.mkv")), *GERMAN, "--json", *options)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.002)


@pytest.mark.slow
def test_a_closed_pipe_neither_stops_the_work_nor_hides_a_failure(subtitled, folder):
    video = subtitled("a.mkv")
    reading, writing = os.pipe()
    os.close(reading)
    statuses = [
        subprocess.run(command("dub", *videos, *GERMAN), stdout=writing, stderr=writing).returncode
        for videos in ([video], [folder / "gone.mkv", shutil.copy(video, folder / "b.mkv")])
    ]
    os.close(writing)
    assert statuses == [0, 1]
    assert probe(folder / "a.de.mkv").audio_tracks and probe(folder / "b.de.mkv").audio_tracks


@posix_only
def test_results_that_are_lost_to_a_full_disk_are_a_failure():
    if not os.path.exists("/dev/full"):
        pytest.skip("This system has no /dev/full.")
    with open("/dev/full", "w") as full:
        done = subprocess.run(command("models", "list"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "could not be printed" in done.stderr


@posix_only
@pytest.mark.slow
def test_an_interrupted_batch_skips_what_it_finished_and_does_the_rest(subtitled, folder):
    videos = [subtitled("a.mkv"), subtitled("b.mkv")]
    with subprocess.Popen(command("dub", *videos, *GERMAN)) as first:
        wait_for((folder / "a.de.mkv").exists, first)
        first.send_signal(signal.SIGINT)
    written = (folder / "a.de.mkv").stat().st_mtime_ns
    status, (a, b) = dub_all(folder)
    assert (status, a["skipped"], b["skipped"]) == (0, True, False)
    assert a["segments"] == b["segments"] and (folder / "a.de.mkv").stat().st_mtime_ns == written
    assert sorted(os.listdir(folder)) == ["a.de.mkv", "a.mkv", "b.de.mkv", "b.mkv"]


@pytest.mark.slow
def test_only_an_unchanged_dub_with_the_same_options_passes_for_done(subtitled, folder):
    a, b = subtitled("a.mkv"), subtitled("b.mkv")
    assert dub_all(folder)[0] == 0
    status, reports = dub_all(folder, "--audio", "replace")
    assert (status, [one["error"]["code"] for one in reports]) == (1, ["outputExists"] * 2)

    (folder / "a.de.mkv").write_text("mine")
    os.utime(b, (1, 1))
    assert dubroom("dub", a, b, *GERMAN).stderr.count("already exists") == 2
    assert (folder / "a.de.mkv").read_text() == "mine"

    (folder / "a.de.mkv").unlink()
    status, reports = dub_all(folder, "--overwrite")
    assert (status, [one["skipped"] for one in reports], len(os.listdir(folder))) == (0, [False, False], 4)


@posix_only
@pytest.mark.parametrize(("prefix", "status", "files"), [([], 1, ["a.mkv"]), (["nohup"], 0, ["a.de.mkv", "a.mkv"])])
@pytest.mark.slow
def test_a_closed_terminal_leaves_no_part_file(subtitled, folder, prefix, status, files):
    arguments = [*prefix, *command("dub", subtitled("a.mkv", seconds=60), *GERMAN)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as run:
        assert any(line.startswith(b"Exporting") for line in run.stderr)
        wait_for(lambda: list(folder.glob(".*part")), run)
        os.killpg(run.pid, signal.SIGHUP)
        run.communicate()
    assert (run.returncode, sorted(os.listdir(folder))) == (status, files)


@pytest.mark.slow
def test_old_runs_are_pruned_unless_in_use_and_so_are_records_of_deleted_dubs(subtitled, folder, home):
    video = subtitled("a.mkv")
    report("dub", video, *GERMAN)
    for name in ("old", "recent"):
        Library(home / "runs" / name).close()
    (folder / "a.de.mkv").unlink()
    [record] = (home / "finished").iterdir()
    with Library(home / "runs" / "busy"):
        for path in (home / "runs" / "old", home / "runs" / "busy", record):
            os.utime(path, (1, 1))
        report("dub", video, *GERMAN, "-o", folder / "a.srt")
    assert sorted(os.listdir(home / "runs")) == ["busy", "recent"] and not record.exists()


@pytest.mark.parametrize(
    ("output", "project", "message"),
    [
        ("x.mp4", "x.mp4", "same file as the dub"),
        ("x", "../videos/X.mp4", "same file as the dub"),
        ("", "a.de.mkv", "same file as the dub"),
        ("x.mp4", "a.mkv", "would replace a source file"),
    ],
)
def test_a_project_file_never_replaces_the_dub_or_an_input(subtitled, folder, output, project, message):
    options = ["-o", folder / output, "--save-project", folder / project, "--overwrite"]
    done = dubroom("dub", subtitled("a.mkv"), *GERMAN, *options)
    [line] = done.stderr.splitlines()
    assert (done.returncode, os.listdir(folder)) == (1, ["a.mkv"]) and message in line


def test_problems_are_summarised_and_named_for_each_line(subtitled, folder):
    too_long = "Dieser Satz ist leider viel zu lang für die kurze Zeit, die er hier am Anfang des Films bekommen hat."
    video = subtitled("a.mkv", first_line=too_long)
    done = dubroom("dub", video, *GERMAN, "--json")
    assert [line["problems"] for line in json.loads(done.stdout)["segments"]] == [["tooFast", "hardToRead"], []]
    assert "Lines to check: 1 of 2.\n  Too fast (1): 00:00." in done.stderr
    subtitles = report("dub", video, *GERMAN, "-o", folder / "a.srt")
    assert [line["problems"] for line in subtitles["segments"]] == [["hardToRead"], []]


def test_a_subtitle_files_encoding_can_be_named(subtitled, folder):
    (folder / "ru.srt").write_text(SUBTITLES.format("Да.", "OK."), encoding="koi8_r")
    options = ["dub", subtitled("a.mkv"), "--to", "ru", "--translation", folder / "ru.srt", "--voice", "espeak:ru"]
    options += ["-o", folder / "out.vtt", "--subtitle-encoding"]
    assert "--subtitle-encoding names no encoding" in dubroom(*options, "klingon").stderr
    assert report(*options, "KOI8-R")["segments"][0]["targetText"] == "Да."
