from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Code, DubroomError
from core.media.bitstream.nal import Bitstream
from core.media.editing.edits import trim
from core.media.probe import probe
from tests.support.clips import (
    frames,
    lateness_ms,
    no_progress,
    noise,
    number_in,
    numbered_clip,
    numbers,
    piece,
    retimed,
    times,
    untouched,
)
from tests.support.images import image_at

KINDS = {
    "h264": ("mp4", {}),
    "h264 without B-frames": ("mp4", {"params": "bframes=0:cabac=0:8x8dct=0"}),
    "h264 open GOP": ("mp4", {"params": "open-gop=1"}),
    "h264 open GOP, CAVLC in slices": ("mp4", {"params": "open-gop=1:cabac=0:slices=2:weightp=2:ref=5"}),
    "h264 open GOP, matroska": ("mkv", {"params": "open-gop=1:b-pyramid=strict:weightp=2:qp=4"}),
    "h264 starting at 10 s": ("mp4", {"start": 10}),
    "h264 transport stream": ("ts", {"start": 3}),
    "hevc": ("mov", {"video_codec": "libx265", "params": "open-gop=0"}),
    "hevc open GOP": ("mp4", {"video_codec": "libx265", "params": "open-gop=1"}),
    "hevc open GOP, matroska": ("mkv", {"video_codec": "libx265", "params": "open-gop=1"}),
    "vp9": ("webm", {"configure": lambda container: setattr(container.streams.video[0], "gop_size", 12)}),
}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {
        name: numbered_clip(folder / f"{number}.{extension}", **options)
        for number, (name, (extension, options)) in enumerate(KINDS.items())
    }


def cut(source, start_s, end_s, destination=None):
    destination = destination or source.with_name("cut" + source.suffix.replace(".ts", ".mp4"))
    trim(source, start_s, end_s, destination, destination.suffix[1:], no_progress)
    return destination


def picture_start(path):
    """Sound with encoder delay may start a file, and so put its first frame a little after time zero."""
    return frames(path)[0].time - probe(path).start_ms / 1000


@pytest.mark.parametrize("kind", KINDS)
def test_a_trim_has_exactly_the_frames_asked_for_and_copies_all_but_its_edges(clips, kind):
    source = clips[kind]
    lead = picture_start(source) + 0.001
    result = cut(source, round(0.68 + lead, 4), round(3.319 + lead, 4))
    assert numbers(result) == list(range(17, 83))
    assert times(result) == pytest.approx(np.arange(66) / 25, abs=0.001)
    assert untouched(result, source) >= 83 - 24 - 3
    assert probe(result).duration_ms == pytest.approx(2640, abs=45)
    for at_s in (0.0, 2.5):
        heard_at = at_s + picture_start(result)
        assert lateness_ms(result, heard_at, piece(noise(4), 0.68 + at_s)) == pytest.approx(0, abs=2)


@pytest.mark.parametrize("kind", ["h264", "h264 open GOP", "hevc open GOP"])
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(first=st.integers(0, 98), count=st.integers(1, 60))
def test_any_stretch_is_exact(clips, kind, first, count):
    last = min(100, first + count)
    assert numbers(cut(clips[kind], first / 25, last / 25)) == list(range(first, last))


@pytest.mark.parametrize("kind", ["h264", "h264 open GOP", "hevc open GOP"])
def test_a_trimmed_video_can_be_sought_in_and_trimmed_again(clips, kind, tmp_path):
    once = cut(clips[kind], 0.2, 3.8, tmp_path / "once.mp4")
    assert [number_in(image_at(once, ms)) for ms in (3500, 1000, 40, 2000)] == [92, 30, 6, 55]
    twice = cut(once, 0.12, 3.0)
    assert numbers(twice) == list(range(8, 80))
    assert untouched(twice, clips[kind]) > 60


