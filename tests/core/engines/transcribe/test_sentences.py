from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.engines.transcribe.sentences import LONGEST_LINE_MS, Word, cut_lines


def spoken(text, language="en", word_ms=400):
    """A "|" is a pause of 600 ms. Texts without spaces have a word for each "/"."""
    words, now = [], 0
    for token in text.split("/") if "/" in text else [f" {token}" for token in text.split()]:
        if token.strip() == "|":
            now += 600
        else:
            words.append(Word(now, now + word_ms, token, language))
            now += word_ms
    return words


def texts(words):
    return [line.text for line in cut_lines(words)]


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("en", ["Is it late?", 'She said "not yet."', "Then we left!"]),
        ("en", ["Mr. Hale met J. K. Smith in the U.S. Senate.", "So did I.", "It cost 3.50 at most."]),
        ("de", ["Am 3. Oktober kam z.B. Dr. Weber.", "Er blieb lange."]),
        ("hi", ["यह घर है।", "वह बड़ा है।"]),
    ],
)
def test_lines_are_sentences(language, lines):
    assert texts(spoken(" ".join(lines), language)) == lines


def test_scripts_without_spaces_are_cut_at_their_own_marks():
    assert texts(spoken("今天/天气/很好。/我们/出去/吧！", "zh")) == ["今天天气很好。", "我们出去吧！"]


def test_a_line_has_its_words_times():
    assert [(line.start_ms, line.end_ms) for line in cut_lines(spoken("We came. | We saw."))] == [
        (0, 800),
        (1400, 2200),
    ]


@pytest.mark.parametrize(("gap", "ending"), [("here,", "here,"), ("here |", "here")])
def test_a_long_sentence_is_cut_at_a_comma_or_a_pause(gap, ending):
    first, second = texts(spoken(f"{'word ' * 14}{gap} {'word ' * 22}end."))
    assert first.endswith(ending)
    assert len(second.split()) == 23


def test_a_change_of_speaker_or_language_parts_a_sentence():
    words = [Word(0, 400, " So", "en"), Word(400, 800, " what", "en", speaker=1), Word(800, 1200, " denn", "de", 1)]
    assert [(line.speaker, line.language) for line in cut_lines(words)] == [(0, "en"), (1, "en"), (1, "de")]


def test_an_interjection_joins_the_sentence_that_it_runs_into():
    assert texts(spoken("Oh. That is odd.")) == ["Oh. That is odd."]
    assert texts(spoken("Oh. | That is odd.")) == ["Oh.", "That is odd."]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 900), st.sampled_from([" a", " B.", " c,", "字"]))))
def test_no_word_is_lost_and_no_lines_overlap(steps):
    words, now = [], 0
    for step, length, text in steps:
        words.append(Word(now := now + step, now + length, text, "en"))
    lines = cut_lines(words)
    assert "".join(line.text for line in lines).replace(" ", "") == "".join(word.text.strip() for word in words)
    assert all(0 < line.end_ms - line.start_ms <= LONGEST_LINE_MS for line in lines)
    assert all(line.end_ms <= following.start_ms for line, following in pairwise(lines))


@pytest.mark.parametrize(
    ("language", "heard", "written"),
    [
        ("zh-TW", "開往Sintra,票價1,200元, 10:30出發嗎?", "開往Sintra，票價1,200元，10:30出發嗎？"),
        ("ja", "はい,そうです!", "はい、そうです！"),
        ("en", "It means 你好, right?", "It means 你好, right?"),
    ],
)
def test_chinese_and_japanese_get_their_own_punctuation(language, heard, written):
    assert cut_lines([Word(0, 2000, heard, language)])[0].text == written
