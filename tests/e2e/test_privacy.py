"""Help promises that work on this computer sends nothing, and the libraries that Dubroom uses must keep to that."""

import os
import sys
from pathlib import Path

import pytest

import core
import resources
from core.home import library_folder
from tests.support.models import real_models
from tests.support.offline import run_offline

MODELS = ("whisper-tiny", "flan-t5-base", "piper:en_US-john-medium")
# Only these are passed on. The tests' own environment has telemetry off already, and some libraries are silent in CI.
INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")


@pytest.fixture
def computer(tmp_path):
    """The environment of a new user, whose home and temporary folders are empty."""
    for name in ("home", "temporary", "videos"):
        (tmp_path / name).mkdir()
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(tmp_path / "home")),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path / "temporary")),
        "PYTHONPATH": str(Path(core.__file__).parents[1]),
    }


def test_a_dub_attempts_no_connection_and_writes_only_in_dubrooms_folders(computer, tmp_path, monkeypatch):
    computer["DUBROOM_MODELS"] = str(real_models(*MODELS).root)
    output = tmp_path / "videos" / "dub.mp4"
    engines = ["--model", MODELS[0], "--translator", MODELS[1], "--voice", MODELS[2]]
    dub = [sys.executable, "-m", "app", "dub", resources.SAMPLE_VIDEO, "--to", "en", "-o", output, *engines]

    status, said, attempts = run_offline(dub, output.parent, computer)

    assert status == 0, said
    monkeypatch.delenv("DUBROOM_HOME")
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    library = library_folder()
    written = {
        path for path in tmp_path.glob("*/**/*") if not (path.is_relative_to(library) or path in library.parents)
    }
    assert (attempts, written) == ([], {output})


def test_an_attempt_to_connect_would_be_seen(computer, tmp_path):
    download = [sys.executable, "-m", "app", "models", "install", "whisper-tiny"]
    status, _, attempts = run_offline(download, tmp_path, computer | {"HF_ENDPOINT": "http://127.0.0.1:1"})
    assert status == 1
    assert "whisper-tiny" in attempts[0]