@pytest.mark.parametrize("kind", ["hevc", "hevc open GOP", "hevc open GOP, matroska"])
def test_trimmed_hevc_has_all_its_parameter_sets_in_the_record_as_apple_requires(clips, kind, tmp_path):
    once = cut(clips[kind], 0.2, 3.8, tmp_path / "once.mp4")
    for result in (once, cut(once, 0.12, 3.0, tmp_path / "twice.mov")):
        with av.open(str(result)) as container:
            stream = container.streams.video[0]
            bitstream = Bitstream.of("hevc", stream.codec_context.extradata)
            kinds = {bitstream.kind(unit) for each in container.demux(stream) for unit in bitstream.units(bytes(each))}
            assert (stream.codec_tag, bitstream.sequence_count, kinds & {32, 33, 34}) == ("hvc1", 2, set())
        assert untouched(result, clips[kind]) > 60


def test_a_time_between_frames_starts_with_the_frame_on_screen_and_keeps_the_sound_with_it(clips):
    result = cut(clips["h264"], 0.5, 2.5)
    assert numbers(result) == list(range(12, 62))
    assert lateness_ms(result, 1, piece(noise(4), 1.48)) == 0


def test_frames_that_an_edit_list_hides_stay_hidden(tmp_path):
    whole = numbered_clip(tmp_path / "whole.mp4", sound=False)
    source = retimed(whole, tmp_path / "edited.mp4", lambda time: time - Fraction(5, 25))
    assert numbers(source)[0] == 5
    result = cut(source, 0, 2)
    assert numbers(result) == list(range(5, 55))
    assert untouched(result, whole) >= 40


def test_a_frame_held_for_long_is_cut_to_the_time_asked_for(tmp_path):
    steady = numbered_clip(tmp_path / "steady.mp4", sound=False, params="bframes=0")
    source = retimed(steady, tmp_path / "paused.mp4", lambda time: time + 5 * (time > 1) + 5 * (time > 2))
    result = cut(source, 4, 9)
    assert numbers(result) == list(range(25, 51))
    assert times(result)[:3] == pytest.approx([0, 2.04, 2.08])
    assert probe(result).duration_ms == 5000


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("interlaced.mp4", {"params": "interlaced=1"}),
        ("mpeg4.avi", {"audio_codec": "ac3"}),
        ("unordered.avi", {"video_codec": "libx264", "audio_codec": "ac3"}),
    ],
)
def test_where_a_splice_is_not_safe_the_stretch_is_encoded(tmp_path, name, options):
    source = numbered_clip(tmp_path / name, 3, **options)
    first = number_in(image_at(source, 680))
    result = cut(source, 0.68, 2.68, tmp_path / "cut.mp4")
    assert first == pytest.approx(17, abs=2)
    assert numbers(result) == list(range(first, first + 50))
    assert untouched(result, source) == 0


@pytest.mark.parametrize("params", ["", "keyint=250"], ids=["spliced", "no keyframe to splice at"])
def test_rotation_aspect_tags_and_chapters_survive(tmp_path, params):
    def describe(container):
        container.streams.video[0].set_display_rotation(-90)
        container.streams.video[0].sample_aspect_ratio = Fraction(3, 2)
        container.streams.audio[1].metadata["language"] = "fra"
        container.metadata["title"] = "Été"
        container.set_chapters(
            [
                {"id": n, "start": n, "end": n + 1, "time_base": Fraction(1), "metadata": {"title": f"SourcePart {n}"}}
                for n in range(4)
            ]
        )

    source = numbered_clip(tmp_path / "in.mp4", more_tracks=[noise(4, 7)], params=params, configure=describe)
    result = cut(source, 1.4, 3.0)
    info = probe(result)
    assert (info.picture.width, info.picture.height, info.picture.rotation) == (96, 192, 90)
    assert info.audio_tracks[1].language == "fra"
    assert lateness_ms(result, 0.5, piece(noise(4, 7), 1.9), track=1) == 0
    with av.open(str(result)) as container:
        assert container.metadata["title"] == "Été"
        chapters = [(each["metadata"]["title"], each["start"] * each["time_base"]) for each in container.chapters()]
    assert chapters == [("SourcePart 1", 0), ("SourcePart 2", Fraction(3, 5))]


def test_a_file_that_was_cut_short_is_refused(tmp_path):
    source = numbered_clip(tmp_path / "in.mp4", options={"movflags": "+faststart"})
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    with pytest.raises(DubroomError, match="incomplete") as refusal:
        cut(source, 0.5, 3.5)
    assert refusal.value.code == Code.VIDEO_UNREADABLE
