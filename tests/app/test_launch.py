"""The real program, in processes of its own."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from app.inbox import LaunchRequest, hand_over
from app.new_dub.one_video import NewDubDialog
from core.library import Library
from mcp_bridge.endpoint import descriptor_file
from mcp_bridge.launch import quit_mark
from tests.support.assistant import APP, ROOT, environment, running_app


def launch(folder, *arguments, **variables):
    return subprocess.Popen(
        [*APP, *arguments],
        env=environment(folder, PYTHONPATH=str(ROOT), **variables),
        cwd=folder.parent,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_a_second_launch_hands_over_its_files_with_access_off(person, library, clip):
    person.window.hide()
    with launch(library.folder, "--background") as second:
        person.wait(lambda: second.poll() is not None)
    assert second.returncode == 0 and not person.window.isVisible()
    with launch(library.folder, clip.name) as second:
        person.wait(lambda: second.poll() is not None)
    assert second.returncode == 0 and "clip.mp4" in person.words(person.dialog(NewDubDialog))
    assert person.window.isVisible() and "Dubroom" in person.window.windowTitle()
    assert sys.platform == "win32" or (library.folder / "inbox").stat().st_mode & 0o077 == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch.")
def test_sigterm_ends_the_app_cleanly(tmp_path):
    with running_app(tmp_path / "library") as app:
        app.terminate()
        assert app.wait(30) == 0
    assert not descriptor_file(tmp_path / "library").exists() and quit_mark(tmp_path / "library")


@pytest.mark.slow
def test_an_app_without_a_screen_makes_way_for_one_with_a_screen(tmp_path):
    with running_app(tmp_path / "library", "--background") as app:
        assert not hand_over(tmp_path / "library", LaunchRequest(files=[], has_screen=True), seconds=2)
        assert app.wait(30) == 0
    assert not quit_mark(tmp_path / "library")


def test_a_library_from_a_newer_version_is_refused_in_one_line(tmp_path):
    Library(tmp_path / "library").close()
    with closing(sqlite3.connect(tmp_path / "library" / "library.sqlite")) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
        database.commit()
    app = launch(tmp_path / "library")
    (line,) = app.communicate(timeout=60)[1].splitlines()
    assert app.returncode == 1 and "Update Dubroom" in line


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
def test_without_a_display_it_points_to_the_command_line(tmp_path):
    app = launch(tmp_path / "library", QT_QPA_PLATFORM="", DISPLAY="", WAYLAND_DISPLAY="")
    assert "dubroom dub" in app.communicate(timeout=60)[1] and app.returncode == 1


def test_starting_loads_no_numpy_and_keeps_no_source_in_memory():
    program = (
        "import app.main; app.main.prepare_editor_imports(); import app.launch, linecache, sys;"
        "print('numpy' in sys.modules, [name for name in linecache.cache if name.endswith('schema.py')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split() == ["False", "[]"]


@pytest.mark.parametrize(
    "change",
    [
        "del sys.modules['shibokensupport.feature']",
        "del feature._mod_uses_pyside; exec('def feature_imported(module): pass', vars(feature))",
        "exec('def feature_imported(module): _mod_uses_pyside(module, deep=True)', vars(feature))",
    ],
)
def test_the_editor_loads_with_a_pyside_whose_private_parts_differ(change):
    program = (
        f"import app.main, sys, PySide6.QtCore; feature = sys.modules['shibokensupport.feature']; {change};"
        "app.main.prepare_editor_imports(); from PySide6.QtWidgets import QApplication; import app.icons;"
        "print(QApplication(['dubroom', '-platform', 'offscreen']).platformName())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split() == ["offscreen"]
