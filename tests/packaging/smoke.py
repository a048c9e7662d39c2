"""An installed Dubroom, used from outside: its command line, worker, window and assistant connection.

    DUBROOM_INSTALLED=dist/dubroom/dubroom python dev.py test tests/packaging/smoke.py

The file's name keeps it out of the ordinary suite. The window needs a screen; on Linux, Xvfb and xdotool will do.
"""

import ctypes
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from itertools import accumulate
from pathlib import Path

import numpy as np
import openpyxl
import psutil
import pysubs2
import pytest

import resources
from core import __version__
from core.media.probe import probe
from core.store import schema
from mcp_bridge.schemas import listed_tools
from tests.support import assistant as support
from tests.support.assistant import ERAS, Assistant, is_served, wait_until
from tests.support.clips import frames
from tests.support.home import prepare_home
from tests.support.media import RATE, level_db, read_sound, tone, tone_db, write_video
from tests.support.models import real_models
from tests.support.studio import new_key, write_subtitles

PROGRAM = Path(os.environ["DUBROOM_INSTALLED"]).absolute()
CONSOLE = next(filter(Path.exists, (PROGRAM.with_suffix(".com"), PROGRAM)))
ENGINES = {"model": "whisper-tiny", "translator": "flan-t5-base", "voice": "piper:en_US-ljspeech-medium"}
RELEASED_LIBRARY = Path(__file__).parents[1] / "core/store/released/library.zip"

_MACOS_WINDOWS = """
ObjC.import("CoreGraphics");
ObjC.deepUnwrap(ObjC.castRefToObject($.CGWindowListCopyWindowInfo($.kCGWindowListOptionOnScreenOnly, 0)))
    .filter(window => window.kCGWindowLayer == 0).map(window => window.kCGWindowOwnerPID).join(" ")
"""


