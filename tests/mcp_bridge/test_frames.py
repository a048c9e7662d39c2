"""Looking at the source's picture, and the replies of the video tools."""

import base64
import io
import json
import shutil
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from core.commands import frames
from core.commands.access import GrantPath, RevokeGrant
from tests.support.media import write_video


def frame(assistant, project, **arguments):
    result = assistant.result("get_frame", projectId=project.id, **arguments)
    (image,) = [block for block in result.content if block.type == "image"]
    jpeg = base64.b64decode(image.data)
    assert image.mime_type == "image/jpeg"
    return result.structured_content, Image.open(io.BytesIO(jpeg), formats=["JPEG"]), len(jpeg)


def test_a_frame_comes_as_a_jpeg_with_its_facts_and_leaves_no_trace(studio, assistant, project):
    before = project.state(), set(studio.granted.iterdir()), assistant.ok("list_jobs")
    reply, picture, size = frame(assistant, project, timeMs=5100)
    assert reply["data"] == {
        "projectId": project.id,
        "requestedTimeMs": 5100,
        "width": 64,
        "height": 48,
        "mimeType": "image/jpeg",
        "bytes": size,
    }
    assert picture.size == (64, 48)
    assert picture.getpixel((9, 9)) == pytest.approx((80, 80, 80), abs=4)  # the tenth frame's grey
    assert reply["revision"] == project.revision
    assert "list_segments" in reply["next"]
    assert (project.state(), set(studio.granted.iterdir()), assistant.ok("list_jobs")) == before


def test_a_frame_is_1280_pixels_by_default_and_never_over_1920_by_1080(studio):
    project = studio.project(lines=1, video=write_video(studio.path(".mp4"), seconds=2, size=(2560, 1440), fps=1))
    for bounds, size in [
        ({}, (1280, 720)),
        ({"maxWidth": 9999, "maxHeight": 9999}, (1920, 1080)),
        ({"maxWidth": 320}, (320, 180)),
        ({"maxHeight": 90}, (160, 90)),
    ]:
        assert frame(studio.assistant, project, timeMs=0, **bounds)[1].size == size


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({}, "timeMs"),
        ({"timeMs": -1}, "timeMs"),
        ({"timeMs": 1.5}, "timeMs"),
        ({"timeMs": "0"}, "timeMs"),
        ({"timeMs": 16_000}, "timeMs"),
        ({"timeMs": 0, "maxWidth": 0}, "maxWidth"),
        ({"timeMs": 0, "path": "/a.mp4"}, "arguments"),
    ],
)
def test_a_bad_frame_request_names_its_argument(project, arguments, field):
    assert {"code": "invalidInput", "field": field}.items() <= project.call("get_frame", **arguments)["error"].items()


def test_a_frame_needs_the_sources_grant(studio, tmp_path):
    video = shutil.copy(studio.video, tmp_path.resolve())
    studio.person(GrantPath(path=video))
    project = studio.project(video=video)
    studio.person(RevokeGrant(path=video))
    reply = project.call("get_frame", timeMs=0)
    assert reply["code"] == "pathAccessRequired"
    assert "list_segments" in reply["next"]
    assert "timeMs" in reply["next"]


def test_frames_asked_for_together_or_given_up_on_do_not_get_in_each_others_way(studio, assistant, project):
    calls = [assistant.start("get_frame", projectId=project.id, timeMs=1000 * second) for second in range(8)]
    for call in calls[::2]:
        call.cancel()
    assert [call.result().structured_content["data"]["requestedTimeMs"] for call in calls[1::2]] == [
        1000,
        3000,
        5000,
        7000,
    ]


def test_a_video_tool_answers_in_its_own_shape(studio, assistant):
    result = assistant.result("video_info", video_path=str(studio.video))
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.structured_content.keys() == {"success", "result"}
    assert result.structured_content["result"].items() >= {("width", 64), ("has_audio", True)}

    missing = str(studio.path(".mp4"))
    result = assistant.result("video_process", video_path=missing, operation="rotate", angle=90)
    assert result.is_error
    assert json.loads(result.content[0].text) == result.structured_content
    error = result.structured_content["error"]
    assert (result.structured_content["success"], error["type"]) == (False, "VideoReadError")
    assert error["context"].items() >= {("video_path", missing), ("operation", "rotate"), ("code", "videoNotFound")}
    assert assistant.refusal("video_info")["context"]["field"] == "video_path"


def test_a_frame_is_upright_and_has_the_sources_display_aspect(studio):
    def turn_and_widen(container):
        container.streams.video[0].set_display_rotation(90)
        container.streams.video[0].codec_context.sample_aspect_ratio = Fraction(2)

    video = write_video(studio.path(".mp4"), seconds=2, configure=turn_and_widen)
    assert frame(studio.assistant, studio.project(lines=1, video=video), timeMs=0)[1].size == (48, 128)


def test_a_frame_that_would_be_too_heavy_comes_smaller(studio):
    noise = np.random.default_rng(1).integers(0, 256, (1080, 1920, 3), np.uint8)
    video = write_video(studio.path(".mp4"), seconds=1, size=(1920, 1080), fps=1, draw=lambda number: noise)
    reply, picture, size = frame(studio.assistant, studio.project(lines=1, video=video), timeMs=0, maxWidth=1920)
    assert picture.width == reply["data"]["width"] < 1920
    assert size * 4 / 3 < 1_000_000


def test_a_frame_has_a_deadline(project, monkeypatch):
    monkeypatch.setattr(frames, "DEADLINE_S", 0)
    assert project.call("get_frame", timeMs=5000)["code"] == "timedOut"


def test_the_log_holds_no_picture_or_text(studio, project, caplog):
    with caplog.at_level("INFO"):
        result = studio.assistant.result("get_frame", projectId=project.id, timeMs=0)
        project.edit({"op": "set_text", "id": 1, "targetText": "SECRET"})
        project.call("edit_segments", operations="SECRET")
    assert result.content[1].data[:40] not in caplog.text
    assert "SECRET" not in caplog.text
