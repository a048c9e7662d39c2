import base64
import io
import threading

import numpy as np
import pytest
from PIL import Image

from core.commands import frames
from core.commands.access import RevokeGrant
from core.commands.frames import GetFrame
from core.errors import Code, DubroomError
from tests.support.assistant import Assistant, served_library
from tests.support.clips import number_in, numbered_clip
from tests.support.hdr import profile_5_clip
from tests.support.media import write_video
from tests.support.projects import add_project


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with served_library(tmp_path_factory.mktemp("library")) as opened:
        yield opened


@pytest.fixture(scope="module")
def assistant(library):
    with Assistant(library.folder) as connected:
        yield connected


@pytest.fixture
def project(library, tmp_path):
    return add_project(library, 1, numbered_clip(tmp_path / "clip.mp4", 2, sound=False))


def test_the_frame_comes_as_a_jpeg_and_nothing_changes(assistant, library, project, tmp_path):
    result = assistant.result("get_frame", projectId=project.id, timeMs=1500)
    [content] = [each for each in result.content if each.type == "image"]
    jpeg = base64.b64decode(content.data)
    image = Image.open(io.BytesIO(jpeg))
    assert (content.mime_type, image.format, number_in(image)) == ("image/jpeg", "JPEG", 37)
    assert result.structured_content["data"] == {
        "projectId": project.id,
        "requestedTimeMs": 1500,
        "width": 128,
        "height": 96,
        "mimeType": "image/jpeg",
        "bytes": len(jpeg),
    }
    assert library.projects.card(project.id).revision == project.revision
    assert [path.name for path in tmp_path.iterdir()] == ["clip.mp4"]


def test_wrong_colours_come_with_a_warning(assistant, library, project, tmp_path):
    dolby = add_project(library, 1, profile_5_clip(tmp_path / "profile5.mp4"))
    [warning] = assistant.call("get_frame", projectId=dolby.id, timeMs=0)["warnings"]
    assert (warning["code"], "colours are wrong" in warning["message"]) == ("colourLost", True)
    assert not assistant.call("get_frame", projectId=project.id, timeMs=0).get("warnings")


def test_bounds_default_to_1280_and_are_capped(assistant, library, tmp_path):
    def size(project, **bounds):
        data = assistant.ok("get_frame", projectId=project.id, timeMs=0, **bounds)
        return data["width"], data["height"]

    wide = add_project(library, 1, write_video(tmp_path / "wide.mp4", seconds=0.1, size=(2560, 640)))
    tall = add_project(library, 1, write_video(tmp_path / "tall.mp4", seconds=0.1, size=(360, 1440)))
    assert [size(wide), size(wide, maxWidth=9999), size(wide, maxHeight=100)] == [(1280, 320), (1920, 480), (400, 100)]
    assert size(tall) == size(tall, maxHeight=9999) == (270, 1080)


def test_a_frame_too_detailed_for_the_budget_is_sent_smaller(library, tmp_path):
    static = np.random.default_rng(0).integers(0, 2, (1080, 1920, 1), np.uint8).repeat(3, axis=2) * 255
    video = write_video(tmp_path / "static.avi", seconds=0.1, size=(1920, 1080), draw=lambda number: static)
    reply = library.bus.call(GetFrame(project_id=add_project(library, 1, video).id, time_ms=0, max_width=1920))
    assert (reply.data.width, reply.data.height) == (1280, 720)
    assert len(reply.jpeg) < 700_000


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"timeMs": -1}, "timeMs"),
        ({"timeMs": 2001}, "timeMs"),
        ({"timeMs": 1.5}, "timeMs"),
        ({"timeMs": 0, "maxWidth": 0}, "maxWidth"),
        ({"timeMs": 0, "path": "/clip.mp4"}, "arguments"),
    ],
)
def test_a_bad_argument_is_named(assistant, project, arguments, field):
    error = assistant.refusal("get_frame", projectId=project.id, **arguments)
    assert (error["code"], error["field"]) == ("invalidInput", field)


def test_without_access_the_reply_points_to_the_lines_instead(assistant, library, project):
    library.bus.call(RevokeGrant(path=project.settings.source.path))
    reply = assistant.call("get_frame", projectId=project.id, timeMs=0)
    assert reply["error"]["code"] == "pathAccessRequired"
    assert "list_segments with filter.timeMs" in reply["next"]


def test_a_request_ends_at_its_deadline_or_when_abandoned_and_the_next_one_runs(library, project, monkeypatch):
    command, abandoned = GetFrame(project_id=project.id, time_ms=1000), threading.Event()
    abandoned.set()
    with pytest.raises(DubroomError) as stopped:
        library.bus.call(command, abandoned=abandoned)
    with monkeypatch.context() as patch, pytest.raises(DubroomError, match="took over") as late:
        patch.setattr(frames, "DEADLINE_S", 0)
        library.bus.call(command)
    assert (stopped.value.code, late.value.code) == (Code.CANCELLED, Code.TIMED_OUT)
    assert library.bus.call(command).jpeg


def test_requests_run_one_at_a_time(library, project, monkeypatch):
    inside, most, read = [], [], frames.frame_at

    def watched(*arguments):
        inside.append(None)
        image = read(*arguments)
        most.append(len(inside))
        inside.pop()
        return image

    monkeypatch.setattr(frames, "frame_at", watched)
    calls = [library.bus.submit(GetFrame(project_id=project.id, time_ms=400)) for _ in range(6)]
    assert all(call.result().jpeg for call in calls)
    assert most == [1] * 6
