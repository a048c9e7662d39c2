"""Captions written as subtitle files, and imported cues written back."""

from dataclasses import replace

import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import DubroomError
from core.media.plans import Cue
from core.media.subtitles.caption_files import render_captions
from core.media.subtitles.reading import read_subtitles
from core.model.caption_style import PRESETS
from core.model.captions.track import Caption, CaptionTrack
from tests.support.captions import written

PIECES = ["<i>", "</b>", "<v X>", "{\\an8}", "\\N", "\\", "&amp;", "-->", "00:00:05,000", "NOTE", "7", " ", "\n", "語é"]
BILINGUAL = Caption(0, 2000, ("Guten", "Morgen\\"), ("N{\\fs90}ice", "morning"), "Ana")


def ass(style, aspect=16 / 9, caption=BILINGUAL):
    return pysubs2.SSAFile.from_string(render_captions(CaptionTrack("de", (caption,), style, aspect), "ass"))


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=25))
def test_no_text_becomes_markup_or_another_cue(tmp_path_factory, format, pieces):
    text, path = "".join(pieces), tmp_path_factory.getbasetemp() / "written"
    cues = [Cue(0, 9000, text, "A, <b>"), Cue(3_729_010, 3_729_500, "End.")]
    path.write_text(written(cues, format), encoding="utf-8")
    *parts, last = read_subtitles(path).cues
    assert last == cues[1]
    read_back = "".join("".join(part.text.split()) for part in parts)
    assert read_back.replace("｛", "{").replace("｝", "}") == "".join(text.split())


def test_a_style_is_carried_into_ass():
    style = replace(PRESETS["large"], font="Noto Serif", colour="#102030", outline_colour="#405060", position="top")
    file = ass(style, 9 / 16)
    made = file.styles["Default"]
    assert (file.info["PlayResX"], file.info["PlayResY"]) == ("1080", "1920")
    assert (made.fontname, made.bold, made.borderstyle, made.alignment) == ("Noto Serif", True, 1, 8)
    assert (made.primarycolor, made.outlinecolor) == (pysubs2.Color(16, 32, 48), pysubs2.Color(64, 80, 96))
    assert (made.outline, made.marginv, made.marginl) == (9.7, 461, 54)
    boxed = ass(PRESETS["boxed"]).styles["Default"]
    assert (boxed.borderstyle, boxed.outlinecolor.a) == (3, 64)


def test_the_source_text_has_a_style_of_its_own_and_no_text_sets_one():
    file = ass(PRESETS["bilingual"])
    assert file[0].text == "Guten\\NMorgen\\\u2060\\N{\\rSource}N｛\\\u2060fs90｝ice\\Nmorning"
    assert file.styles["Source"].primarycolor == pysubs2.Color(255, 224, 102)
    assert file.styles["Source"].fontsize == pytest.approx(0.8 * file.styles["Default"].fontsize, abs=0.1)


def test_right_to_left_captions_ask_for_their_own_direction():
    file = ass(PRESETS["plain"], caption=Caption(0, 900, ("הגענו לנמל,", "Titanic כבר הפליגה!")))
    assert (file.styles["Default"].encoding, file[0].plaintext) == (-1, "הגענו לנמל,\n\u200fTitanic כבר הפליגה!")
    assert ass(PRESETS["plain"]).styles["Default"].encoding == 1


def test_a_comparison_in_a_subtitle_file_is_not_a_tag(tmp_path):
    texts = ["If a < b and c > d, stop.", '<i>Go</i> <b class="x">on</b>, < i ><c.red>now</c></i>.']
    (path := tmp_path / "a.srt").write_text(
        "".join(f"00:0{number}:00,000 --> 00:0{number}:02,000\n{text}\n\n" for number, text in enumerate(texts))
    )
    assert [cue.text for cue in read_subtitles(path).cues] == [texts[0], "Go on, now."]


def test_ass_refuses_the_times_that_it_cannot_hold():
    track = CaptionTrack("de", (Caption(35_999_000, 36_001_000, ("Spät.",)),))
    assert "09:59:59,000 --> 10:00:01,000" in render_captions(track, "srt")
    with pytest.raises(DubroomError, match="past 10 hours"):
        render_captions(track, "ass")
