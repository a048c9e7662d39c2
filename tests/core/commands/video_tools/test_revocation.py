"""Taking an input's grant away stops the tool that reads it."""

import multiprocessing
import shutil

import pytest

from core.commands.access import GrantPath, RevokeGrant
from core.commands.video_tools import stills
from core.commands.video_tools.editing import MergeVideos
from core.media.editing import parts
from core.media.editing.output import Output
from core.media.pictures.reader import PictureReader
from tests.support.assistant import wait_until


@pytest.fixture
def lent(library, outside, tmp_path):
    """A video with a grant of its own."""
    return library.bus.call(GrantPath(path=str(shutil.copy(outside, tmp_path / "lent.mp4")))).data.path


def revoke_before(monkeypatch, owner, name, library, path):
    real = getattr(owner, name)

    def revoking(*arguments):
        library.bus.call(RevokeGrant(path=path))
        return real(*arguments)

    monkeypatch.setattr(owner, name, revoking)


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "owner", "moment"),
    [
        ("video_process", {"operation": "resize", "width": 64}, "a.mp4", Output, "write"),
        ("video_process", {"operation": "trim", "end": 1}, "a.mp4", Output, "__exit__"),
        ("video_extract_audio", {}, "a.mp3", Output, "write"),
        ("video_extract_frame", {"timestamp": 1}, "a.png", stills, "image_bytes"),
        ("video_thumbnail", {}, "a.png", PictureReader, "frames_at"),
        ("video_extract_frames", {"interval": 0.1}, "", stills, "image_bytes"),
    ],
)
def test_a_tool_whose_input_is_revoked_fails_and_leaves_nothing(
    assistant, library, lent, folder, monkeypatch, tool, arguments, output, owner, moment
):
    revoke_before(monkeypatch, owner, moment, library, lent)
    place = {"output_path" if output else "output_directory": str(folder / "new" / output)}
    error = assistant.refusal(tool, video_path=lent, **arguments, **place)
    assert (error["type"], error["context"]["code"]) == ("VideoReadError", "pathAccessRequired")
    assert not list(folder.iterdir())


@pytest.mark.slow
def test_long_work_in_its_own_process_is_ended_when_any_input_is_revoked(library, lent, video, folder, monkeypatch):
    monkeypatch.setattr(parts, "BRIEF_PIXELS", 0)
    before = set(multiprocessing.active_children())
    command = MergeVideos(video_paths=[video] * 300 + [lent], output_path=str(folder / "a.webm"))
    job_id = library.bus.call(command).data.job_id
    wait_until(lambda: library.jobs.get(job_id).progress > 0)
    library.bus.call(RevokeGrant(path=lent))
    job = library.jobs.wait(job_id, 60)
    assert (job.state, job.error.code, job.progress < 0.5) == ("failed", "pathAccessRequired", True)
    assert [path.name for path in folder.iterdir()] == ["clip.mp4"]
    assert set(multiprocessing.active_children()) <= before


def test_revoking_another_grant_disturbs_nothing(assistant, library, lent, video, folder, monkeypatch):
    revoke_before(monkeypatch, Output, "write", library, lent)
    assistant.ok("video_process", video_path=video, operation="trim", end=1, output_path=str(folder / "a.mp4"))
    assert (folder / "a.mp4").exists()
