"""The video tools as an assistant meets them: a real client, through the real proxy."""

import json
import multiprocessing
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core.commands.access import GrantPath
from core.commands.settings import ChangeSettings
from core.commands.video_tools import base, stills
from core.commands.video_tools.editing import ProcessVideo
from core.engines.models import catalog
from core.engines.voice.device import speak
from core.jobs.queue import new_job
from core.media.editing import parts
from core.media.editing.output import Output
from core.media.probe import probe
from core.model.history import PERSON
from core.model.job import MODELS
from core.model.speech import Utterance
from tests.support.assistant import wait_until
from tests.support.clips import number_in, numbered_clip, numbers
from tests.support.media import read_sound, tone, write_sound, write_video
from tests.support.models import real_models


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def held(monkeypatch):
    """Makes an edit go on, with part of its file written, until it is cancelled or this is set."""
    release, write = threading.Event(), Output.write

    def slowly(self, tracks, duration_s, progress):
        write(self, tracks, duration_s, progress)
        while not release.wait(0.01):
            progress(0.5)

    monkeypatch.setattr(Output, "write", slowly)
    yield release
    release.set()


def test_info_describes_the_video_in_both_forms_of_the_reply(assistant, video):
    result = assistant.result("video_info", video_path=video)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.structured_content == {
        "success": True,
        "result": {
            "duration": 4.0,
            "width": 128,
            "height": 96,
            "fps": 25.0,
            "frame_count": 100,
            "video_codec": "h264",
            "audio_codec": "aac",
            "has_audio": True,
            "file_size_mb": round(Path(video).stat().st_size / 2**20, 3),
            "format": "mp4",
            "rotation": 0,
            "hdr": False,
        },
    }


@pytest.mark.parametrize(
    ("arguments", "name", "facts"),
    [
        ({"operation": "resize", "width": 64}, "clip_resized_64x48.mp4", (4, 64, 48)),
        ({"operation": "crop", "x": 28, "height": 50}, "clip_cropped_100x50+28+0.mp4", (4, 100, 50)),
        ({"operation": "rotate", "angle": 90}, "clip_rotated_90.mp4", (4, 96, 128)),
        ({"operation": "trim", "start": 1, "end": 3}, "clip_trimmed_1-3.mp4", (2, 128, 96)),
        ({"operation": "filter", "filter_type": "sepia", "amount": 0.5}, "clip_sepia.mp4", (4, 128, 96)),
        ({"operation": "convert", "output_format": "mov"}, "clip_converted.mov", (4, 128, 96)),
    ],
)
def test_each_operation_saves_beside_its_input(assistant, video, folder, arguments, name, facts):
    result = assistant.ok("video_process", video_path=video, **arguments)
    assert result["output_path"] == str(folder / name)
    assert (result["duration"], result["width"], result["height"]) == facts
    assert result["file_size_mb"] > 0 < result["processing_time"]
    assert names(folder) == ["clip.mp4", name]


def test_an_automatic_name_is_a_free_one_in_the_exports_folder_when_only_the_file_is_granted(
    assistant, library, root, outside, tmp_path
):
    library.bus.call(GrantPath(path=(alone := str(shutil.copy(outside, tmp_path / "alone.mp4")))))
    paths = [assistant.ok("video_process", video_path=alone, operation="trim", end=1)["output_path"] for _ in range(2)]
    assert paths == [str(root / "exports" / f"alone_trimmed_0-1{end}.mp4") for end in ("", "_2")]


def test_missing_folders_are_made_and_go_again_if_the_work_fails(assistant, video, folder):
    deep = folder / "new" / "folder"
    silent = str(write_video(folder / "silent.mp4"))
    assistant.refusal("video_extract_audio", video_path=silent, output_path=str(deep / "a.mp3"))
    assert names(folder) == ["clip.mp4", "silent.mp4"]
    assistant.ok("video_process", video_path=video, operation="trim", end=1, output_path=str(deep / "a.mp4"))
    assistant.ok("video_thumbnail", video_path=video, output_path=str(deep / "small" / "a.jpg"))
    assert (names(deep), names(deep / "small")) == (["a.mp4", "small"], ["a.jpg"])


