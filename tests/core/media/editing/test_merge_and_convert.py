from fractions import Fraction

import av
import numpy as np
import pytest

from core.media.editing import sound_encoding
from core.media.editing.edits import convert, extract_sound, merge, trim
from core.media.editing.mp4_boxes import end_track
from core.media.probe import probe
from core.media.subtitles.embedded import read_track
from tests.support.clips import (
    colour_at,
    corners,
    flat_clip,
    frames,
    lateness_ms,
    no_progress,
    noise,
    number_in,
    numbered_clip,
    numbers,
    piece,
    quadrants,
    retimed,
    times,
    untouched,
    with_subtitles,
)
from tests.support.images import image_at
from tests.support.media import RATE, level_db, read_sound, tone, tone_db, write_video, write_wav

HALF_A_PACKET_MS = 11


def merged(sources, path):
    merge(sources, path, path.suffix[1:], no_progress)
    return path


def converted(source, path):
    convert(source, path, path.suffix[1:], no_progress)
    return path


def unbroken_sound(path):
    """As a player hears it that takes no notice of timestamps after the first."""
    with av.open(str(path)) as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def cues(path):
    return [(cue.start_ms, cue.end_ms, cue.text) for cue in read_track(path, 0).cues]


@pytest.mark.parametrize(
    "options",
    [{}, {"params": "crf=30:bframes=0"}, {"video_codec": "libx265", "params": "open-gop=1"}],
    ids=["alike", "other encoder settings", "hevc"],
)
def test_matching_clips_are_copied(tmp_path, options):
    codec = {name: value for name, value in options.items() if name == "video_codec"}
    sources = [numbered_clip(tmp_path / "a.mp4", 1, **codec), numbered_clip(tmp_path / "b.mp4", 1, first=25, **options)]
    result = merged([*sources, sources[0]], tmp_path / "merged.mp4")
    assert numbers(result) == [*range(50), *range(25)]
    assert times(result) == pytest.approx(np.arange(75) / 25)
    assert untouched(result, *sources) == 75
    assert number_in(image_at(result, 1700)) == 42
    assert abs(lateness_ms(result, 1.5, piece(noise(1, 25), 0.5))) <= HALF_A_PACKET_MS


@pytest.mark.parametrize("matching", [True, False])
def test_a_hundred_clips_do_not_drift(tmp_path, matching):
    rate = Fraction(30000, 1001)
    first = numbered_clip(tmp_path / "a.mp4", 7 * 1001 / 30000, fps=rate)
    other = first if matching else numbered_clip(tmp_path / "b.mkv", 0.28, size=(96, 72), sound=False)
    result = merged([first, other] * 49 + [other, first], tmp_path / "merged.mp4")
    last_at = 49 * 7 / rate + 50 * (7 / rate if matching else Fraction(28, 100))
    assert numbers(result)[-7:] == list(range(7))
    assert times(result)[-7] == pytest.approx(float(last_at), abs=0.001 if matching else 0.5 / rate)
    assert abs(lateness_ms(unbroken_sound(result), float(last_at) + 0.1, piece(noise(1), 0.1))) <= HALF_A_PACKET_MS


def test_a_silent_clip_gets_silence_and_the_picture_is_still_copied(tmp_path):
    silent, heard = numbered_clip(tmp_path / "a.mp4", 1, sound=False), numbered_clip(tmp_path / "b.mp4", 1, first=25)
    result = merged([silent, heard, silent], tmp_path / "merged.mp4")
    sound = unbroken_sound(result)
    assert untouched(result, silent, heard) == 75
    assert len(sound) / RATE == pytest.approx(3, abs=0.02)
    assert level_db(sound[: RATE - 2048]) < -80
    assert abs(lateness_ms(sound, 1.5, piece(noise(1, 25), 0.5))) <= HALF_A_PACKET_MS


def test_other_sizes_rates_rotations_and_sounds_are_fitted_to_the_first_clip(tmp_path):
    def turn(container):
        container.streams.video[0].set_display_rotation(-90)

    first = numbered_clip(tmp_path / "a.mp4", 1, sound=np.stack([noise(1)] * 2, axis=1))
    upright = write_video(tmp_path / "b.mov", tone(1, 500, rate=22050), rate=22050, draw=quadrants, configure=turn)
    faster = numbered_clip(tmp_path / "c.mp4", 1, fps=50, first=100)
    result = merged([first, upright, faster], tmp_path / "merged.mp4")
    info, image = probe(result), image_at(result, 1500)
    assert (info.picture.width, info.picture.height, info.picture.fps, info.duration_ms) == (128, 96, 25, 3000)
    assert (info.audio_tracks[0].channels, info.audio_tracks[0].sample_rate) == (2, RATE)
    assert [colour_at(image, across, 0.25) for across in (0.1, 0.35, 0.65, 0.9)] == ["K", "B", "R", "K"]
    assert numbers(result)[50:] == pytest.approx(list(range(100, 150, 2)), abs=1)
    assert tone_db(read_sound(result)[RATE + 4000 : 2 * RATE - 4000], 500) == pytest.approx(-15, abs=1)
    assert lateness_ms(result, 2.5, piece(noise(1, 100), 0.5)) == 0


