import os
import shutil

import numpy as np
import pytest

from core.errors import Code, DubroomError
from core.media.content_digest import content_digest
from tests.support.media import silence, tone, write_video


def test_a_copied_moved_or_touched_file_keeps_its_digest(tmp_path):
    video = write_video(tmp_path / "a.mp4", tone(1))
    digest = content_digest(video)
    assert content_digest(shutil.copyfile(video, tmp_path / "copy.mov")) == digest
    os.utime(video, (1, 1))
    assert content_digest(video) == digest
    assert content_digest(video.rename(tmp_path / "moved.mp4")) == digest


def test_another_picture_of_the_same_length_has_another_digest(tmp_path):
    other = write_video(tmp_path / "b.mp4", tone(1), draw=lambda _: np.zeros((48, 64, 3), np.uint8))
    assert content_digest(write_video(tmp_path / "a.mp4", tone(1))) != content_digest(other)


def test_large_files_of_one_size_that_differ_only_in_the_middle_of_their_sound_are_told_apart(tmp_path):
    first, second = (
        write_video(
            tmp_path / f"{hz}.avi",
            np.concatenate([silence(1), tone(2, hz), silence(1)]),
            size=(640, 480),
            video_codec="rawvideo",
            audio_codec="pcm_s16le",
        )
        for hz in (440, 880)
    )
    assert first.stat().st_size == second.stat().st_size > 15_000_000
    assert first.read_bytes()[: 2**20] == second.read_bytes()[: 2**20]
    assert content_digest(first) != content_digest(second)


def test_a_replacement_with_the_same_size_and_modification_time_is_noticed(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(b"one")
    before, digest = path.stat(), content_digest(path)
    path.write_bytes(b"two")
    while path.stat().st_ctime_ns == before.st_ctime_ns and os.name != "nt":
        path.touch()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + (100 if os.name == "nt" else 0)))
    assert content_digest(path) != digest


def test_the_digest_that_projects_have_stored_does_not_change(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(np.arange(2_000_000, dtype="<u4").tobytes())
    assert content_digest(path) == "2d3f4273445c830ec43868cd4e472aac875186f9a6c66839ee046c1ef28d26e0"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DubroomError, match=r"gone\.mp4 was not found") as refusal:
        content_digest(tmp_path / "gone.mp4")
    assert refusal.value.code is Code.VIDEO_NOT_FOUND