def test_only_the_exports_folder_is_made_from_above_a_grant(assistant, library, video, root):
    (gone := root / "drive" / "videos").mkdir(parents=True)
    library.bus.call(GrantPath(path=str(gone)))
    shutil.rmtree(gone.parent)
    error = assistant.refusal("video_thumbnail", video_path=video, output_path=str(gone / "a.jpg"))
    assert (error["context"]["code"], gone.parent.exists()) == ("pathAccessRequired", False)
    library.bus.call(ChangeSettings(exports_folder=str(exports := root / "Videos" / "Dubroom")))
    try:
        assistant.ok("video_extract_frames", video_path=video, interval=9, output_directory=str(exports / "frames"))
    finally:
        library.bus.call(ChangeSettings(exports_folder=str(root / "exports")))
    assert names(exports / "frames") == ["frame_0000.png"]


def test_a_long_encoding_runs_in_a_worker_whose_crash_fails_only_that_job(assistant, video, folder, held, monkeypatch):
    monkeypatch.setattr(parts, "BRIEF_PIXELS", 0)  # `held` would stop an encoding in this process for good
    result = assistant.ok("video_process", video_path=video, operation="resize", width=64)
    assert numbers(result["output_path"]) == list(range(100))
    others = set(multiprocessing.active_children())
    call = assistant.start("video_process", video_path=video, operation="resize", width=4000)
    [worker] = wait_until(lambda: set(multiprocessing.active_children()) - others)
    worker.kill()
    assert call.result().structured_content["error"]["context"]["code"] == "workerCrashed"
    assert names(folder) == ["clip.mp4", "clip_resized_64x48.mp4"]


def test_merge_joins_in_order_and_an_odd_size_is_warned_of(assistant, video, folder):
    other = str(numbered_clip(folder / "other.mp4", 1, first=200))
    result = assistant.ok("video_merge", video_paths=[other, video], output_path=str(folder / "both.mp4"))
    assert result["duration"] == 5
    assert numbers(result["output_path"]) == [*range(200, 225), *range(100)]
    reply = assistant.call("video_process", video_path=other, operation="resize", width=63, height=47)
    assert (reply["result"]["width"], reply["warnings"][0]["code"]) == (63, "oddSize")


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("a.png", {}, "PNG"),
        ("a.JPEG", {}, "JPEG"),
        ("a.webp", {"format": "webp"}, "WEBP"),
        ("a", {"format": "jpg"}, "JPEG"),
        ("at_1.5", {"format": None}, "PNG"),
    ],
)
def test_a_frame_is_saved_in_the_format_named(assistant, video, folder, name, arguments, kind):
    path = str(folder / name)
    result = assistant.ok("video_extract_frame", video_path=video, timestamp=1.5, output_path=path, **arguments)
    assert result == {"output_path": path, "timestamp": 1.5, "width": 128, "height": 96}
    with Image.open(path) as image:
        assert (image.format, number_in(image)) == (kind, 37)


def test_frames_are_saved_at_each_interval_before_the_end(assistant, video, folder):
    result = assistant.ok(
        "video_extract_frames", video_path=video, interval=1, output_directory=str(folder / "a" / "b")
    )
    assert (result["frame_count"], result["timestamps"], result["truncated"]) == (4, [0, 1, 2, 3], False)
    assert result["output_paths"] == [str(folder / "a" / "b" / f"frame_000{n}.png") for n in range(4)]
    assert [number_in(Image.open(path)) for path in result["output_paths"]] == [0, 25, 50, 75]
    span = {"interval": 0.1, "start": 0.5, "end": 0.8, "format": "jpg", "output_directory": str(folder)}
    assert assistant.ok("video_extract_frames", video_path=video, **span)["timestamps"] == [0.5, 0.6, 0.7]


def test_a_long_list_of_frames_is_cut_to_fit_the_reply(assistant, video, folder):
    long_name = folder / ("é" * 100)
    reply = assistant.result("video_extract_frames", video_path=video, interval=0.025, output_directory=str(long_name))
    result = reply.structured_content["result"]
    assert (result["frame_count"], len(names(long_name)), result["truncated"]) == (160, 160, True)
    assert 0 < len(result["output_paths"]) == len(result["timestamps"]) < 160
    assert len(reply.model_dump_json().encode()) < 65_536


def test_frames_that_fail_part_way_leave_nothing(assistant, video, folder, monkeypatch):
    save = stills.image_bytes

    def until_full(image, image_format):
        if number_in(image) == 75:
            raise OSError(28, "No space left on device")
        return save(image, image_format)

    monkeypatch.setattr(stills, "image_bytes", until_full)
    error = assistant.refusal("video_extract_frames", video_path=video, interval=1, output_directory=str(folder / "a"))
    assert (error["type"], error["context"]["code"]) == ("VideoWriteError", "diskFull")
    assert names(folder) == ["clip.mp4"]


