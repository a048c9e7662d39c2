"""Bit depth, colour tags and HDR metadata are kept, or else a warning names what was lost."""

import os
import sys
from itertools import product

import numpy as np
import pytest

from core.errors import Code, DubroomError
from core.media.editing import edits, reshaping
from core.media.editing.output import Output
from core.media.editing.parts import all_of
from core.media.editing.picture import carry_main_picture
from core.media.export import export
from core.media.plans import DubTrack, ExportPlan
from core.media.probe import probe
from tests.support.clips import flat_clip, frames, no_progress, untouched
from tests.support.hdr import HDR10, PQ, profile_5_clip, ramp_clip, with_dynamic_metadata, with_hdr10_plus_blocks
from tests.support.images import image_at
from tests.support.media import write_video
from tests.support.mixes import mix_plan

FORMATS = ["mp4", "mov", "mkv", "webm", "avi"]
EDITS = {
    "convert": edits.convert,
    "trim across keyframes": lambda source, *rest: edits.trim(source, 0.2, 1.4, *rest),
    "trim between keyframes": lambda source, *rest: edits.trim(source, 0.1, 0.4, *rest),
    "resize": lambda source, *rest: edits.reshape(source, reshaping.resized(probe(source).picture, 256, 48), *rest),
    "merge": lambda source, *rest: edits.merge([source, source], *rest),
    "dub": lambda source, path, format, progress: export(
        ExportPlan((DubTrack("de", mix_plan(source)),), format, "en"), path, progress
    ),
}


def edited(edit, source, format, folder):
    """The result, and the warning about colour if there is one."""
    notices = EDITS.get(edit, edit)(source, result := folder / f"out.{format}", format, no_progress)
    return result, " ".join(notice.message for notice in notices if notice.code == "colourLost")


def tags(frame):
    return frame.format.name, frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range


def luma(frame):
    plane = frame.planes[0]
    return np.frombuffer(plane, np.uint16).reshape(plane.height, -1)[:, : plane.width].astype(float)


def side_data(path, kind):
    return [bytes(frame.side_data.get(kind) or b"") for frame in frames(path)]


@pytest.fixture(scope="module")
def hdr10(tmp_path_factory):
    return ramp_clip(tmp_path_factory.mktemp("hdr") / "hdr10.mp4", params=HDR10, **PQ)


@pytest.fixture(scope="module")
def dynamic(hdr10):
    return with_dynamic_metadata(hdr10, hdr10.with_name("dynamic.mp4"))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("edit", ["convert", "trim between keyframes", "resize"])
def test_ten_bits_stay_ten_bits(tmp_path, edit, format):
    source = ramp_clip(tmp_path / "in.mp4", "libx264", colorspace=1, color_primaries=1, color_trc=1, color_range=2)
    result, warning = edited(edit, source, format, tmp_path)
    frame, original = frames(result)[0], frames(source)[0]
    assert (tags(frame), warning) == (tags(original), "")
    assert luma(frame).mean() == pytest.approx(luma(original).mean(), abs=1)
    assert len(np.unique(luma(frame) % 4)) == 4


@pytest.mark.parametrize(("edit", "format"), [pair for pair in product(EDITS, FORMATS) if pair != ("dub", "avi")])
def test_hdr10_keeps_its_light_its_tags_and_its_metadata(tmp_path, hdr10, edit, format):
    result, warning = edited(edit, hdr10, format, tmp_path)
    original = frames(hdr10)[0]
    assert ({tags(frame) for frame in frames(result)}, warning) == ({tags(original)}, "")
    assert luma(frames(result)[0])[20] == pytest.approx(luma(original)[20], abs=8)
    metadata = probe(result).picture.hdr_metadata
    assert metadata.content_light == (900, 300)
    expected = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329, 0.005, 1000)
    assert metadata.mastering == pytest.approx(expected, abs=0.0001)


@pytest.mark.parametrize("format", ["mp4", "mov", "mkv"])
@pytest.mark.parametrize(
    ("edit", "kept"),
    [("convert", slice(None)), ("trim across keyframes", slice(2, 14)), ("trim between keyframes", slice(1, 4))],
)
def test_each_frame_keeps_its_own_dolby_vision_and_hdr10_plus_data(tmp_path, dynamic, edit, kept, format):
    result, warning = edited(edit, dynamic, format, tmp_path)
    assert not warning
    for kind in ("DOVI_RPU_BUFFER", "DYNAMIC_HDR_PLUS"):
        assert len(set(side_data(dynamic, kind))) == 20
        assert side_data(result, kind) == side_data(dynamic, kind)[kept]
    assert edit == "trim between keyframes" or untouched(result, dynamic) >= 5


@pytest.mark.parametrize(("edit", "format"), [("convert", "webm"), ("dub", "webm"), ("resize", "mp4")])
def test_an_encoded_picture_keeps_its_base_layer_and_names_what_it_lost(tmp_path, dynamic, edit, format):
    result, warning = edited(edit, dynamic, format, tmp_path)
    assert warning == "The picture had to be encoded again, as 10-bit HDR. It lost: Dolby Vision, HDR10+."
    picture = probe(result).picture
    assert (picture.hdr, picture.dolby_vision, picture.hdr_metadata.content_light) == (True, False, (900, 300))