@pytest.fixture(scope="module", autouse=True)
def videos(tmp_path_factory):
    """A granted folder with the sample, and the working folder of all that runs: the checkout is out of reach."""
    folder = tmp_path_factory.mktemp("vídeos de año").resolve()
    shutil.copy(resources.SAMPLE_VIDEO, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("QT_QPA_PLATFORM")
        patch.setattr(support, "APP", [str(PROGRAM)])
        patch.setattr(support, "ROOT", folder)
        yield folder


@pytest.fixture
def home(tmp_path, videos):
    prepare_home(tmp_path, mcp=True, grants=[videos])
    yield tmp_path.resolve()
    for log in tmp_path.glob("*.log"):
        assert "Unexpected" not in log.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def dubbed(videos):
    """The installed program downloads and converts whichever models are lacking."""
    engines = [word for option, engine in ENGINES.items() for word in (f"--{option}", engine)]
    options = ["--check", "--json", "--save-project", "town.dubroom"]
    return json.loads(dubroom("dub", "sample.mp4", "--to", "en", *engines, *options))


def dubroom(*arguments):
    done = subprocess.run([CONSOLE, *arguments], capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def ended_afterwards(home):
    """Ends the app that the block causes to open `home`, whoever starts it."""
    try:
        yield
    finally:
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if "dubroom" in " ".join(process.cmdline()) and process.environ().get("DUBROOM_HOME") == str(home):
                    process.terminate()
                    process.wait(30)


def shows_a_window(pid):
    if sys.platform == "win32":
        return bool(ctypes.windll.user32.FindWindowW(None, "sample – Dubroom"))
    if sys.platform == "darwin":
        return str(pid) in subprocess.getoutput(f"osascript -l JavaScript -e '{_MACOS_WINDOWS}'").split()
    return not subprocess.call(["xdotool", "search", "--all", "--onlyvisible", "--pid", str(pid), "--name", "^sample"])


def assert_is_a_dub(path):
    sound = read_sound(path)
    assert len(sound) == pytest.approx(len(read_sound(resources.SAMPLE_VIDEO)), rel=0.005)
    assert level_db(sound) > -35


def above_db(sound, hz):
    spectrum = np.fft.rfft(sound)
    spectrum[np.fft.rfftfreq(len(sound), 1 / RATE) < hz] = 0
    return level_db(np.fft.irfft(spectrum))


def test_it_is_this_version():
    assert dubroom("--version").strip() == f"Dubroom {__version__}"


def test_the_command_line_dubs_the_sample(dubbed):
    assert dubbed["sourceLanguage"] == "es"
    assert "beach" in " ".join(segment["targetText"] for segment in dubbed["segments"])
    assert all(segment["check"] for segment in dubbed["segments"])
    assert_is_a_dub(Path(dubbed["outputPath"]))


def test_separation_removes_the_voice_and_keeps_the_music(videos):
    """Ducking would lower the chord as much as the voice."""
    speech, notes = read_sound(resources.SAMPLE_VIDEO)[: 8 * RATE], (55, 82.5, 110)
    chord = sum(tone(8, hz, 0.03) for hz in notes)
    write_video(videos / "music.mkv", speech + chord)
    (videos / "one.srt").write_text("1\n00:00:00,500 --> 00:00:07,500\nHallo.\n", encoding="utf-8")
    options = ["--translation=one.srt", "--voice=espeak:de", "--audio=separate", "--stem=background"]
    dubroom("dub", "music.mkv", "--to=de", *options, "-o", "background.wav")
    middle = slice(RATE, 7 * RATE)
    background = read_sound(videos / "background.wav")[middle]
    assert all(tone_db(background, hz) == pytest.approx(tone_db(chord, hz), abs=4) for hz in notes)
    assert above_db(background, 300) < above_db(speech[middle], 300) - 20


def test_firefoxs_model_translates_with_a_glossary_from_a_workbook(videos):
    real_models("firefox-en-pt")
    write_subtitles(videos / "village.srt", ["The children play on the beach.", "Our village has 25 houses."])
    workbook = openpyxl.Workbook()
    for row in (("en", "pt"), ("village", "arraial")):
        workbook.active.append(row)
    workbook.save(videos / "terms.xlsx")
    options = ["--transcript=village.srt", "--translator=firefox-en-pt", "--glossary=terms.xlsx", "--voice=espeak:pt"]
    first, second = json.loads(dubroom("dub", "sample.mp4", "--to=pt", *options, "--json"))["segments"]
    assert "praia" in first["targetText"]
    assert "arraial" in second["targetText"]
    assert_is_a_dub(videos / "sample.pt.mp4")


def test_japanese_in_a_legacy_encoding_is_read_and_wrapped_between_phrases(videos):
    phrases = ["今日は", "天気が", "とても", "良いので", "友達と", "一緒に", "海へ", "泳ぎに", "行きました。"]
    (videos / "long.srt").write_text(f"1\n00:00:01,000 --> 00:00:09,000\n{''.join(phrases)}\n", encoding="shift_jis")
    dubroom("dub", "sample.mp4", "--to=ja", "--translation=long.srt", "-o", "wrapped.srt")
    rows = [row for cue in pysubs2.load(videos / "wrapped.srt", "utf-8-sig") for row in cue.plaintext.splitlines()]
    assert len(rows) > 1
    assert "".join(rows) == "".join(phrases)
    assert set(accumulate(rows)) <= set(accumulate(phrases))


def test_the_command_line_dubs_two_languages_into_one_file(videos):
    write_subtitles(videos / "english.srt", ["The house is small.", "The water is cold."])
    options = ["--transcript=english.srt", "--translator=t5-small", "--voice=espeak:de", "-o", "both.mkv"]
    dubroom("dub", "sample.mp4", "--to=de,fr", *options)
    assert [track.language for track in probe(videos / "both.mkv").audio_tracks] == ["ger", "fre"]


def test_the_built_in_voice_speaks_given_lines(videos):
    (videos / "lines.srt").write_text(
        "1\n00:00:01,000 --> 00:00:18,000\n" + "今日は海で泳ぎます。" * 6, encoding="utf-8"
    )
    dubroom("dub", "sample.mp4", "--to=ja", "--translation=lines.srt", "--voice=espeak:ja", "--audio=replace")
    assert_is_a_dub(videos / "sample.ja.mp4")


def test_the_command_line_burns_captions_with_no_screen(videos, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    write_subtitles(videos / "german.srt", ["Das Haus ist klein."])
    options = ["--to=de", "--translation=german.srt", "--voice=espeak:de", "--audio=replace", "--end=3", "--aspect=1:1"]
    dubroom("dub", "sample.mp4", *options, "-o", "bare.mp4")
    dubroom("dub", "sample.mp4", *options, "-o", "burned.mp4", "--burn-subtitles=translated")
    pairs = zip(frames(videos / "bare.mp4"), frames(videos / "burned.mp4"), strict=True)
    changes = (abs(one.to_ndarray(format="gray").astype(int) - other.to_ndarray(format="gray")) for one, other in pairs)
    assert any((change > 80).sum() > 100 for change in changes)


def test_the_window_opens_a_project_and_serves_the_same_tools_as_the_source(home, dubbed):
    command, variables = [PROGRAM, "town.dubroom"], {**os.environ, "DUBROOM_HOME": str(home)}
    with subprocess.Popen(command, env=variables) as app, ended_afterwards(home):
        wait_until(lambda: app.poll() is not None or (is_served(home) and shows_a_window(app.pid)), 120)
        assert app.poll() is None
        with Assistant(home) as assistant:
            assert assistant.ask("list_tools").tools == listed_tools()
            assert [project["name"] for project in assistant.ok("list_projects")["projects"]] == ["sample"]
            assert "mcpDisabled" in str(assistant.ok("search_help", query="mcpDisabled"))


def test_the_window_upgrades_a_released_library(tmp_path):
    """The migrations are files that Alembic finds and runs, so a frozen build's analysis never sees them."""
    shutil.unpack_archive(RELEASED_LIBRARY, tmp_path)
    home = tmp_path.resolve() / "library"

    def is_upgraded():
        with closing(sqlite3.connect(home / "library.sqlite")) as database, suppress(sqlite3.OperationalError):
            return database.execute("SELECT version_num FROM alembic_version").fetchone() == (schema.VERSION,)

    assert not is_upgraded()
    with subprocess.Popen([PROGRAM], env={**os.environ, "DUBROOM_HOME": str(home)}) as app, ended_afterwards(home):
        wait_until(lambda: app.poll() is not None or is_upgraded(), 120)
        assert app.poll() is None


@pytest.mark.parametrize("era", ERAS)
def test_an_assistant_starts_the_closed_app_and_dubs(home, videos, dubbed, era):
    source, output, still = (str(videos / name) for name in ("sample.mp4", f"{era}.mkv", f"{era}.webp"))
    with ended_afterwards(home), Assistant(home, era) as assistant:
        choices = {"videoPath": source, "outputPath": output, "targetLanguage": "en", "audioMode": "replace"}
        plan = assistant.ok("prepare_translation", **choices, **ENGINES)
        job = assistant.ok("translate_video", planId=plan["planId"], requestKey=new_key())
        assert assistant.finish(job["jobId"])["state"] == "succeeded"
        assistant.ok("video_extract_frame", video_path=output, timestamp=2, output_path=still)
    assert_is_a_dub(Path(output))
    assert Path(still).read_bytes()[8:12] == b"WEBP"
