"""Captions are shaped, ordered and placed as their script and style ask, and never drawn as boxes."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Code, DubroomError
from core.media.burning.fonts import check_fonts, font_problem
from core.media.burning.shaping import shaped
from core.model.caption_style import PRESETS, RANGES
from core.model.captions.track import Caption, CaptionTrack
from tests.support.burning import drawn

pytestmark = pytest.mark.usefixtures("qapp")
PLAIN = PRESETS["plain"]


def track_of(text, language="en", style=PLAIN):
    return CaptionTrack(language, (Caption(0, 1000, (text,)),), style)


def glyphs(text, language="en"):
    """Each glyph from left to right, as its font and its number."""
    if problem := font_problem(track_of(text, language)):
        pytest.skip(problem)
    placed = [
        (place.x(), run.rawFont().familyName(), glyph)
        for run in shaped([text], PLAIN, language)[0]
        for glyph, place in zip(run.glyphIndexes(), run.positions(), strict=True)
    ]
    return [each[1:] for each in sorted(placed)]


def bounds(pixels):
    rows, columns = np.nonzero(pixels[..., 3])
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_arabic_letters_join():
    alone = glyphs("ع", "ar")
    assert len({*glyphs("ععع", "ar"), *alone}) == 4  # They have an initial, a medial and a final form.


@pytest.mark.parametrize(
    ("text", "language", "leftwards"),
    [("אב", "en", "בא"), ("Xאב", "he", "באX"), ("Xאב", "en", "Xבא"), ("X", "he", "X")],
)
def test_hebrew_runs_leftwards_even_after_a_latin_name(text, language, leftwards):
    assert glyphs(text, language) == [glyphs(letter)[0] for letter in leftwards]


def test_a_hindi_vowel_goes_before_its_consonant_and_consonants_fuse():
    assert glyphs("कि", "hi")[1] == glyphs("क", "hi")[0]
    assert len(glyphs("क्ष", "hi")) == 1


def test_thai_marks_stack_above_their_letter():
    glyphs("ที่", "th")
    bare, vowel, tone = (
        bounds(drawn(text, replace(PLAIN, position="bottom"), language="th")) for text in ("ท", "ที", "ที่")
    )
    assert tone[1] < vowel[1] < bare[1]
    assert abs((tone[2] - tone[0]) - (bare[2] - bare[0])) <= 2


def test_chinese_characters_are_each_their_own():
    assert len(set(glyphs("你好世界", "zh"))) == 4


def test_an_emoji_is_one_glyph_whole_and_in_colour():
    assert len(glyphs("👍🏽")) == 1
    face = drawn("😀", replace(PLAIN, size=15)).astype(int)
    left, top, right, bottom = bounds(face)
    yellow = (face[..., 0] > 200) & (face[..., 1] > 150) & (face[..., 2] < 120)
    if not yellow.any() and sys.platform == "linux" and not [*Path("/usr/share/fonts").rglob("*ColorEmoji*")]:
        pytest.skip("No font of coloured emoji is installed.")
    assert 45 <= right - left <= 75 and abs((right - left) - (bottom - top)) <= 4
    assert yellow.sum() > 0.3 * (right - left) ** 2


@pytest.mark.parametrize("text", ["<b>x</b>", "{\\an8}x\\Ny", "&amp;&x", "%{pts}':,[a]"])
def test_markup_is_drawn_letter_for_letter(text):
    assert glyphs(text) == [glyphs(letter)[0] for letter in text]


def test_a_small_preview_shows_the_same_as_a_large_picture():
    small, large = (drawn("Same shapes, same places", size=(320 * n, 180 * n)).astype(float) for n in (1, 4))
    reduced = large.reshape(180, 4, 320, 4, 4).mean(axis=(1, 3))
    assert np.abs(reduced - small)[small[..., 3] > 0].mean() < 12


def test_the_style_gives_the_colours_and_the_place():
    style = replace(PLAIN, colour="#FF0000", second_colour="#00FF00", outline_colour="#0000FF", size=12, bold=True)
    pixels = drawn(Caption(0, 1, ("HHH",), ("HHH",)), style)
    red, green, blue = (np.nonzero((pixels == colour).all(axis=2))[0] for colour in np.c_[255 * np.eye(3), [255] * 3])
    assert blue.min() < red.min() < red.max() < green.min() < green.max() < blue.max()
    for position, edge, expected in (("top", 1, 36), ("bottom", 3, 324)):
        box = drawn("HHH", replace(PRESETS["boxed"], position=position, margin=10, box_opacity=50))
        assert abs(bounds(box)[edge] - expected) <= 1
        assert np.median(box[..., 3][box[..., 3] > 0]) in (127, 128)


@settings(max_examples=40)
@given(
    lines=st.lists(st.text("Wi .\t\x07\u0301\u0316\u200fשع", max_size=90), max_size=8),
    size=st.tuples(st.integers(2, 400), st.integers(2, 400)),
    numbers=st.fixed_dictionaries({name: st.floats(*RANGES[name]) for name in ("size", "outline", "margin")}),
    position=st.sampled_from(["top", "middle", "bottom"]),
)
def test_a_caption_is_never_cut_off_by_the_picture(lines, size, numbers, position):
    pixels = drawn(Caption(0, 1, tuple(lines)), replace(PLAIN, position=position, **numbers), size)
    margin = int(0.05 * size[0])
    assert not pixels[:, :margin].any() and not pixels[:, size[0] - margin :].any()


def test_controls_and_direction_marks_need_no_font():
    assert not font_problem(track_of("a\x07\t\u200f\u2066b\u2069\u200d\ufeff\u00ad\u2028c"))


@pytest.mark.parametrize(
    ("track", "words"),
    [
        (track_of("a \U0010fff0"), "U+10FFF0. Remove them"),
        (track_of("a", style=replace(PLAIN, font="No Such Sans")), "No Such Sans, is not installed"),
    ],
)
def test_what_no_font_has_is_refused(track, words):
    with pytest.raises(DubroomError) as refusal:
        check_fonts(track)
    assert refusal.value.code == Code.FONT_MISSING and words in refusal.value.message


def without_a_screen(script, **variables):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    environment |= {"QT_QPA_PLATFORM": "xcb", "PYTHONIOENCODING": "utf-8", **variables}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="Only fontconfig can be told to hide fonts.")
def test_a_missing_script_is_named_with_its_remedy_and_no_screen(tmp_path):
    (tmp_path / "latin.ttf").symlink_to(next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf")))
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{tmp_path}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    script = """
from core.media.burning.fonts import *
from core.model.captions.track import Caption
for lines, second in ((("Fine",), ()), (("Hi ไทย",), ("你好 🥑",))):
    print(font_problem(CaptionTrack("en", (Caption(0, 1, lines, second),))))
try:
    check_languages(["de", "auto", "hi"], CaptionStyle())
except DubroomError as error:
    print(error.details["scripts"], error)
"""
    fine, mixed, hindi = without_a_screen(script, FONTCONFIG_FILE=str(tmp_path / "fonts.conf"))
    assert not fine
    assert (
        "Chinese characters, Thai, Emoji" in mixed and "fonts-noto-cjk fonts-noto-core fonts-noto-color-emoji" in mixed
    )
    assert hindi.startswith("['Deva'] No font on this computer can draw Devanagari")


def test_qt_is_loaded_only_to_draw_and_its_absence_is_explained():
    script = """
import sys
import core.media.export, core.media.editing.export_picture
print("PySide6" in sys.modules)
sys.modules["PySide6.QtGui"] = None
try:
    import core.media.burning.fonts
except Exception as error:
    print(error.code, error)
"""
    loaded, refusal = without_a_screen(script)
    assert loaded == "False" and refusal.startswith("mediaFailed") and "libegl1" in refusal