def test_dolby_vision_with_no_ordinary_base_layer_is_refused_rather_than_discoloured(tmp_path):
    source = profile_5_clip(tmp_path / "profile5.mp4")
    assert not edited("trim across keyframes", source, "mp4", tmp_path)[1]
    with pytest.raises(DubroomError, match=r"Dolby Vision.*colours would be wrong") as refusal:
        edited("convert", source, "webm", tmp_path)
    assert refusal.value.code == Code.UNSUPPORTED_FORMAT


def test_a_merge_with_ordinary_video_says_that_hdr_was_tone_mapped(tmp_path, hdr10):
    plain = flat_clip(tmp_path / "plain.mp4", (120, 90, 200))
    _, warning = edited(lambda source, *rest: edits.merge([plain, source], *rest), hdr10, "mp4", tmp_path)
    assert "as 8-bit SDR. It lost: HDR (tone-mapped), 10-bit depth" in warning


def test_a_merge_keeps_the_depth_of_its_deepest_clip(tmp_path):
    sources = [flat_clip(tmp_path / "a.mp4", (120, 90, 200)), flat_clip(tmp_path / "b.mp4", (501, 470, 560), bits=10)]
    result, warning = edited(edits.merge, sources, "mp4", tmp_path)
    assert (luma(frames(result)[-1]).mean(), warning) == (pytest.approx(501, abs=1), "")


def test_a_merge_converts_a_wide_gamut_that_not_all_clips_have(tmp_path):
    wide = flat_clip(tmp_path / "a.mp4", (120, 110, 150), colorspace=9, color_primaries=9, color_trc=1)
    narrow = flat_clip(tmp_path / "b.mp4", (120, 110, 150), colorspace=1, color_primaries=1, color_trc=1)
    result, warning = edited(edits.merge, [wide, narrow], "mp4", tmp_path)
    to_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
    light = (np.array(image_at(wide, 0).getpixel((9, 9))) / 255) ** 2.4
    assert image_at(result, 0).getpixel((9, 9)) == pytest.approx(255 * (to_709 @ light) ** (1 / 2.4), abs=5)
    assert image_at(result, 500).getpixel((9, 9)) == pytest.approx(image_at(narrow, 0).getpixel((9, 9)), abs=3)
    assert (frames(result)[0].color_primaries, warning.partition("It lost: ")[2]) == (1, "wide colour gamut.")


@pytest.mark.parametrize(
    ("format", "pixels", "lost"),
    [("mp4", "yuv422p12le", ""), ("webm", "yuv420p10le", "12-bit depth, colour resolution above 4:2:0.")],
)
def test_twelve_bit_422_is_kept_where_the_encoder_has_it(tmp_path, format, pixels, lost):
    result, warning = edited("resize", ramp_clip(tmp_path / "in.mp4", pixels="yuv422p12le"), format, tmp_path)
    assert (frames(result)[0].format.name, warning.partition("It lost: ")[2]) == (pixels, lost)


def test_hdr_can_be_made_smaller_than_hevc_allows(tmp_path, hdr10):
    edits.reshape(hdr10, reshaping.resized(probe(hdr10).picture, 8, 8), tmp_path / "out.mp4", "mp4", no_progress)
    assert tags(frames(tmp_path / "out.mp4")[0]) == tags(frames(hdr10)[0])


def test_the_av1_encoder_prints_nothing(tmp_path, hdr10, capfd):
    edited("convert", hdr10, "webm", tmp_path)
    assert capfd.readouterr() == ("", "")


def test_hdr10_plus_beside_vp9_is_copied_into_matroska_and_reported_elsewhere(tmp_path, dynamic):
    source = with_hdr10_plus_blocks(write_video(tmp_path / "plain.webm"), tmp_path / "in.webm", dynamic)
    result, warning = edited("convert", source, "mkv", tmp_path)
    assert (probe(result).picture.hdr_metadata.hdr10_plus, warning) == (True, "")
    assert edited("convert", source, "mp4", tmp_path)[1].startswith("MP4 has no place for this picture's HDR10+")


@pytest.mark.parametrize("format", ["mp4", "webm"])
def test_hdr_can_be_turned_upside_down(tmp_path, hdr10, format):
    result = tmp_path / f"out.{format}"
    edits.reshape(hdr10, reshaping.rotated(probe(hdr10).picture, 180), result, format, no_progress)
    assert luma(frames(result)[0])[20] == pytest.approx(luma(frames(hdr10)[0])[43, ::-1], abs=8)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists the threads' policies.")
def test_the_av1_encoder_leaves_no_thread_real_time(tmp_path):
    def policies():
        return {os.sched_getscheduler(int(thread)) for thread in os.listdir("/proc/self/task")}

    source, before = ramp_clip(tmp_path / "in.mp4"), policies()
    with Output(tmp_path / "out.webm", "webm") as output:
        output.write([carry_main_picture(output, all_of(source))], 2, no_progress)
        assert output.container.streams.video[0].codec_context.name == "libsvtav1"
        assert policies() == before
