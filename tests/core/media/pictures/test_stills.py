from fractions import Fraction

import numpy as np
import pytest

from core.errors import Code, DubroomError
from core.media.pictures.reader import count_frames
from core.media.pictures.stills import each_still, telling_time, thumbnail
from tests.support.clips import QUADRANTS, corners, flat_clip, number_in, numbered, numbered_clip, quadrants, retimed
from tests.support.images import image_at
from tests.support.media import tone, write_sound, write_video

KINDS = {
    "b-frames.mp4": {},
    "open-gop.mp4": {"params": "open-gop=1"},
    "late.mp4": {"start": 10},
    "rounded.mkv": {},
    "unindexed.ts": {"start": 3},
    "hevc.mp4": {"video_codec": "libx265", "params": "open-gop=1"},
    "vp9.webm": {},
    "mpeg4.avi": {},
    "unordered.avi": {"video_codec": "libx264"},
    "refreshing.mp4": {"params": "intra-refresh=1:bframes=0:ref=1"},
}


@pytest.mark.parametrize("name", KINDS)
def test_the_frame_on_screen_comes_back_from_its_first_instant_to_its_last(tmp_path, name):
    clip = numbered_clip(tmp_path / name, 2, fps=30, sound=False, **KINDS[name])
    wanted = [59, 0, 1, 2, 11, 12, 13, 22, 23, 24, 38]
    assert [number_in(image_at(clip, number * 1000 / 30)) for number in wanted] == wanted
    assert [number_in(image_at(clip, (number + 0.95) * 1000 / 30)) for number in wanted] == wanted
    assert count_frames(clip) == 60


@pytest.mark.parametrize("step", [0.25, 1, 7, 31])
def test_many_frames_are_the_same_as_one_at_a_time(tmp_path, step):
    clip = numbered_clip(tmp_path / "clip.mp4", 3, sound=False, params="open-gop=1")
    places = np.arange(0, 75, step)
    found = {}
    each_still(clip, list(places / 25), lambda index, image: found.update({index: number_in(image)}))
    assert [found[index] for index in range(len(places))] == list(places.astype(int))


def test_at_a_variable_rate_a_frame_stays_until_the_next(tmp_path):
    steady = numbered_clip(tmp_path / "steady.mp4", 2, sound=False)
    paused = retimed(steady, tmp_path / "paused.mp4", lambda time: time + 5 * (time > 1))
    assert [number_in(image_at(paused, ms)) for ms in (999, 1000, 3500, 6039, 6040)] == [24, 25, 25, 25, 26]


def test_frames_that_an_edit_list_hides_are_neither_shown_nor_counted(tmp_path):
    whole = numbered_clip(tmp_path / "whole.mp4", 2, sound=False)
    edited = retimed(whole, tmp_path / "edited.mp4", lambda time: time - Fraction(5, 25))
    assert (number_in(image_at(edited, 0)), count_frames(edited)) == (5, 45)


def test_the_last_frame_stays_while_the_sound_goes_on(tmp_path):
    clip = numbered_clip(tmp_path / "clip.mp4", 1, sound=tone(3))
    assert number_in(image_at(clip, 2500)) == 24


def test_a_time_that_a_truncated_file_no_longer_holds_is_refused(tmp_path):
    clip = numbered_clip(tmp_path / "clip.mp4", 4, sound=False, options={"movflags": "+faststart"})
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    assert number_in(image_at(clip, 200)) == 5
    with pytest.raises(DubroomError, match="Copy or download it again"):
        image_at(clip, 3500)


@pytest.mark.parametrize(
    ("degrees", "mirrored", "seen"),
    [
        (0, False, "RGBW"),
        (-90, False, "BRWG"),
        (180, False, "WBGR"),
        (90, False, "GWRB"),
        (0, True, "GRWB"),
        (90, True, "WGBR"),
    ],
)
def test_frames_are_upright_and_in_their_display_aspect(tmp_path, degrees, mirrored, seen):
    def turn(container):
        container.streams.video[0].set_display_rotation(degrees, hflip=mirrored)
        container.streams.video[0].sample_aspect_ratio = Fraction(2)

    image = image_at(write_video(tmp_path / "clip.mp4", draw=quadrants, configure=turn), 0)
    assert image.size == ((48, 128) if degrees % 180 else (128, 48))
    assert corners(image) == seen


def test_bounds_shrink_a_frame_and_never_enlarge_it(tmp_path):
    clip = write_video(tmp_path / "clip.mp4")
    assert [image_at(clip, 0, *bounds).size for bounds in ((32, 999), (999, 12), (999, 999))] == [
        (32, 24),
        (16, 12),
        (64, 48),
    ]


@pytest.mark.parametrize(
    ("yuv", "size", "tags"),
    [
        ((81, 90, 240), (64, 48), {"colorspace": 6}),
        ((63, 102, 240), (64, 48), {"colorspace": 1}),
        ((54, 99, 255), (64, 48), {"colorspace": 1, "color_range": 2}),
        ((81, 90, 240), (64, 48), {}),
        ((63, 102, 240), (1280, 720), {}),
    ],
)
def test_red_is_red_in_every_matrix_and_range(tmp_path, yuv, size, tags):
    image = image_at(flat_clip(tmp_path / "red.mp4", yuv, size, **tags), 0)
    assert image.getpixel((20, 20)) == pytest.approx(QUADRANTS["R"], abs=3)


@pytest.mark.parametrize(("transfer", "grey", "white", "peak"), [(16, 0.38, 0.58, 0.75), (18, 0.38, 0.75, 1.0)])
def test_hdr_is_tone_mapped_so_that_grey_is_grey_and_highlights_stay_apart(tmp_path, transfer, grey, white, peak):
    def shown(signal):
        yuv = (round(64 + 876 * signal), 512, 512)
        tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
        return image_at(flat_clip(tmp_path / f"{signal}.mp4", yuv, bits=10, **tags), 0).getpixel((9, 9))

    # The signals are ITU-R BT.2408's levels for an 18% grey card, for diffuse white and for 1,000 nits.
    assert shown(0) == (0, 0, 0)
    assert shown(grey) == pytest.approx((101,) * 3, abs=6)
    assert 220 < shown(white)[0] < shown(peak)[0] - 10


def test_the_thumbnail_passes_over_black_and_blank_frames(tmp_path):
    def draw(number):
        blank = np.full((96, 128, 3), (0, 0, 0) if number < 25 else (30, 90, 250), np.uint8)
        return numbered(number) if 52 <= number < 60 else blank

    clip = numbered_clip(tmp_path / "clip.mp4", 3, sound=False, draw=draw)
    assert 52 <= telling_time(clip) * 25 < 60
    assert thumbnail(clip, 256).shape == (192, 256, 3)
    assert 52 <= number_in(thumbnail(clip, 256)) < 60


def test_sound_alone_has_no_frames(tmp_path):
    with pytest.raises(DubroomError, match="has no picture") as refusal:
        thumbnail(write_sound(tmp_path / "sound.mp3", tone(1)), 100)
    assert refusal.value.code == Code.NO_PICTURE
