"""Speech that only looks like a label or a song is spoken, and a label that looks like a heading is not."""

import pytest

from core.media.subtitles.markup import plain_from_html
from core.model.lyrics import is_sung
from tests.core.media.test_subtitle_lines import in_a_row, script, texts_of


@pytest.mark.parametrize(
    "texts",
    [
        ["FUN FACT: Owls blink.", "PLEASE NOTE: We close at six.", "SPOILER: She wins."],
        ["Monday: We shop.", "Tuesday: We cook.", "Friday: We rest."],
        ["Pros: It is fast.", "Cons: It is loud.", "Pros: It is cheap."],
        ["FIRST OF ALL: Thank you.", "STEP ONE: Wash it."],
    ],
)
def test_a_heading_is_spoken(texts):
    assert texts_of(in_a_row(*texts)) == texts


def test_a_word_that_finishes_the_last_cues_sentence_is_no_label():
    assert " ".join(texts_of(in_a_row("She told the", "FBI: Nobody was home."))) == "She told the FBI: Nobody was home."


@pytest.mark.parametrize("name", ["First Officer", "Second Man", "News Anchor", "Mr. Day"])
def test_a_role_may_hold_a_headings_word(name):
    assert script(in_a_row(f"{name.upper()}: Good evening.")) == [(name, "Good evening.")]


def test_speech_under_a_lone_note_is_no_song():
    music, speech = texts_of(in_a_row("♪\nGood morning, everybody."))
    assert (music, speech) == ("♪", "Good morning, everybody.") and not is_sung(speech)


def test_a_third_turn_keeps_no_dash():
    assert texts_of(in_a_row("Tea or coffee?\n- Tea\n- Coffee")) == ["Tea or coffee?", "Tea", "Coffee"]


@pytest.mark.parametrize("text", ["- 你好吗？ - 很好。", "-你好吗？-很好。"])
def test_two_turns_in_a_row_of_chinese_are_divided_with_or_without_spaces(text):
    assert texts_of(in_a_row(text), "zh") == ["你好吗？", "很好。"]


def test_a_paragraph_sign_is_a_songs_note_unless_it_has_a_number():
    assert plain_from_html("<i>¶ Row on ¶¶</i>") == "♪ Row on ♪♪"
    assert plain_from_html("¶ 12 and ¶¶ 14-16 apply.") == "¶ 12 and ¶¶ 14-16 apply."