def test_clips_in_different_colour_systems_keep_their_look(tmp_path):
    hlg = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}
    sources = [
        flat_clip(tmp_path / "hdr.mp4", (500, 470, 560), bits=10, **hlg),
        flat_clip(tmp_path / "601.mp4", (120, 90, 200), colorspace=6),
        flat_clip(tmp_path / "full.mp4", (60, 160, 100), colorspace=1, color_range=2),
    ]
    result = merged(sources, tmp_path / "merged.mp4")
    assert not probe(result).picture.hdr
    for number, source in enumerate(sources):
        expected = image_at(source, 0).getpixel((9, 9))
        assert image_at(result, 300 * number + 150).getpixel((9, 9)) == pytest.approx(expected, abs=4)


@pytest.mark.parametrize(
    ("extension", "picture", "sound"),
    [
        ("mp4", "h264", "aac"),
        ("mov", "h264", "aac"),
        ("mkv", "h264", "aac"),
        ("avi", "h264", "aac"),
        ("webm", "vp9", "opus"),
    ],
)
def test_convert_copies_what_the_container_takes_and_encodes_the_rest(tmp_path, extension, picture, sound):
    source = numbered_clip(tmp_path / "in.mp4", 2)
    result = converted(source, tmp_path / f"out.{extension}")
    info = probe(result)
    assert (info.picture.codec, info.audio_tracks[0].codec) == (picture, sound)
    assert extension.replace("mkv", "matroska") in info.format
    assert numbers(result) == list(range(50))
    assert untouched(result, source) == (0 if extension == "webm" else 50)
    assert abs(lateness_ms(result, 1, piece(noise(2), 1))) < 25
    back = converted(result, tmp_path / "back.mp4")
    assert numbers(back) == list(range(50))
    assert times(back) == pytest.approx(np.arange(50) / 25, abs=0.001)


@pytest.mark.parametrize("extension", ["avi", "webm", "mov", "mkv"])
def test_a_turned_anamorphic_video_looks_the_same_in_any_container(tmp_path, extension):
    def turn(container):
        container.streams.video[0].set_display_rotation(-90)
        container.streams.video[0].sample_aspect_ratio = Fraction(2)

    source = write_video(tmp_path / "in.mp4", draw=quadrants, configure=turn)
    image = image_at(converted(source, tmp_path / f"out.{extension}"), 500)
    assert (image.size, corners(image)) == ((48, 128), "BRWG")
    assert probe(tmp_path / f"out.{extension}").picture.rotation == (90 if extension in ("mov", "mkv") else 0)


@pytest.mark.parametrize("extension", ["mov", "mkv", "avi"])
def test_converting_does_not_bring_back_frames_that_were_edited_out(tmp_path, extension):
    whole = numbered_clip(tmp_path / "whole.mp4", 2, sound=False)
    source = retimed(whole, tmp_path / "edited.mp4", lambda time: time - Fraction(5, 25))
    assert numbers(converted(source, tmp_path / f"out.{extension}")) == list(range(5, 50))


@pytest.mark.parametrize("extension", ["mp4", "mov"])
def test_a_frame_that_is_stored_past_the_end_for_others_to_refer_to_stays_hidden(tmp_path, extension):
    source = numbered_clip(tmp_path / "in.mp4", 2, sound=False)
    end_track(source, 0, Fraction(27, 25))  # frames 25 and 26 need frame 28
    assert numbers(source) == list(range(27))
    result = converted(source, tmp_path / f"out.{extension}")
    assert (numbers(result), untouched(result, source)) == (list(range(27)), 27)
    assert probe(result).duration_ms == pytest.approx(1080, abs=1)


def test_reordered_frames_with_a_gap_keep_their_times_in_an_avi(tmp_path):
    steady = numbered_clip(tmp_path / "steady.mp4", 2, sound=False)
    source = retimed(steady, tmp_path / "paused.mp4", lambda time: time + Fraction(3, 25) * (time > 1))
    assert numbers(converted(source, tmp_path / "out.avi")) == [*range(26), 25, 25, 25, *range(26, 50)]


