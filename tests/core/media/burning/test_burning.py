"""A picture that is cut, cropped and captioned, decoded again."""

from dataclasses import replace
from fractions import Fraction
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Code, DubroomError
from core.media.burning import burner
from core.media.editing import hardware
from core.media.editing.hardware import Encoder
from core.media.editing.parts import all_of
from core.media.pictures.colour import samples
from core.media.pictures.stills import still
from core.media.probe import probe
from core.model.caption_style import PRESETS
from core.model.captions.track import Caption
from core.model.crop import Aspect, Crop
from tests.support.burning import delivered, drawn
from tests.support.clips import flat_clip, frames, numbered, numbered_clip, numbers, retimed, untouched
from tests.support.hdr import HDR10, PQ, ramp_clip
from tests.support.media import write_video

pytestmark = pytest.mark.usefixtures("qapp")
ALWAYS = Caption(0, 60_000, ("Round OK",))
BIG = replace(PRESETS["plain"], size=15, bold=True)
HLG = PQ | {"color_trc": 18}


def box_of(colour, opacity=100.0):
    """A style that draws a plain rectangle, as its letters have the colour of its box."""
    return replace(BIG, colour=colour, box_colour=colour, box_opacity=opacity, position="middle")


def middle(path):
    frame = frames(path)[0]
    return [
        int(np.median(plane[len(plane) // 2, plane.shape[1] // 2 - 4 :][:8]))
        for plane in (samples(frame, n) for n in range(3))
    ]


def captioned(path):
    """For each frame, when it appears in milliseconds, and whether it has a magenta box."""
    rows = [(frame, frame.to_ndarray(format="rgb24")[48, 50:78].astype(int)) for frame in frames(path)]
    return [(round(frame.time * 1000), bool(np.abs(row - (255, 0, 255)).mean() < 25)) for frame, row in rows]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("burning") / "in.mp4", 2, sound=False)


@pytest.mark.parametrize("format", ["mp4", "mkv", "webm"])
def test_captions_are_on_exactly_their_frames_and_are_drawn_once(clip, tmp_path, monkeypatch, format):
    calls, draw = [], burner.draw_caption
    monkeypatch.setattr(burner, "draw_caption", lambda *arguments: calls.append(1) or draw(*arguments))
    captions = [Caption(200, 600, ("Round OK",)), Caption(1010, 1210, ("Round two",))]
    assert not delivered(clip, out := tmp_path / f"out.{format}", captions, box_of("#FF00FF"))
    assert captioned(out) == [(time, 200 <= time < 600 or 1010 <= time < 1210) for time in range(0, 2000, 40)]
    assert numbers(out) == list(range(50))
    assert len(calls) == 2


def test_spans_are_joined_and_keep_their_own_captions(clip, tmp_path):
    captions = [Caption(300, 500, ("Round OK",)), Caption(800, 1400, ("Round two",))]
    delivered(clip, out := tmp_path / "out.mp4", captions, box_of("#FF00FF"), spans_ms=[(400, 600), (1320, 1520)])
    assert numbers(out) == [*range(10, 15), *range(33, 38)]
    assert captioned(out) == [(40 * slot, slot in (0, 1, 2, 5, 6)) for slot in range(10)]


def test_a_late_first_timestamp_is_time_zero(tmp_path):
    source = numbered_clip(tmp_path / "in.mkv", 1, sound=False, start=10)
    delivered(source, out := tmp_path / "out.mp4", [Caption(200, 400, ("Round OK",))], box_of("#FF00FF"))
    assert [time for time, shown in captioned(out) if shown] == [200, 240, 280, 320, 360]


def test_a_variable_rate_is_kept_and_a_held_frame_is_repeated_for_a_caption(clip, tmp_path):
    source = retimed(clip, tmp_path / "in.mp4", lambda time: time + 5 * (time >= 1))
    delivered(source, out := tmp_path / "out.mp4", [Caption(2003, 4500, ("Round OK",))], box_of("#FF00FF"))
    before, after = ([(time, False) for time in range(start, start + 1000, 40)] for start in (0, 6000))
    assert captioned(out) == [*before, (2003, True), (4500, False), *after]
    assert numbers(out) == [*range(25), 24, 24, *range(25, 50)]


def test_a_slideshow_and_a_dub_that_outlasts_it_get_their_captions_on_time(tmp_path):
    source = numbered_clip(tmp_path / "in.avi", 2, fps=1, sound=False)
    captions = [Caption(250, 700, ("Round OK",)), Caption(2500, 9000, ("Round two",))]
    parts = [replace(all_of(source)[0], end=Fraction(3))]
    delivered(source, out := tmp_path / "out.mkv", captions, box_of("#FF00FF"), parts=parts)
    assert captioned(out) == [(0, False), (250, True), (700, False), (1000, False), (2500, True)]
    assert probe(out).duration_ms == 3000


def test_a_picture_that_starts_after_its_sound_is_shown_under_earlier_captions(tmp_path):
    source = numbered_clip(tmp_path / "in.mkv", 1, start=1, sound_start=-1)
    delivered(source, out := tmp_path / "out.mkv", [Caption(200, 600, ("Round OK",))], box_of("#FF00FF"))
    assert captioned(out)[:3] == [(0, False), (200, True), (600, False)] and len(frames(out)) == 27


def turned(degrees, mirrored=False):
    return lambda container: container.streams.video[0].set_display_rotation(degrees, hflip=mirrored)


def stretched(container):
    container.streams.video[0].codec_context.sample_aspect_ratio = Fraction(2)


@pytest.mark.parametrize("crop", [None, Crop("9:16", 1), Crop("1:1", 0.25)], ids=["whole", "9:16", "1:1"])
@pytest.mark.parametrize(
    "configure", [None, turned(90), turned(180, True), stretched], ids=["plain", "90", "flip", "sar"]
)
def test_the_result_is_the_preview_of_the_picture_as_it_is_shown(tmp_path, configure, crop):
    size = (320, 240)
    source = write_video(
        tmp_path / "in.mp4", seconds=0.2, size=size, draw=lambda _: numbered(5, size), configure=configure
    )
    delivered(source, out := tmp_path / "out.mp4", [ALWAYS], BIG, crop)
    picture, result = probe(source).picture, probe(out).picture
    x, y, width, height = crop.box(picture.width, picture.height) if crop else (0, 0, picture.width, picture.height)
    assert (result.width, result.height, result.rotation, result.mirrored) == (width, height, 0, False)
    assert result.sar == (1 if crop else picture.sar)
    under = np.asarray(still(source, 0, (picture.width, picture.height)), float)[y : y + height, x : x + width]
    caption = drawn(ALWAYS, BIG, (width, height))
    errors = np.abs(
        under * (1 - caption[..., 3:] / 255) + caption[..., :3] - np.asarray(still(out, 0, (width, height)))
    )
    assert errors.mean() < 8 and errors[caption[..., 3] > 0].mean() < 22


@pytest.mark.parametrize(
    ("colour", "bits", "tags", "expected"),
    [
        ("#FFFFFF", 8, {}, (235, 128, 128)),
        ("#000000", 8, {}, (16, 128, 128)),
        ("#FFFFFF", 8, {"color_range": 2}, (255, 128, 128)),
        ("#000000", 8, {"color_range": 2}, (0, 128, 128)),
        ("#FF0000", 8, {}, (81, 90, 240)),  # Players take a small untagged picture for BT.601.
        ("#FF0000", 8, {"colorspace": 1}, (63, 102, 240)),
        ("#FF0000", 10, {"colorspace": 1}, (250, 409, 960)),
        ("#FFFFFF", 10, PQ, (573, 512, 512)),  # Reference white is 58% of PQ's range, and 75% of HLG's.
        ("#FFFFFF", 10, HLG, (721, 512, 512)),
        ("#FF0000", 10, PQ, (393, 438, 608)),  # This is BT.709's red, not the far stronger one of BT.2020.
    ],
)
def test_colours_are_those_of_the_pictures_own_coding(tmp_path, colour, bits, tags, expected):
    source = flat_clip(tmp_path / "in.mp4", [each << bits - 8 for each in (90, 100, 150)], (160, 128), bits, **tags)
    delivered(source, out := tmp_path / "out.mp4", [ALWAYS], box_of(colour))
    assert middle(out) == pytest.approx(expected, abs=2 << bits - 8 >> 1)
    old, new = frames(source)[0], frames(out)[0]
    assert (new.format.name, new.color_trc, new.color_primaries) == (
        old.format.name,
        old.color_trc,
        old.color_primaries,
    )
    assert abs(int(samples(new, 0)[4, 4]) - int(samples(old, 0)[4, 4])) <= 2


@pytest.mark.parametrize(("tags", "level"), [(PQ, 500), (HLG, 600)])
def test_a_translucent_box_darkens_hdr_as_much_as_the_preview_shows(tmp_path, tags, level):
    source = flat_clip(tmp_path / "in.mp4", (level, 512, 512), (160, 128), 10, **tags)
    delivered(source, out := tmp_path / "out.mp4", [Caption(0, 900, ("i      i",))], box_of("#000000", 60))
    before, after = (int(still(path, 0, (160, 128))[64, 80, 0]) for path in (source, out))
    assert after == pytest.approx(0.4 * before, abs=7)


@pytest.mark.parametrize(
    ("codec", "pixels"), [("libx265", "yuv420p10le"), ("libx264", "yuv422p10le"), ("libx265", "yuv444p12le")]
)
def test_depth_colour_resolution_and_hdr_metadata_stay(tmp_path, codec, pixels):
    hdr = pixels == "yuv420p10le"
    source = ramp_clip(tmp_path / "in.mp4", codec, HDR10 * hdr, pixels, **(PQ if hdr else {}))
    out = tmp_path / "out.mp4"
    assert not delivered(source, out, [ALWAYS], BIG)
    frame = frames(out)[0]
    assert frame.format.name == pixels and probe(out).picture.hdr_metadata == probe(source).picture.hdr_metadata
    assert len(np.unique(samples(frame, 0)[20])) > 100 and samples(frame, 0)[45:60].min() < 300


def test_an_odd_size_loses_a_pixel_so_that_every_player_takes_it(tmp_path):
    source = write_video(tmp_path / "in.webm", seconds=0.2, size=(65, 49))
    assert delivered(source, out := tmp_path / "out.mp4", [ALWAYS]) == ["sizeChanged"]
    assert [(frame.width, frame.height, frame.format.name) for frame in frames(out)] == [(64, 48, "yuv420p")] * 2


def test_a_picture_with_nothing_to_change_is_copied(tmp_path):
    source = numbered_clip(tmp_path / "in.mp4", 1, size=(96, 96), sound=False)
    delivered(source, out := tmp_path / "out.mp4", [Caption(5000, 6000, ("\U0010fff0",))], crop=Crop("1:1"))
    assert untouched(out, source) == 25


def test_a_missing_font_is_refused_before_a_frame_is_encoded(clip, tmp_path):
    with pytest.raises(DubroomError) as refusal:
        delivered(clip, out := tmp_path / "out.mp4", [Caption(1900, 2000, ("\U0010fff0",))])
    assert refusal.value.code == Code.FONT_MISSING and not out.exists()


def test_the_first_encoder_that_passes_its_trial_is_used(clip, tmp_path, monkeypatch):
    """Software stands in for hardware: one is absent, one can't open, one spoils the picture and one works."""
    tried = [
        Encoder("h264_absent", "nv12", {}),
        Encoder("libx264", "nv12", {"preset": "none"}),
        Encoder("libx264", "nv12", {"preset": "ultrafast", "x264-params": "crop-rect=0,0,2,2"}),
        Encoder("libx264", "nv12", {"preset": "ultrafast", "crf": "13"}),
    ]
    monkeypatch.setattr(hardware, "candidates", lambda codec, pixels: tried)
    delivered(clip, out := tmp_path / "out.mp4", [ALWAYS], box_of("#FF00FF"))
    assert b"crf=13.0" in out.read_bytes()
    assert numbers(out) == list(range(50)) and all(shown for _, shown in captioned(out))


def test_full_range_survives_the_layout_that_hardware_takes(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "candidates", lambda codec, pixels: [Encoder("libx264", "nv12", {"crf": "13"})])
    source = flat_clip(tmp_path / "in.mp4", (90, 100, 150), (160, 128), color_range=2)
    delivered(source, out := tmp_path / "out.mp4", [ALWAYS], box_of("#FFFFFF"))
    assert b"crf=13.0" in out.read_bytes() and middle(out) == pytest.approx((255, 128, 128), abs=1)


def test_hlg_may_use_hardware_but_hdr10_keeps_its_metadata(tmp_path, monkeypatch):
    stand_in = Encoder("libx265", "yuv420p10le", {"preset": "ultrafast", "crf": "13", "x265-params": "log-level=none"})
    monkeypatch.setattr(hardware, "candidates", lambda codec, pixels: [stand_in])
    for params, tags in (("", HLG), (HDR10, PQ)):
        delivered(
            ramp_clip(tmp_path / f"in{len(params)}.mp4", params=params, **tags), out := tmp_path / "out.mp4", [ALWAYS]
        )
        assert (b"crf=13.0" in out.read_bytes()) == (tags is HLG)


@given(st.sampled_from(get_args(Aspect)), st.floats(0, 1), st.integers(16, 8192), st.integers(16, 8192))
def test_a_crop_is_the_largest_even_frame_of_its_shape(aspect, position, width, height):
    box, shape = Crop(aspect, position).box(width, height), Fraction(aspect.replace(":", "/"))
    assert not any(number % 2 for number in box)
    assert 0 <= box.x <= width - box.width and 0 <= box.y <= height - box.height
    assert min(width - box.width, height - box.height) <= 1 and abs(box.width - box.height * shape) <= 2
    assert abs(box.x - position * (width - box.width)) <= 1 and abs(box.y - position * (height - box.height)) <= 1