def test_a_thumbnail_is_320_wide_unless_told_otherwise(assistant, video, folder):
    automatic = assistant.ok("video_thumbnail", video_path=video, output_path=str(folder / "a.jpg"))
    chosen = assistant.ok("video_thumbnail", video_path=video, output_path=str(folder / "b.png"), timestamp=2, width=64)
    with Image.open(folder / "a.jpg") as first, Image.open(folder / "b.png") as second:
        assert (first.size, number_in(first)) == ((320, 240), round(automatic["timestamp"] * 25))
        assert (second.size, number_in(second), chosen["height"]) == ((64, 48), 50, 48)


def test_the_bit_rate_and_the_extension_decide_the_extracted_sound(assistant, video, folder):
    for bitrate in (64, 192):
        path = folder / f"{bitrate}.mp3"
        result = assistant.ok("video_extract_audio", video_path=video, output_path=str(path), bitrate=f"{bitrate}k")
        assert path.stat().st_size * 8 / result["duration"] / 1000 == pytest.approx(bitrate, rel=0.05)
    assistant.ok("video_extract_audio", video_path=video, output_path=str(folder / "a.wav"))
    assert probe(folder / "a.wav").audio_tracks[0].codec == "pcm_s16le"


@pytest.mark.slow
def test_extracted_sound_is_transcribed_a_page_at_a_time(assistant, folder, monkeypatch):
    models = real_models("whisper-tiny", "piper:en_US-ljspeech-medium")
    texts = ["The weather is very good today.", "We will walk to the river after lunch."]
    sounds = []
    for text in texts:
        [spoken] = speak([Utterance("key", text, "en", "piper:en_US-ljspeech-medium")], models)
        (folder / "line.wav").write_bytes(spoken.wav)
        sounds += [read_sound(folder / "line.wav"), np.zeros(48000, np.float32)]
    video, audio = str(write_video(folder / "talk.mp4", np.concatenate(sounds))), str(folder / "talk.mp3")
    assistant.ok("video_extract_audio", video_path=video, output_path=audio)
    monkeypatch.setattr(catalog, "recognisers", lambda is_installed: [catalog.find_model("whisper-tiny")])
    monkeypatch.setattr(base, "LIST_BUDGET_BYTES", 400)
    first = assistant.call("audio_transcribe", audio_path=audio)["result"]
    first = assistant.finish(first["job_id"])["data"]["result"] if "job_id" in first else first
    rest = assistant.ok("audio_transcribe", audio_path=audio, start=first["next_start"])
    assert (first["language"], rest["next_start"]) == ("en", None)
    assert "very good today" in first["text"]
    assert "the river" in rest["text"]
    assert assistant.ok("audio_transcribe", audio_path=audio, language="EN")["language"] == "en"
    assert rest["segments"][0]["start"] == pytest.approx(len(sounds[0]) / 48000 + 1, abs=0.4)


def test_validate_passes_a_whole_video(assistant, video):
    expected = {"is_valid": True, "has_audio": True, "format": "mp4", "codec": "h264", "reason": None}
    assert assistant.ok("video_validate", video_path=video) == expected


