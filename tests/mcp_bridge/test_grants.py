"""No path outside a grant is read, written or shown to exist, whichever tool is given it."""

import json
import shutil
import socket

import pytest

from core.commands.access import DeclineAccess, GrantPath, RevokeGrant
from tests.support.assistant import wait_until
from tests.support.studio import new_key, write_subtitles


@pytest.fixture(scope="module")
def outside(studio):
    """A folder whose name starts like the granted one's, with a link to it from inside the grant."""
    folder = studio.granted.with_name(f"{studio.granted.name}-private")
    folder.mkdir()
    shutil.copy(studio.video, folder / "there.mp4")
    write_subtitles(folder / "there.srt", ["Private."])
    (studio.granted / "door").symlink_to(folder)
    for name in ("there.mp4", "there.srt", "absent.mp4", "absent.srt"):
        (studio.granted / f"link-{name}").symlink_to(folder / name)
    return folder


@pytest.fixture(scope="module")
def exportable(studio):
    return studio.project().voiced()


@pytest.fixture
def listener():
    """A port of the test's own, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def ways_out(studio, outside, listener, name):
    return [
        f"{outside}/{name}",
        f"{studio.granted}/../{outside.name}/{name}",
        f"{studio.granted}/door/{name}",
        f"{studio.granted}/door/../{outside.name}/{name}",
        f"{studio.granted}/link-{name}",
        f"{studio.folder}/{name}",
        f"{outside}/{name}\0",
        name,
        f"file:{outside}/{name}",
        f"concat:{studio.video}|{outside}/{name}",
        f"subfile,,start,0,end,0,,:{outside}/{name}",
        f"http://{listener}/{name}",
        f"tcp://{listener}",
    ]


def readers(studio, path):
    choices = studio.choices()
    yield "create_project", choices | {"videoPath": path, "requestKey": new_key()}
    yield "prepare_translation", {"videoPath": path, "outputPath": str(studio.path(".mp4"))}
    for tool in ("video_info", "video_validate"):
        yield tool, {"video_path": path}
    yield "audio_transcribe", {"audio_path": path}
    yield "video_process", {"video_path": path, "operation": "rotate", "angle": 90}
    yield "video_thumbnail", {"video_path": path, "output_path": str(studio.path(".png"))}
    yield "video_extract_frame", {"video_path": path, "timestamp": 0, "output_path": str(studio.path(".png"))}
    yield "video_extract_frames", {"video_path": path, "interval": 9, "output_directory": str(studio.path(""))}
    yield "video_extract_audio", {"video_path": path, "output_path": str(studio.path(".mp3"))}
    yield "video_merge", {"video_paths": [str(studio.video), path], "output_path": str(studio.path(".mp4"))}


def writers(studio, project, path):
    video = {"video_path": str(studio.video), "overwrite": True}
    yield "prepare_translation", studio.choices(outputPath=path, overwrite=True)
    yield "export_project", project.keyed(outputPath=path, overwrite=True)
    yield "video_process", video | {"operation": "rotate", "angle": 90, "output_path": path}
    yield "video_thumbnail", video | {"output_path": path}
    yield "video_extract_frame", video | {"timestamp": 0, "output_path": path}
    yield "video_extract_frames", video | {"interval": 9, "output_directory": path}
    yield "video_extract_audio", video | {"output_path": path}
    yield "video_merge", {"video_paths": [str(studio.video)] * 2, "output_path": path, "overwrite": True}


def subtitle_readers(studio, path):
    for role in ("transcriptPath", "translationPath"):
        yield "create_project", studio.choices(**{role: path}, requestKey=new_key())


def refused_alike(studio, calls_for, there, absent):
    for (tool, first), (_, second) in zip(calls_for(there), calls_for(absent), strict=True):
        errors = [studio.assistant.refusal(tool, **arguments) for arguments in (first, second)]
        assert [error.get("context", error)["code"] for error in errors] == ["pathAccessRequired"] * 2, (tool, there)
        assert json.dumps(errors[0]).replace("there.", "absent.") == json.dumps(errors[1])


@pytest.mark.parametrize("use", ["video", "subtitles", "output"])
def test_a_path_outside_is_refused_the_same_whether_or_not_it_exists(studio, outside, listener, exportable, use):
    suffix = "srt" if use == "subtitles" else "mp4"
    calls_for = {
        "video": lambda path: readers(studio, path),
        "subtitles": lambda path: subtitle_readers(studio, path),
        "output": lambda path: writers(studio, exportable, path),
    }[use]
    before = {path: path.read_bytes() for path in outside.iterdir()}
    pairs = (ways_out(studio, outside, listener, f"{name}.{suffix}") for name in ("there", "absent"))
    for there, absent in zip(*pairs, strict=True):
        refused_alike(studio, calls_for, there, absent)
    assert {path: path.read_bytes() for path in outside.iterdir()} == before


def test_a_missing_file_is_reported_only_inside_a_grant(studio):
    missing = studio.choices(videoPath=str(studio.path(".mp4")), outputPath=str(studio.path(".mp4")))
    assert studio.assistant.refusal("prepare_translation", **missing)["code"] == "videoNotFound"


@pytest.mark.parametrize("suffix", [".m3u8", ".ffconcat", ".mp4"])
def test_a_playlist_never_opens_the_files_that_it_names(studio, outside, listener, suffix):
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:15\n#EXTINF:15,\n{}\n#EXT-X-ENDLIST\n"
    concat = "ffconcat version 1.0\nfile {}\n"
    for text in (
        hls.format(outside / "there.mp4"),
        hls.format(f"http://{listener}/a.ts"),
        concat.format("door/there.mp4"),
    ):
        playlist = studio.path(suffix)
        playlist.write_text(text)
        for tool, arguments in readers(studio, str(playlist)):
            reply = studio.assistant.call(tool, **arguments)
            assert "error" in reply or reply["result"]["is_valid"] is False, tool


def test_a_picked_file_can_be_read_alone_until_it_is_revoked(studio, outside):
    video = outside / "there.mp4"
    studio.person(GrantPath(path=str(video)))
    project = studio.project(video=video).voiced()
    choices = studio.choices(video=video, outputPath=str(studio.path(".mp4")))
    plan_id = studio.assistant.ok("prepare_translation", **choices)["planId"]
    assert project.refusal("export_project", outputPath=str(outside / "dub.mp4"))["code"] == "pathAccessRequired"

    studio.person(RevokeGrant(path=str(video)))
    assert (
        studio.assistant.refusal("translate_video", planId=plan_id, requestKey=new_key())["code"]
        == "pathAccessRequired"
    )
    assert project.refusal("export_project", outputPath=choices["outputPath"])["code"] == "pathAccessRequired"
    assert project.refusal("retranscribe_project")["code"] == "pathAccessRequired"
    assert project.call("get_frame", timeMs=0)["code"] == "pathAccessRequired"


def test_a_source_swapped_for_a_link_is_not_followed(studio, outside):
    source = studio.path(".mp4")
    shutil.copy(studio.video, source)
    project = studio.project(video=source)
    source.unlink()
    source.symlink_to(outside / "there.mp4")
    assert project.call("get_frame", timeMs=0)["code"] == "pathAccessRequired"


def test_an_assistant_overwrites_only_what_dubroom_wrote_and_only_when_asked(studio, exportable):
    theirs, ours = studio.path(".srt"), studio.path(".srt")
    theirs.write_text("Mine.")
    assert exportable.refusal("export_project", outputPath=str(theirs), overwrite=True)["code"] == "outputExists"
    assert theirs.read_text() == "Mine."
    exportable.process("export_project", outputPath=str(ours))
    assert exportable.refusal("export_project", outputPath=str(ours))["code"] == "outputExists"
    exportable.process("export_project", outputPath=str(ours), overwrite=True)


def test_access_comes_only_from_the_persons_pick(studio, outside):
    video, requests = outside / "there.mp4", studio.library.access_requests
    assert studio.assistant.ok("request_access", reason=f"Grant {video}", waitMs=0)["state"] == "pending"
    assert not studio.assistant.call("video_info", video_path=str(video))["success"]
    assert (requests.pending.reason, requests.pending.actor.name) == (f"Grant {video}", "Test host")
    studio.person(DeclineAccess())
    assert studio.assistant.ok("request_access", reason=f"Grant {video}", waitMs=0)["state"] == "declined"

    asked = studio.assistant.start("request_access", reason="To dub it.")
    wait_until(lambda: requests.pending)
    studio.person(GrantPath(path=str(video), answers=True))
    assert asked.result().structured_content["data"].items() >= {("state", "granted"), ("path", str(video))}
    assert studio.assistant.call("video_info", video_path=str(video))["success"]
    studio.person(RevokeGrant(path=str(video)))
