"""A picture keeps its size and its pixels' aspect, unless the user asks for another or is told."""

from fractions import Fraction

import av
import pytest

from core.media.editing import edits, reshaping
from core.media.export import export
from core.media.plans import DubTrack, ExportPlan
from core.media.probe import probe
from tests.support.clips import corners, frames, no_progress, numbered_clip, quadrants, untouched
from tests.support.images import image_at
from tests.support.media import tone, write_video
from tests.support.mixes import mix_plan

ODDLY_WIDE = Fraction(69, 64)


def anamorphic(path, codec="libx264", sar=ODDLY_WIDE, degrees=0):
    def configure(container):
        container.streams.video[0].sample_aspect_ratio = sar
        container.streams.video[0].metadata["title"] = "Vue d'été"
        if degrees:
            container.streams.video[0].set_display_rotation(degrees)

    return write_video(path, tone(2), video_codec=codec, draw=quadrants, configure=configure)


def sizes(path):
    picture = probe(path).picture
    return (picture.stored_width, picture.stored_height), (picture.width, picture.height)


def dubbed(source, path):
    plan = ExportPlan((DubTrack("de", mix_plan(source)),), path.suffix[1:], "en")
    return [notice.code for notice in export(plan, path, no_progress)]


@pytest.mark.parametrize("format", ["webm", "mkv"])
@pytest.mark.parametrize(("codec", "container"), [("libvpx", "ivf"), ("libvpx-vp9", "mp4")])
def test_an_aspect_that_only_the_container_states_is_copied(tmp_path, codec, container, format):
    if codec == "libvpx":  # Only Matroska holds VP8 with an aspect, so its display size is written by hand.
        plain = write_video(tmp_path / "plain.mkv", tone(2), video_codec=codec, options={"write_crc32": "0"})
        data = plain.read_bytes()
        (source := tmp_path / "in.mkv").write_bytes(data.replace(b"\x54\xb2\x81\x04", b"\x54\xb0\x81\x45", 1))
    else:
        source = anamorphic(tmp_path / f"in.{container}", codec)
    assert sizes(source) == ((64, 48), (69, 48))
    first, second = tmp_path / f"first.{format}", tmp_path / f"second.{format}"
    assert dubbed(source, first) == dubbed(first, second) == []
    assert (sizes(second), untouched(second, source)) == (sizes(source), 20)
    with av.open(str(second)) as result:
        assert result.streams.video[0].metadata.get("title") == (None if codec == "libvpx" else "Vue d'été")
    assert probe(second).audio_tracks[0].language == "ger"


def test_a_turned_picture_is_copied_into_webm(tmp_path):
    source, result = anamorphic(tmp_path / "in.mp4", "libvpx-vp9", degrees=-90), tmp_path / "out.webm"
    assert dubbed(source, result) == []
    assert (sizes(result), untouched(result, source), corners(image_at(result, 0))) == (sizes(source), 20, "BRWG")


@pytest.mark.parametrize("format", ["mp4", "mkv", "webm", "avi"])
@pytest.mark.parametrize("edit", ["convert", "trim", "filter", "half turn", "merge"])
def test_no_edit_narrows_a_picture_whose_shown_width_is_odd(tmp_path, edit, format):
    source = anamorphic(tmp_path / "in.mp4")
    picture, rest = probe(source).picture, (result := tmp_path / f"out.{format}", format, no_progress)
    notices = {
        "convert": lambda: edits.convert(source, *rest),
        "trim": lambda: edits.trim(source, 0.3, 0.9, *rest),
        "filter": lambda: edits.reshape(source, reshaping.filtered(picture, "blur", 1), *rest),
        "half turn": lambda: edits.reshape(source, reshaping.rotated(picture, 180), *rest),
        "merge": lambda: edits.merge([source, anamorphic(tmp_path / "other.mp4", "libvpx-vp9")], *rest),
    }[edit]()
    assert (sizes(result), notices) == (((64, 48), (69, 48)), [])


def test_a_side_that_had_to_be_rounded_is_reported(tmp_path):
    source = anamorphic(tmp_path / "in.mp4")
    turned = reshaping.rotated(probe(source).picture, 90)
    [notice] = edits.reshape(source, turned, tmp_path / "out.mp4", "mp4", no_progress)
    assert (notice.code, sizes(tmp_path / "out.mp4")[1]) == ("sizeChanged", (48, 68))
    assert "48×68" in notice.message


def test_a_merge_says_that_clips_were_fitted_to_the_first(tmp_path):
    sources = [numbered_clip(tmp_path / f"{size[0]}.mp4", 0.4, size=size) for size in ((64, 48), (128, 96), (96, 96))]
    [notice] = edits.merge(sources, tmp_path / "out.mp4", "mp4", no_progress)
    assert (notice.code, "64×48" in notice.message) == ("sizeChanged", True)
    assert {(frame.width, frame.height) for frame in frames(tmp_path / "out.mp4")} == {(64, 48)}
