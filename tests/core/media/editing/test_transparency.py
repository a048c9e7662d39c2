"""VP8 and VP9 keep transparency beside their frames. A result has it in every frame, or a warning says it is lost."""

import av
import numpy as np
import pytest

from core.media.editing import edits, reshaping
from core.media.export import export
from core.media.plans import DubTrack, ExportPlan
from core.media.probe import probe
from tests.support.clips import no_progress
from tests.support.mixes import mix_plan

LIBVPX = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
EDITS = {
    "convert": edits.convert,
    "trim at keyframes": lambda source, *rest: edits.trim(source, 0.5, 1.5, *rest),
    "trim across keyframes": lambda source, *rest: edits.trim(source, 0.2, 1.7, *rest),
    "resize": lambda source, *rest: edits.reshape(source, reshaping.resized(probe(source).picture, 32, 24), *rest),
    "merge": lambda source, *rest: edits.merge([source, source], *rest),
    "merge after an opaque clip": lambda source, *rest: edits.merge([source.with_stem("opaque"), source], *rest),
    "dub": lambda source, path, format, progress: export(
        ExportPlan((DubTrack("de", mix_plan(source)),), format, "en"), path, progress
    ),
}
COPIES = ["convert", "trim at keyframes", "merge", "dub"]


def write_clip(path, codec, pixels):
    with av.open(str(path), "w") as container:
        options = {"auto-alt-ref": "0", "g": "5", "keyint_min": "5"}
        stream = container.add_stream(LIBVPX[codec], 10, options, width=64, height=48, pix_fmt=pixels)
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 4), 100, np.uint8), "rgba")))
        container.mux(stream.encode(None))
    return path


@pytest.fixture(scope="module", params=LIBVPX)
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("transparency")
    write_clip(folder / "opaque.webm", request.param, "yuv420p")
    return write_clip(folder / "transparent.webm", request.param, "yuva420p")


def opacities(path):
    """Of each frame, by libvpx: FFmpeg's own decoders leave transparency out."""
    with av.open(str(path)) as container:
        decoder = av.CodecContext.create(LIBVPX[probe(path).picture.codec], "r")
        frames = (frame for packet in container.demux(video=0) for frame in decoder.decode(packet))
        return [frame.to_ndarray(format="rgba")[..., 3].mean() for frame in frames]


@pytest.mark.parametrize("format", ["webm", "mkv"])
@pytest.mark.parametrize("edit", COPIES)
def test_a_copy_into_matroska_keeps_it(tmp_path, source, edit, format):
    result = tmp_path / f"out.{format}"
    assert not EDITS[edit](source, result, format, no_progress)
    kept = opacities(result)
    assert len(kept) >= 10
    assert kept == pytest.approx([100] * len(kept), abs=3)
    assert probe(result).picture.alpha_layer


@pytest.mark.parametrize(
    ("edit", "format"),
    [*((edit, "mp4") for edit in EDITS), *((edit, "webm") for edit in EDITS if edit not in COPIES), ("convert", "avi")],
)
def test_any_other_result_says_that_it_is_lost(tmp_path, source, edit, format):
    notices = EDITS[edit](source, result := tmp_path / f"out.{format}", format, no_progress)
    [warning] = [notice.message for notice in notices if notice.code == "colourLost"]
    assert "transparency" in warning
    assert not probe(result).picture.alpha_layer


def test_an_opaque_clip_gets_no_warning(tmp_path, source):
    assert not edits.convert(source.with_stem("opaque"), tmp_path / "out.mp4", "mp4", no_progress)
