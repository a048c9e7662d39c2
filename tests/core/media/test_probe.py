import os
import socket
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.stream import Disposition

from core.errors import Code, DubroomError
from core.media.formats import default_format, format_of
from core.media.probe import probe
from core.media.truncation import check_whole
from tests.support.media import tone, write_sound, write_video, write_wav


def refusal(path):
    with pytest.raises(DubroomError) as caught:
        check_whole(path)
    return caught.value


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "webm", "ts", "flv"])
def test_length_is_counted_from_the_first_timestamp(tmp_path, extension):
    path = write_video(tmp_path / f"late.{extension}", tone(3), start=10)
    check_whole(path)
    assert probe(path).duration_ms == pytest.approx(3000, abs=50)
    assert probe(path).start_ms == pytest.approx(10_000, abs=30)


def test_a_live_recording_with_no_stated_length_is_measured(tmp_path):
    path = write_video(tmp_path / "live.webm", tone(3), options={"live": "1"})
    with av.open(path) as container:
        assert container.duration is None
    check_whole(path)
    assert probe(path).duration_ms == pytest.approx(3000, abs=20)


def test_a_variable_rate_file_with_no_header_is_measured(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.2, 96000)
    path = write_sound(tmp_path / "stream.aac", np.concatenate([np.zeros(96000), noise]))
    assert probe(path).duration_ms == pytest.approx(4000, abs=50)


@pytest.mark.parametrize(
    ("counter_clockwise", "flip", "rotation", "size"),
    [(0, False, 0, (128, 48)), (-90, False, 90, (48, 128)), (180, False, 180, (128, 48)), (0, True, 0, (128, 48))],
)
def test_the_picture_is_described_as_shown(tmp_path, counter_clockwise, flip, rotation, size):
    def configure(container):
        container.streams[0].set_display_rotation(counter_clockwise, hflip=flip)
        container.streams[0].codec_context.sample_aspect_ratio = Fraction(2)

    picture = probe(write_video(tmp_path / "turned.mp4", configure=configure)).picture
    assert (picture.rotation, picture.mirrored, (picture.width, picture.height)) == (rotation, flip, size)
    assert (picture.fps, picture.frame_count, picture.codec, picture.hdr) == (10, 10, "h264", False)


def test_cover_art_is_no_picture(tmp_path):
    def configure(container):
        container.streams[0].disposition = Disposition.attached_pic
        container.streams[0].pix_fmt = "rgb24"

    path = write_video(tmp_path / "song.mp3", tone(1), fps=1, video_codec="png", configure=configure)
    with av.open(path) as container:
        assert container.streams.video
    assert probe(path).picture is None


def test_the_track_marked_default_is_the_default(tmp_path):
    def configure(container):
        container.streams[2].disposition = Disposition.default
        container.streams[2].metadata.update(language="fra", title="Cinéma")

    info = probe(write_video(tmp_path / "two.mkv", tone(1), more_tracks=[np.zeros((48000, 6))], configure=configure))
    track = info.audio_track(None)
    assert (track.language, track.title, track.channels, track.has_centre) == ("fra", "Cinéma", 6, True)
    assert not info.audio_track(0).default
    assert info.audio_track(2) is None


def test_tags_in_a_legacy_encoding_are_no_error(tmp_path):
    path = write_video(tmp_path / "old.mkv", tone(1), configure=lambda each: each.metadata.update(title="cafX"))
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert probe(path).picture


@pytest.mark.parametrize("name", ["1. 23/视频，测试 a.mp4", "100%d.mp4", "-x.mp4"])
def test_odd_names_are_only_names(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    assert probe(write_video(tmp_path / name, tone(1))).duration_ms == 1000


def test_a_changed_file_is_probed_again(tmp_path):
    assert probe(write_wav(tmp_path / "a.wav", tone(1))).duration_ms == 1000
    assert probe(write_wav(tmp_path / "a.wav", tone(2))).duration_ms == 2000


def test_what_is_no_media_is_refused_with_its_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("Not a video.\n" * 200)
    assert refusal(tmp_path / "gone.mp4").code == Code.VIDEO_NOT_FOUND
    assert "empty.mp4 is empty" in refusal(tmp_path / "empty.mp4").message
    assert "not a video or sound file" in refusal(tmp_path / "notes.mp4").message
    assert "folder" in refusal(tmp_path).message


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    assert "not a file" in refusal(tmp_path / "pipe.mp4").message


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", None),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", None),
        ("a.webm", None),
        ("a.avi", None),
        ("a.flv", None),
        ("a.wav", None),
        ("a.flac", None),
        ("a.mp3", None),
        ("a.ogg", None),
    ],
)
def test_half_a_file_is_refused(tmp_path, name, options):
    write = write_sound if name in ("a.wav", "a.flac", "a.mp3", "a.ogg") else write_video
    path = write(tmp_path / name, tone(5, rate=16000), rate=16000, options=options)
    check_whole(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    error = refusal(path)
    assert error.code == Code.VIDEO_UNREADABLE
    assert "incomplete" in error.message


def test_a_file_that_claims_to_last_for_days_is_refused(tmp_path):
    assert "longer than 48 hours" in refusal(write_video(tmp_path / "a.mkv", tone(1), sound_start=200_000)).message


@pytest.mark.parametrize("extension", ["mp4", "m3u8", "ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_never_leads_to_another_file(tmp_path, extension, playlist):
    write_video(tmp_path / "other.ts", tone(1))
    (tmp_path / f"list.{extension}").write_text(playlist)
    assert refusal(tmp_path / f"list.{extension}").code == Code.VIDEO_UNREADABLE


def test_a_pattern_never_leads_to_numbered_pictures(tmp_path):
    write_video(tmp_path / "p%d.png", video_codec="png", configure=lambda c: setattr(c.streams[0], "pix_fmt", "rgb24"))
    (tmp_path / "p%d.png").write_text("pattern")
    assert (tmp_path / "p1.png").exists()
    assert refusal(tmp_path / "p%d.png").code == Code.VIDEO_UNREADABLE


def test_protocols_are_not_followed(tmp_path):
    other = write_video(tmp_path / "other.ts", tone(1))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for name in (f"concat:{other}", f"file:{other}", f"http://127.0.0.1:{server.getsockname()[1]}/a.mp4"):
            assert refusal(Path(name)).code == Code.VIDEO_NOT_FOUND
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_source_keeps_its_format_where_that_can_be_written():
    assert format_of(Path("A.MOV")) == "mov"
    assert format_of(Path("a.avi")) is None
    assert [default_format(Path(name), True) for name in ("a.mkv", "a.avi", "a.ogg")] == ["mkv", "mp4", "mp4"]
    assert [default_format(Path(name), False) for name in ("a.mp3", "a.webm")] == ["mp3", "m4a"]
