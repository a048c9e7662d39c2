from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.engines.transcribe.sentences import LONGEST_LINE_MS, Word, cut_lines
from core.model.segment import Pause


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


def test_a_long_sentence_is_cut_between_phrases_even_if_the_speaker_hesitates_inside_one():
    words = spoken(
        "Los vecinos del barrio antiguo enviaron durante semanas muchas quejas formales y comentarios muy duros a | "
        "través de cartas abiertas publicadas cada domingo por los periódicos más leídos de toda la provincia.",
        "es",
    )
    first, second = texts(words)
    assert second.startswith(("y comentarios", "a través"))
    assert f"{first} {second}" == "".join(word.text for word in words).strip()


def test_silences_set_a_lines_edges_and_pauses_though_word_times_are_loose():
    words = spoken("Well, we came home late.")
    silences = [(0, 96), (352, 704), (1100, 1228), (2100, 5000)]
    (line,) = cut_lines(words, silences)
    assert (line.start_ms, line.end_ms) == (96, 2100)
    assert line.pauses == (Pause(352, 704, len("Well,") / len(line.text)),)


def test_two_silences_around_a_breath_are_one_pause():
    words = [Word(0, 400, " So", "en"), Word(1400, 1800, " what", "en")]
    assert cut_lines(words, [(400, 700), (900, 1400)])[0].pauses == (Pause(400, 1400, 2 / 7),)


@pytest.mark.parametrize(
    ("language", "heard", "doubted"),
    [
        ("es", [" Dijo", " «¿quién?»,", " nada"], "quién"),
        ("zh", ["好,", " 天气", "好。"], "天气"),
        ("hi", [" यह", " हैं,", " घर"], "हैं"),
    ],
)
def test_a_doubt_spans_its_word_without_the_punctuation(language, heard, doubted):
    (line,) = cut_lines([Word(at, at + 1, text, language, doubtful=at == 1) for at, text in enumerate(heard)])
    assert line.doubtful and [line.text[start:end] for start, end in line.doubts] == [doubted]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 900), st.integers(0, 900), st.sampled_from([" a", " Bc."])), max_size=12),
    st.sets(st.integers(0, 6000), max_size=16),
)
def test_pauses_lie_in_order_inside_their_lines(steps, edges):
    words, now, edges = [], 0, sorted(edges)
    for step, length, text in steps:
        words.append(Word(now := now + step, now + length, text, "en"))
    lines = cut_lines(words, list(zip(edges[::2], edges[1::2], strict=False)))
    assert all(line.end_ms <= following.start_ms for line, following in pairwise(lines))
    for line in lines:
        times = [line.start_ms, *(time for pause in line.pauses for time in pause[:2]), line.end_ms]
        shares = [0, *(pause.share for pause in line.pauses), 1]
        assert times == sorted(set(times)) and shares == sorted(set(shares))