@pytest.mark.parametrize(
    ("name", "spoil", "reason"),
    [
        ("index-last.mp4", lambda data: data[: len(data) // 2], "incomplete"),
        ("index-first.mp4", lambda data: data[: len(data) * 9 // 10], "incomplete"),
        ("half.mkv", lambda data: data[: len(data) // 2], "incomplete"),
        ("half.avi", lambda data: data[: len(data) // 2], "incomplete"),
        ("zeroed.mp4", lambda data: data[:20_000] + bytes(3000) + data[23_000:], "corrupt near"),
        ("zeroed.mkv", lambda data: data[:20_000] + bytes(3000) + data[23_000:], "corrupt near"),
        ("scrambled.ts", lambda data: data[:20_000] + data[20_000:24_000][::-1] + data[24_000:], "corrupt near"),
        ("text.mp4", lambda data: b"Not a video.", "not a video"),
        ("empty.mp4", lambda data: b"", "is empty"),
    ],
)
def test_validate_says_why_a_file_is_not_valid(assistant, folder, name, spoil, reason):
    path = numbered_clip(folder / name, 2, options={"movflags": "+faststart"} if "first" in name else None)
    assert assistant.ok("video_validate", video_path=str(path))["is_valid"]
    path.write_bytes(spoil(path.read_bytes()))
    result = assistant.ok("video_validate", video_path=str(path))
    assert not result["is_valid"]
    assert reason in result["reason"]


PROCESSING, FRAMES, FORMAT = "VideoProcessingError", "FrameExtractionError", "UnsupportedFormatError"


@pytest.mark.parametrize(
    ("tool", "arguments", "kind", "field", "words"),
    [
        ("process", {"operation": "crop", "x": 100, "width": 29}, PROCESSING, "width", "width must be at most 28"),
        ("process", {"operation": "crop", "y": 96, "height": 1}, PROCESSING, "y", "y must be at most 95"),
        ("process", {"operation": "trim", "start": 2, "end": 1}, PROCESSING, "end", "after start, which is 2"),
        ("process", {"operation": "trim", "start": 4}, PROCESSING, "start", "before the video's end, at 4.0 s"),
        ("process", {"operation": "trim", "end": 5}, PROCESSING, "end", "at most 4.0 s"),
        ("process", {"operation": "resize"}, PROCESSING, "width", "resize needs width or height"),
        ("process", {"operation": "resize", "width": 0}, PROCESSING, "width", "at least 1"),
        ("process", {"operation": "resize", "width": 64, "end": 1}, PROCESSING, "end", "does not apply to resize"),
        ("process", {"operation": "filter", "filter_type": "blur", "amount": -1}, PROCESSING, "amount", "at least 0"),
        ("process", {"operation": "convert", "output_format": "gif"}, FORMAT, "output_format", "'webm'"),
        ("process", {"operation": "convert", "output_path": "a.gif"}, FORMAT, "output_path", ".webm"),
        ("extract_frame", {"timestamp": 4.5, "output_path": "a.png"}, FRAMES, "timestamp", "at most 4.0 s"),
        ("extract_frame", {"timestamp": 1, "output_path": "a.png", "format": "jpg"}, FORMAT, "format", "ends in .png"),
        ("extract_frames", {"interval": 0, "output_directory": "a"}, FRAMES, "interval", "more than 0"),
        ("extract_frames", {"interval": 0.0001, "output_directory": "a"}, FRAMES, "interval", "10000 frames"),
        ("thumbnail", {"timestamp": 9, "output_path": "a.jpg"}, FRAMES, "timestamp", "at most 4.0 s"),
        (
            "extract_audio",
            {"bitrate": "loud", "output_path": "a.mp3"},
            "AudioExtractionError",
            "bitrate",
            "32k to 320k",
        ),
        (
            "process",
            {"operation": "trim", "end": 1, "output_path": "clip.mp4", "overwrite": True},
            "VideoWriteError",
            "output_path",
            "source",
        ),
    ],
)
def test_a_bad_argument_is_refused_by_name_with_its_limit(
    assistant, video, folder, tool, arguments, kind, field, words
):
    paths = {name: str(folder / arguments[name]) for name in ("output_path", "output_directory") if name in arguments}
    error = assistant.refusal(f"video_{tool}", video_path=video, **arguments | paths)
    assert (error["type"], error["context"]["field"], error["context"]["video_path"]) == (kind, field, video)
    assert words in error["message"]
    assert names(folder) == ["clip.mp4"]


def test_a_file_that_lacks_what_a_tool_needs_is_refused(assistant, folder):
    silent, sound = str(write_video(folder / "silent.mp4")), str(write_sound(folder / "sound.mp3", tone(1)))
    error = assistant.refusal("video_extract_audio", video_path=silent, output_path=str(folder / "a.mp3"))
    assert (error["type"], error["context"]["code"]) == ("AudioExtractionError", "noAudio")
    assert assistant.refusal("audio_transcribe", audio_path=silent)["context"]["code"] == "noAudio"
    assert "has no picture" in assistant.refusal("video_info", video_path=sound)["message"]
    missing = assistant.refusal("video_validate", video_path=str(folder / "missing.mp4"))
    assert (missing["type"], missing["context"]["code"]) == ("VideoReadError", "videoNotFound")
    assert names(folder) == ["silent.mp4", "sound.mp3"]


def test_no_tool_reads_or_writes_outside_a_grant(assistant, video, folder, outside, root):
    (folder / "link.mp4").symlink_to(outside)
    before = names(root)
    tools = {
        "video_process": ({"operation": "rotate", "angle": 90}, "output_path", "a.mp4"),
        "video_extract_frame": ({"timestamp": 0}, "output_path", "a.png"),
        "video_extract_frames": ({"interval": 1}, "output_directory", "a"),
        "video_thumbnail": ({}, "output_path", "a.jpg"),
        "video_extract_audio": ({}, "output_path", "a.mp3"),
    }

    def denied(tool, **arguments):
        error = assistant.refusal(tool, **arguments)
        assert error["context"]["code"] == "pathAccessRequired"
        return error["type"]

    for path in (str(outside), str(root / "missing.mp4"), str(folder / "link.mp4")):
        for tool, (arguments, field, name) in tools.items():
            assert denied(tool, video_path=path, **arguments, **{field: str(folder / name)}) == "VideoReadError"
        assert denied("video_info", video_path=path) == denied("video_validate", video_path=path) == "VideoReadError"
        assert denied("audio_transcribe", audio_path=path) == "VideoReadError"
        assert denied("video_merge", video_paths=[video, path], output_path=str(folder / "a.mp4")) == "VideoReadError"
    for tool, (arguments, field, name) in tools.items():
        assert denied(tool, video_path=video, **arguments, **{field: str(root / name)}) == "VideoWriteError"
    assert denied("video_merge", video_paths=[video], output_path=str(root / "a.mp4")) == "VideoWriteError"
    assert (names(root), names(folder)) == (before, ["clip.mp4", "link.mp4"])


def test_only_dubrooms_own_file_is_overwritten_and_only_when_asked(assistant, video, folder):
    frames = {"video_path": video, "interval": 2, "output_directory": str(folder)}
    assistant.ok("video_extract_frames", **frames)
    error = assistant.refusal("video_extract_frames", **frames)
    assert (error["type"], error["context"]["code"]) == ("VideoWriteError", "outputExists")
    assistant.ok("video_extract_frames", **frames, start=1, overwrite=True)
    assert number_in(Image.open(folder / "frame_0000.png")) == 25
    (folder / "frame_0001.png").write_text("The user's own.")
    assert (
        "not a file that Dubroom wrote"
        in assistant.refusal("video_extract_frames", **frames, overwrite=True)["message"]
    )
    assert number_in(Image.open(folder / "frame_0000.png")) == 25


def test_slow_work_answers_with_a_job_that_has_the_result_in_the_end(assistant, video, folder, held, monkeypatch):
    monkeypatch.setattr(base, "ANSWER_WITHIN_S", 0.05)
    running = assistant.ok("video_process", video_path=video, operation="trim", end=1)
    assert running == {"status": "running", "job_id": running["job_id"]}
    held.set()
    result = assistant.finish(running["job_id"])["data"]["result"]
    assert result["output_path"] == result["path"] == str(folder / "clip_trimmed_0-1.mp4")
    assert (result["duration"], result["mimeType"]) == (1, "video/mp4")


def test_cancelling_the_job_leaves_no_file(assistant, video, folder, held, monkeypatch):
    monkeypatch.setattr(base, "ANSWER_WITHIN_S", 0.05)
    job_id = assistant.ok("video_merge", video_paths=[video] * 2, output_path=str(folder / "a.mp4"))["job_id"]
    wait_until(lambda: len(names(folder)) == 2)
    assistant.ok("cancel_job", jobId=job_id)
    assert assistant.finish(job_id)["state"] == "cancelled"
    assert names(folder) == ["clip.mp4"]


def test_cancelling_the_call_stops_the_work_and_leaves_no_file(assistant, library, video, folder, held):
    call = assistant.start("video_process", video_path=video, operation="trim", end=1)
    wait_until(lambda: library.jobs.active() and len(names(folder)) == 2)
    call.cancel()
    wait_until(lambda: not library.jobs.active())
    assert names(folder) == ["clip.mp4"]


def test_a_person_needs_no_grant_for_an_output_and_does_not_wait_for_dubbing(library, video, tmp_path):
    dubbing = library.jobs.submit(new_job("dub", PERSON), lambda run: run.stop.wait(60) and None, [MODELS])
    try:
        command = ProcessVideo(video_path=video, operation="trim", end=1.0, output_path=str(tmp_path / "mine.mp4"))
        job = library.jobs.wait(library.bus.call(command).data.job_id, 60)
        assert numbers(job.result["output_path"]) == list(range(25))
    finally:
        library.jobs.wait(library.jobs.cancel(dubbing.id).id, 60)
