"""dev.py, short of installing the dependencies."""

import os
import sys
import tomllib

import pytest

import dev

posix_only = pytest.mark.skipif(os.name != "posix", reason="the stand-in for another Python is a shell script")


def python_that_says(version, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {version}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def started_with_3_15(tmp_path, monkeypatch):
    """Returns the only folder on the path."""
    monkeypatch.setattr(sys, "executable", str(python_that_says("3.15", tmp_path / "bin" / "python3")))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    return tmp_path / "bin"


def test_the_range_is_the_packages_and_takes_this_python():
    first, last = dev.PYTHON_VERSIONS[0], int(dev.PYTHON_VERSIONS[-1].removeprefix("3."))
    project = tomllib.loads((dev.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["requires-python"] == f">={first},<3.{last + 1}"
    assert dev.suitable_python() == [sys.executable]


@posix_only
def test_a_python_that_is_too_new_gives_way_to_a_suitable_one(started_with_3_15):
    python_that_says("3.12", started_with_3_15 / "python3.12")
    assert dev.suitable_python() == ["python3.12"]


@posix_only
def test_with_no_suitable_python_the_range_and_what_to_install_are_named(started_with_3_15):
    with pytest.raises(SystemExit, match=r"(?s)Python 3\.11 to 3\.14.*Install Python 3\.13"):
        dev.suitable_python()


@posix_only
def test_a_venv_of_an_unsuitable_python_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(dev, "VENV", tmp_path)
    monkeypatch.setattr(dev, "PROGRAMS", tmp_path / "bin")
    for program in ("python", "pip"):
        python_that_says("3.15", tmp_path / "bin" / program)
    monkeypatch.setattr(dev, "make_venv", lambda: sys.exit("made again"))
    with pytest.raises(SystemExit, match="made again"):
        dev.set_up_python("")


@pytest.mark.parametrize(
    ("arguments", "needs_qt"),
    [("run dub a.mp4 --to en", False), ("run --mcp", False), ("run", True), ("run a.mp4", True), ("setup", True)],
)
def test_system_libraries_are_installed_only_for_the_window(monkeypatch, arguments, needs_qt):
    installed = []
    monkeypatch.setattr(sys, "argv", ["dev.py", *arguments.split()])
    monkeypatch.setattr(dev, "set_up_python", lambda extras: None)
    monkeypatch.setattr(dev, "hand_over", lambda *command: 0)
    monkeypatch.setattr(dev, "set_up_qt", lambda: installed.append("Qt"))
    assert dev.main() == 0
    assert bool(installed) == needs_qt