def test_an_avi_has_no_splice_of_reordered_and_plain_frames(tmp_path):
    trim(numbered_clip(tmp_path / "in.mp4", 2), 0.2, 1.8, result := tmp_path / "out.avi", "avi", no_progress)
    assert (numbers(result), times(result)) == (list(range(5, 45)), pytest.approx(np.arange(40) / 25))


def test_data_tracks_are_left_out_with_one_warning_for_all(tmp_path):
    def add_data(container):
        for _ in range(2):
            container.add_data_stream("klv")

    source = numbered_clip(tmp_path / "in.ts", 1, configure=add_data)
    [notice] = convert(source, tmp_path / "out.mp4", "mp4", no_progress)
    assert (notice.code, notice.message[:11]) == ("trackLeftOut", "Data tracks")


def test_hevc_whose_parameter_sets_change_on_the_way_keeps_them(tmp_path):
    hevc = {"video_codec": "libx265", "sound": False}
    first = numbered_clip(tmp_path / "a.ts", 1, start=1, **hevc)
    second = numbered_clip(tmp_path / "b.ts", 1, start=2, first=25, params="signhide=0:cbqpoffs=6", **hevc)
    (source := tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert untouched(converted(source, tmp_path / "out.mp4"), first, second) == 50


def test_subtitles_follow_a_conversion_a_trim_and_a_merge(tmp_path):
    plain = numbered_clip(tmp_path / "plain.mp4", 2, sound=False)
    lines = [(200, 900, "Ça va & toi ?"), (1200, 1800, "Très bien.")]
    source = with_subtitles(plain, tmp_path / "in.mkv", lines)
    for extension in ("mp4", "webm"):
        result = converted(source, tmp_path / f"out.{extension}")
        assert cues(result) == lines
        assert probe(result).subtitle_tracks[0].language == "fra"
    trim(tmp_path / "out.mp4", 0.6, 1.4, tmp_path / "cut.mp4", "mp4", no_progress)
    assert cues(tmp_path / "cut.mp4") == [(0, 300, lines[0][2]), (600, 800, lines[1][2])]
    assert cues(merged([plain, source], tmp_path / "merged.mkv"))[0] == (2200, 2900, lines[0][2])
    [notice] = convert(source, tmp_path / "out.avi", "avi", no_progress)
    assert notice.message.startswith("Track 1 (subrip) was left out")


def test_trimmed_videos_merge_without_another_encoding(tmp_path):
    source = numbered_clip(tmp_path / "in.mp4", 3, params="open-gop=1")
    for name, start_s in (("a", 1.8), ("b", 0.2)):
        trim(source, start_s, start_s + 1, tmp_path / f"{name}.mp4", "mp4", no_progress)
    cuts = [tmp_path / "a.mp4", tmp_path / "b.mp4"]
    result = merged(cuts, tmp_path / "merged.mp4")
    assert numbers(result) == [*range(45, 70), *range(5, 30)]
    assert untouched(result, *cuts) == len(frames(result))
    assert abs(lateness_ms(result, 1.5, piece(noise(3), 0.7))) <= HALF_A_PACKET_MS


@pytest.mark.parametrize(
    ("extension", "codec", "channels"),
    [("mp3", "mp3", 2), ("wav", "pcm_s16le", 6), ("aac", "aac", 6), ("m4a", "aac", 6)],
)
def test_extracted_sound_keeps_its_place_in_time_and_its_dialogue(tmp_path, extension, codec, channels):
    surround = np.zeros((RATE, 6), np.float32)
    surround[:, 2] = 3 * noise(1)
    source = numbered_clip(tmp_path / "in.mp4", 2, sound=surround, sound_start=0.5)
    extract_sound(source, 192_000, result := tmp_path / f"out.{extension}", extension, no_progress)
    info = probe(result)
    assert (info.picture, info.audio_tracks[0].codec, info.audio_tracks[0].channels) == (None, codec, channels)
    assert info.duration_ms == pytest.approx(1500, abs=50)
    assert abs(lateness_ms(result, 1, piece(noise(1), 0.5))) <= (22 if extension == "aac" else 1)


@pytest.mark.parametrize(("extension", "channels"), [("aac", 1), ("m4a", 3)])
def test_extracted_aac_is_whole_across_its_pieces(tmp_path, monkeypatch, extension, channels):
    monkeypatch.setattr(sound_encoding, "_PIECE", 9 * 1024)
    source = write_wav(tmp_path / "a.wav", np.column_stack([tone(1, 333)] * channels))
    extract_sound(source, 192_000, result := tmp_path / f"out.{extension}", extension, no_progress)
    heard = unbroken_sound(result)[1024 if extension == "aac" else 0 :]  # ADTS can't hide the encoder's delay.
    assert probe(result).audio_tracks[0].channels == channels
    assert np.abs(heard[:RATE] - tone(1, 333))[2048:-2048].max() < 0.03
