from fractions import Fraction

import av
import numpy as np
import pytest

from core.media.editing import reshaping
from core.media.editing.edits import reshape
from core.media.probe import probe
from tests.support.clips import (
    colour_at,
    corners,
    flat_clip,
    no_progress,
    numbered_clip,
    numbers,
    quadrants,
    retimed,
    times,
)
from tests.support.images import image_at
from tests.support.media import read_sound, write_video


def reshaped(source, operation, *arguments):
    result = source.with_name(f"{operation.__name__}{arguments}.mp4")
    reshape(source, operation(probe(source).picture, *arguments), result, "mp4", no_progress)
    return result


@pytest.fixture(scope="module")
def turned(tmp_path_factory):
    """Shown as 48×128, with blue and red above white and green."""

    def turn(container):
        container.streams.video[0].set_display_rotation(-90)
        container.streams.video[0].sample_aspect_ratio = Fraction(2)

    return write_video(tmp_path_factory.mktemp("turned") / "in.mp4", draw=quadrants, configure=turn)


@pytest.fixture(scope="module")
def textured(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("textured") / "in.mp4", 0.2, sound=False, params="qp=5")


@pytest.mark.parametrize(("asked", "size"), [((30, 50), (30, 50)), ((24, None), (24, 64)), ((33, 77), (33, 77))])
def test_resize_gives_the_size_asked_for_as_shown(turned, asked, size):
    image = image_at(reshaped(turned, reshaping.resized, *asked), 500)
    assert (image.size, corners(image)) == (size, "BRWG")


@pytest.mark.parametrize(
    ("box", "seen"), [((24, 0, 24, 128), "RRGG"), ((3, 67, 43, 31), "WGWG"), ((1, 1, 46, 126), "BRWG")]
)
def test_a_crop_is_placed_on_the_picture_as_shown(turned, box, seen):
    image = image_at(reshaped(turned, reshaping.cropped, *box), 500)
    assert (image.size, corners(image)) == (box[2:], seen)


def test_a_crop_is_exact_to_the_pixel(textured):
    original = np.asarray(image_at(textured, 0).convert("L"), float)
    crop = np.asarray(image_at(reshaped(textured, reshaping.cropped, 13, 31, 64, 48), 0).convert("L"), float)
    errors = {
        (x, y): np.abs(original[y : y + 48, x : x + 64] - crop).mean() for x in (12, 13, 14) for y in (30, 31, 32)
    }
    assert min(errors, key=errors.get) == (13, 31)


@pytest.mark.parametrize(
    ("degrees", "size", "seen"), [(90, (128, 48), "WBGR"), (-90, (128, 48), "RGBW"), (540, (48, 128), "GWRB")]
)
def test_quarter_turns_are_clockwise(turned, degrees, size, seen):
    image = image_at(reshaped(turned, reshaping.rotated, degrees), 500)
    assert (image.size, corners(image)) == (size, seen)


def test_any_other_angle_keeps_the_whole_picture_between_black_corners(tmp_path):
    image = image_at(reshaped(write_video(tmp_path / "in.mp4", draw=quadrants), reshaping.rotated, 45), 500)
    assert image.size == (80, 80)
    places = [(0.45, 0.25), (0.75, 0.55), (0.25, 0.45), (0.55, 0.75), (0.03, 0.03)]
    assert "".join(colour_at(image, *place) for place in places) == "RGBWK"


def test_each_filter_does_what_it_says_and_more_so_with_more_amount(textured):
    def pixels(name, amount=1.0):
        return np.asarray(image_at(reshaped(textured, reshaping.filtered, name, amount), 0), float)[32:]

    def edges(image):
        return np.square(np.diff(image.mean(axis=2))).mean()

    def colourfulness(image):
        return np.ptp(image, axis=2).mean()

    plain = pixels("brightness", 0)
    assert np.abs(plain - np.asarray(image_at(textured, 0))[32:]).mean() < 4
    assert colourfulness(pixels("grayscale")) < 1
    assert colourfulness(pixels("grayscale", 0.5)) == pytest.approx(colourfulness(plain) / 2, rel=0.1)
    assert edges(pixels("blur", 2)) < edges(pixels("blur")) < edges(plain) / 3
    assert edges(pixels("sharpen", 2)) > edges(pixels("sharpen")) > edges(plain) * 1.5
    assert pixels("brightness").mean() - plain.mean() == pytest.approx(38, abs=3)
    assert pixels("brightness", -0.5).mean() - plain.mean() == pytest.approx(-19, abs=3)
    assert pixels("contrast").mean(axis=2).std() > 1.3 * plain.mean(axis=2).std()
    assert pixels("contrast", -1).mean(axis=2).std() < 0.8 * plain.mean(axis=2).std()
    red, green, blue = pixels("sepia").reshape(-1, 3).T
    assert np.mean((red > green) & (green > blue)) > 0.98
    assert np.abs(pixels("invert") + plain - 255).mean() < 5


@pytest.mark.parametrize(("name", "seen"), [("mirror_horizontal", "RBGW"), ("mirror_vertical", "WGBR")])
def test_mirrors_go_by_the_picture_as_shown(turned, name, seen):
    assert corners(image_at(reshaped(turned, reshaping.filtered, name, 1), 500)) == seen


@pytest.mark.parametrize(
    "options",
    [
        {"yuv": (100, 90, 200), "size": (1280, 720)},
        {"yuv": (100, 90, 200), "colorspace": 1, "color_range": 2},
        {"yuv": (500, 470, 560), "bits": 10, "colorspace": 9, "color_primaries": 9, "color_trc": 16},
    ],
    ids=["untagged HD", "full range", "HDR"],
)
def test_colours_survive_a_resize(tmp_path, options):
    source = flat_clip(tmp_path / "in.mp4", **options)
    result = reshaped(source, reshaping.resized, 96, 64)
    assert probe(result).picture.hdr == probe(source).picture.hdr
    assert image_at(result, 0).getpixel((9, 9)) == pytest.approx(image_at(source, 0).getpixel((9, 9)), abs=4)


def test_every_frame_keeps_its_time_at_a_variable_rate(tmp_path):
    steady = numbered_clip(tmp_path / "steady.mp4", 2, sound=False)
    source = retimed(steady, tmp_path / "paused.mp4", lambda time: time + 2 * (time > 1))
    result = reshaped(source, reshaping.resized, 96, None)
    assert (numbers(result), times(result)) == (numbers(source), times(source))
    assert probe(result).duration_ms == probe(source).duration_ms


def test_sound_and_tags_are_untouched(tmp_path):
    def describe(container):
        container.metadata.update({"title": "Été", "creation_time": "2020-02-02T10:00:00.000000Z"})
        container.streams.audio[0].metadata.update({"language": "deu", "title": "Kommentar"})

    source = numbered_clip(tmp_path / "in.mp4", 1, configure=describe)
    result = reshaped(source, reshaping.filtered, "invert", 1)
    assert np.array_equal(read_sound(result), read_sound(source))
    assert probe(result).audio_tracks == probe(source).audio_tracks
    with av.open(str(result)) as container:
        assert (container.metadata["title"], container.metadata["creation_time"][:10]) == ("Été", "2020-02-02")
