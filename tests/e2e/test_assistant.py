"""The real app, the real proxy and the SDK's client."""

import os
import shutil
import sys
from contextlib import suppress

import psutil
import pytest

import resources
from core.settings import SettingsFile
from mcp_bridge import launch
from tests.support.assistant import ERAS, Assistant, RawHost, background_apps, running_app, served_library, wait_until
from tests.support.home import prepare_home
from tests.support.media import level_db, read_sound
from tests.support.models import real_models
from tests.support.studio import ProjectUnderTest, new_key

ENGINES = {"model": "whisper-tiny", "translator": "flan-t5-base", "voice": "piper:en_US-ljspeech-medium"}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The library of a running app, and a granted folder that holds the sample."""
    real_models(*ENGINES.values())
    library, videos = (tmp_path_factory.mktemp(name).resolve() for name in ("library", "videos"))
    shutil.copy(resources.SAMPLE_VIDEO, videos)
    prepare_home(library, mcp=True, grants=[videos])
    with running_app(library):
        yield library, videos


@pytest.mark.parametrize("era", ERAS)
def test_an_assistant_dubs_the_sample(folders, era):
    library, videos = folders
    source, output, progress = videos / resources.SAMPLE_VIDEO.name, videos / f"{era}.mp4", []
    with Assistant(library, era) as assistant:
        choices = {"videoPath": str(source), "outputPath": str(output), "targetLanguage": "en", "audioMode": "replace"}
        plan = assistant.ok("prepare_translation", **choices, **ENGINES)
        assert plan["choices"]["sourceLanguage"] is None
        job = assistant.ok("translate_video", planId=plan["planId"], requestKey=new_key())
        assistant.start(
            "get_job_status", lambda *seen: progress.append(seen[0]), jobId=job["jobId"], waitMs=55_000
        ).result()
        done = assistant.finish(job["jobId"])
        assert done["data"]["result"] == {
            "path": str(output),
            "mimeType": "video/mp4",
            "sizeBytes": output.stat().st_size,
        }

        project = ProjectUnderTest(assistant, job["projectId"])
        assert project.read()["sourceLanguage"] == "es"
        assert " the " in " ".join(project.column("targetText")).lower()
        assert {one["state"] for one in project.column("voicing")} == {"voiced"}
    assert len(progress) > 2
    assert progress == sorted(set(progress))
    dub, original = read_sound(output), read_sound(source)
    assert len(dub) == pytest.approx(len(original), rel=0.005)
    assert level_db(dub) > -35


def test_retranscribing_clears_the_history_and_keeps_the_edited_project_as_a_copy(folders):
    library, videos = folders
    with Assistant(library) as assistant:
        source = str(videos / resources.SAMPLE_VIDEO.name)
        job = assistant.ok("create_project", videoPath=source, name="Again", model="whisper-tiny", requestKey=new_key())
        assert assistant.finish(job["jobId"])["state"] == "succeeded"
        project = ProjectUnderTest(assistant, job["projectId"])
        assert set(project.column("targetText")) == {""}
        project.edit({"op": "set_text", "id": 1, "sourceText": "Mine."})
        project.process("retranscribe_project")
        assert project.history() == []
        assert "Mine." not in project.column("sourceText")
        (copy,) = [one for one in assistant.ok("list_projects", query="Again")["projects"] if one["archived"]]
        assert ProjectUnderTest(assistant, copy["id"]).segment(1)["sourceText"] == "Mine."


def test_a_required_full_dub_fails_after_transcribing_and_before_translating(folders):
    library, videos = folders
    settings, output = SettingsFile(library), videos / "full.mp4"
    settings.update(lambda old: old.model_copy(update={"dub_allowance": 2}))
    try:
        with Assistant(library) as assistant:
            choices = {"videoPath": str(videos / resources.SAMPLE_VIDEO.name), "outputPath": str(output)}
            plan = assistant.call("prepare_translation", **choices, **ENGINES, targetLanguage="en", requireFullDub=True)
            assert (plan["status"], [warning["code"] for warning in plan["warnings"]]) == ("ready", ["freeTierLimit"])
            job = assistant.ok("translate_video", planId=plan["planId"], requestKey=new_key())
            assert assistant.finish(job["jobId"])["error"]["code"] == "freeTierLimited"
            assert set(ProjectUnderTest(assistant, job["projectId"]).column("targetText")) == {""}
    finally:
        settings.update(lambda old: old.model_copy(update={"dub_allowance": None}))
    assert not output.exists()


@pytest.fixture
def closed_library(tmp_path):
    folder = tmp_path / "library"
    yield folder
    for app in background_apps(folder):
        with suppress(psutil.NoSuchProcess):
            app.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sessions, and starts the app another way.")
@pytest.mark.slow
def test_a_new_assistant_starts_the_closed_app_detached_on_its_last_display_and_again_after_a_crash(
    closed_library, monkeypatch
):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with served_library(closed_library):
        pass
    assert launch.quit_mark(closed_library)

    with RawHost(closed_library, QT_QPA_PLATFORM="none", WAYLAND_DISPLAY="none") as host:
        assert "result" in host.initialize()
        (app,) = wait_until(lambda: len(apps := background_apps(closed_library)) == 1 and apps)
        assert app.environ()["QT_QPA_PLATFORM"] == "offscreen"
        assert app.environ().get("WAYLAND_DISPLAY") != "none"
        assert psutil.Process(host.process.pid).children(recursive=True) == []
        assert os.getsid(app.pid) != os.getsid(host.process.pid)

        in_flight = host.send("tools/call", {"name": "request_access"})
        host.request("ping")
        app.kill()
        lost = host.read()
        assert (lost["id"], lost["error"]["data"]["code"]) == (in_flight, "connectionLost")
        assert host.request("tools/call", {"name": "list_projects"})["result"]["structuredContent"]["status"] == "ok"
    assert background_apps(closed_library)
