"""From the cues of a file to a project's lines: turns, labels, rolling captions, sentences and translations."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.media.plans import Cue
from core.media.subtitles.pairing import paired
from core.media.subtitles.rolling import unroll
from core.media.subtitles.sentences import MAX_LINE_LENGTH, MAX_LINE_MS, sentences
from core.media.subtitles.speakers import speakers_of
from core.media.subtitles.turns import turns
from core.model.continuation_marks import run_on
from core.model.lyrics import is_sung
from core.model.segment import Pause


def in_a_row(*texts, gap_ms=100):
    return [Cue(number * (2000 + gap_ms), number * (2000 + gap_ms) + 2000, text) for number, text in enumerate(texts)]


def lines_of(cues, language="en"):
    shown, rolls = unroll(cues)
    return sentences(turns(shown), language, rolls)


def texts_of(cues, language="en"):
    return [line.text for line in lines_of(cues, language)]


def script(cues):
    lines = lines_of(cues)
    return [(who, line.text) for who, line in zip(speakers_of(lines, 20), lines, strict=True)]


def test_a_sentence_is_one_line_that_knows_its_cues():
    [line] = lines_of(in_a_row("Wir haben dem", "Nachbarn das Boot", "nie geliehen."), "de")
    assert (line.start_ms, line.end_ms, line.text) == (0, 6200, "Wir haben dem Nachbarn das Boot nie geliehen.")
    assert line.pauses == (Pause(2000, 2100, 13 / 45, True), Pause(4100, 4200, 31 / 45, True))


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["When the tide turns,", "Anna rows home."]),
        ("en", ["We waited for...", "...Anna."]),
        ("en", ["We waited…", "and waited."]),
        ("en", ["Please call Dr.", "Okafor today."]),
        ("en", ["That is what", "I was told."]),
        ("en", ["Yesterday Anna met", "Anna Berg."]),
        ("en", ["THE FERRY LEAVES", "BEFORE DAWN."]),
        ("en", ["so we take the flour", "then we sift it"]),
        ("da", ["Jeg ved ikke -", "- hvad du mener."]),
        ("he", ["הגענו לנמל", "מוקדם בבוקר."]),
    ],
)
def test_an_unfinished_cue_is_joined_to_the_next(language, texts):
    assert texts_of(in_a_row(*texts), language) == [" ".join(texts)]


def test_japanese_is_joined_without_a_space():
    texts = "港に着きましたが、", "船はもう", "出ていました。"
    assert texts_of(in_a_row(*texts), "ja") == ["".join(texts)]


@pytest.mark.parametrize(
    "texts",
    [
        ["It is late.", "Go home."],
        ['He said "Go."', "and left."],
        ["Maybe I could...", "No."],
        ["But isn't it -", "Quiet!"],
        ["A bit later", "Maybe now?"],
        ["The harbour", "Everything is calm."],
        ["It is late. (yawns)", "Go home."],
        ["We heard", "(thunder)", "and ran."],
        ["♪ over the hills ♪", "and far away."],
        ["你去哪里", "我回家"],
        ["We chose plan B.", "It worked."],
    ],
)
def test_cues_that_are_no_one_sentence_stay_apart(texts):
    assert texts_of(in_a_row(*texts)) == texts


def test_a_silence_or_another_speaker_ends_a_line():
    assert len(lines_of(in_a_row("We rowed,", "and rowed.", gap_ms=1600))) == 2
    assert len(lines_of(in_a_row("we rowed", "then we slept", gap_ms=700))) == 2
    assert len(lines_of([Cue(0, 900, "We rowed,", "Ana"), Cue(900, 2000, "and rowed.", "Ben")])) == 2
    assert len(lines_of([Cue(0, 900, "We rowed,", "Ana"), Cue(900, 2000, "and rowed.", "Ana")])) == 1


def test_endless_captions_are_divided_between_phrases():
    lines = lines_of(in_a_row(*["we put it in the", "pan for a minute", "and stir it with a", "spoon"] * 10))
    assert len(lines) > 5 and all(line.end_ms - line.start_ms <= MAX_LINE_MS for line in lines)
    assert all(len(line.text) <= MAX_LINE_LENGTH and line.text.endswith(("minute", "spoon")) for line in lines)


def test_a_translator_gets_the_sentence_without_its_continuation_marks():
    assert run_on("We waited... ...and waited; ...for Jo - - who never came...") == (
        "We waited and waited; for Jo who never came..."
    )
    assert run_on("Well... maybe 3 - -2.") == "Well... maybe 3 - -2."


@pytest.mark.parametrize(
    "text",
    ["- Ready?\n- Not yet.", "-Ready?\n-Not yet.", "– Ready? – Not yet.", "Ready?\n— Not yet.", "Ready? >> Not yet."],
)
def test_each_turn_of_a_cue_is_another_speakers_line(text):
    assert script(in_a_row(text)) == [(0, "Ready?"), (1, "Not yet.")]
    first, second = lines_of(in_a_row(text))
    assert first.start_ms == 0 < first.end_ms == second.start_ms < second.end_ms == 2000


@pytest.mark.parametrize(
    "text", ["It fell to\n-5 degrees.", "-5 is cold.", "She came\n- and left again.", "A well-\nknown - Dutch - port."]
)
def test_other_dashes_are_text(text):
    assert script(in_a_row(text)) == [(0, text.replace("\n", " "))]


def test_turns_go_on_across_cues():
    cues = in_a_row("I told you", "- that it leaks.\n- Yes, but", "you laughed.", "- (sighs)\n- How many?\n-20.")
    assert script(cues) == [
        (0, "I told you that it leaks."),
        (1, "Yes, but you laughed."),
        (0, "(sighs) How many?"),
        (1, "20."),
    ]
    assert [who for who, _ in script(in_a_row("- Tea?", "- Please.", "- Milk?"))] == [0, 1, 0]
    assert [who for who, _ in script(in_a_row(">> Hello.", ">> Hi.", "It's cold.", ">> Yes."))] == [0, 1, 1, 0]


def test_direction_marks_hide_no_turn():
    assert script(in_a_row("\u202b- מוכן?\u202c\n\u202b- עוד לא.\u202c")) == [
        (0, "\u202bמוכן?\u202c"),
        (1, "\u202bעוד לא.\u202c"),
    ]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("PILOT: Hold on.", "Pilot"),
        ("GIRL 2:\nHold on.", "Girl 2"),
        ("DR. O'NEILL (on radio): Hold on.", "Dr. O'Neill"),
        ("JO'S MOTHER : Hold on.", "Jo's Mother"),
        ("McCOY: Hold on.", "McCOY"),
        (">> ЛЕНА: Hold on.", "Лена"),
        ("[SPEAKER_01]: Hold on.", "Speaker 01"),
        ("Jo (shouting): Hold on.", "Jo"),
    ],
)
def test_a_label_names_the_speaker_and_is_not_spoken(text, name):
    assert script(in_a_row(text)) == [(name, "Hold on.")]


@pytest.mark.parametrize(
    "text",
    [
        "Remember: the gate sticks.",
        "Honestly: It sticks.",
        "WARNING: The gate sticks.",
        "Step 1: Open the gate.",
        "She said: Open it.",
        "AT 10:30 we open.",
        "See HTTP://gate.example now.",
        "I work at the\nBBC: It is fine.",
        "ONE THING: THE GATE STICKS BADLY.",
        "他说：门开着。",
    ],
)
def test_other_words_before_a_colon_are_spoken(text):
    assert script(in_a_row(text)) == [(0, text.replace("\n", " "))]


def test_ordinary_names_are_labels_in_a_file_that_keeps_using_them():
    cues = in_a_row("Ana Ruiz: Hello.", "Ben: Hi.", "Note: It rains.", "Ana Ruiz: so it does.")
    assert script(cues) == [
        ("Ana Ruiz", "Hello."),
        ("Ben", "Hi."),
        ("Ben", "Note: It rains."),
        ("Ana Ruiz", "so it does."),
    ]
    assert script(in_a_row("小明：你好。", "老师：请坐。", "小明：谢谢。"))[1] == ("老师", "请坐。")


def test_labels_divide_a_cue_and_may_stand_alone():
    assert script(in_a_row("JO: Ready? AL: No.", "MO:", "I am.")) == [("Jo", "Ready?"), ("Al", "No."), ("Mo", "I am.")]


def test_a_rare_label_says_nothing_of_the_lines_after_it():
    assert [who for who, _ in script(in_a_row("Hello.", "MAN: Who is it?", "Only me."))] == [0, "Man", 0]


WORDS = "first we fold the paper then we cut along the dotted line"


@pytest.mark.parametrize(
    "shown",
    [
        ["first we fold", "first we fold\nthe paper then", "the paper then\nwe cut along the dotted line"],
        [
            "first we",
            "first we\nfold the",
            "first we\nfold the\npaper then",
            "fold the\npaper then\nwe cut along the dotted line",
        ],
        ["first we fold", "first we fold the paper then", "the paper then we cut along the dotted line"],
        [
            "first",
            "first we",
            "first we fold",
            "first we fold\nthe paper",
            "the paper\nthen we cut along the dotted line",
        ],
        ["first we fold the paper", "first we fold the paper\nthen we cut along the dotted line"],
    ],
)
def test_rolling_captions_give_each_word_once(shown):
    assert texts_of(in_a_row(*shown, gap_ms=0)) == [WORDS]


def test_a_row_that_is_really_said_twice_survives_rolling():
    times = [0, 2000, 2010, 4000, 4010, 6000]
    shown = ["keep going", "keep going", "keep going\nkeep going", "keep going", "keep going\nand stop"]
    cues = [Cue(*span, text) for span, text in zip(pairwise(times), shown, strict=True)]
    assert texts_of(cues) == ["keep going keep going and stop"]


def test_rows_that_linger_are_one_speakers():
    rows = ["first we fold", "the paper then", "we cut along", "the dotted line"]
    assert script([Cue(at * 2000, at * 2000 + 4000, row) for at, row in enumerate(rows)]) == [(0, WORDS)]


def test_a_quarrel_does_not_roll():
    said = ["It was mine.", "It never was.", "Give it back!", "No."]
    cues = [Cue(at * 2000, at * 2000 + 3000, text) for at, text in enumerate(said)]
    assert [line[:2] for line in lines_of(cues)] == [(cue.start_ms, cue.end_ms) for cue in cues]
    assert [who for who, _ in script(cues)] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "said", [["Row!", "Row!", "Row!", "Row!\nHarder!", "We made it.", "We made it?"], ["No.", "No. No.", "No. No. No."]]
)
def test_people_may_repeat_themselves(said):
    assert texts_of(in_a_row(*said, gap_ms=0)) == [text.replace("\n", " ") for text in said]


@pytest.mark.parametrize("text", ["♪ Row on ♪", "♫ Row on", "# Row on #", "(choir) ♪♪ Row on ♪♪", "\u202b♪ שיר ♪"])
def test_notes_mark_a_song(text):
    assert is_sung(text)


@pytest.mark.parametrize("text", ["♪", "♪♪", "♪ [jazz] ♪", "#1 is mine.", "# 1 is mine.", "ありがとう♪", "Row on."])
def test_music_and_speech_are_no_song(text):
    assert not is_sung(text)


def test_a_song_is_set_apart_from_speech_and_kept_whole():
    assert texts_of(in_a_row("♪ Row on ♪\nStop that!", "Listen.\n♪ Row on ♪", "♪♪ Good evening.")) == [
        *("♪ Row on ♪", "Stop that!"),
        *("Listen.", "♪ Row on ♪"),
        *("♪♪", "Good evening."),
    ]
    assert texts_of(in_a_row("♪ Row on", "Through the night", "Till morning ♪", "Lovely.")) == [
        "♪ Row on Through the night Till morning ♪",
        "Lovely.",
    ]


def test_overlapping_cues_keep_their_times_and_have_different_speakers():
    cues = [Cue(0, 6000, "The ferry to the islands"), Cue(1000, 2000, "Again?"), Cue(6000, 8000, "is late.")]
    assert [line[:2] for line in lines_of(cues)] == [(0, 8000), (1000, 2000)]
    assert script(cues) == [(0, "The ferry to the islands is late."), (1, "Again?")]


def test_careless_timing_and_sounds_add_no_speaker():
    cues = [Cue(0, 9000, "(rain)"), Cue(1000, 3100, "It is late."), Cue(3000, 5000, "Go home.")]
    assert {who for who, _ in script(cues)} == {0}


def pairs(transcript, translation):
    lines = paired(lines_of([Cue(*cue) for cue in transcript]), turns([Cue(*cue) for cue in translation]), "de")
    return [(line.text, line.translation) for line in lines]


def test_a_translation_need_not_be_divided_like_its_transcript():
    transcript = [(0, 4000, "The boat left before dawn."), (5000, 6000, "Wait."), (6000, 8000, "I am coming.")]
    translation = [(100, 2000, "Das Boot fuhr"), (2000, 4200, "vor Tag ab."), (5000, 8000, "Warte, ich komme.")]
    assert pairs(transcript, translation) == [
        ("The boat left before dawn.", "Das Boot fuhr vor Tag ab."),
        ("Wait. I am coming.", "Warte, ich komme."),
    ]


def test_one_translated_cue_is_shared_between_two_speakers():
    assert pairs([(0, 4000, "- Are you ready?\n- Not yet.")], [(0, 4000, "Bist du so weit? Noch nicht.")]) == [
        ("Are you ready?", "Bist du so weit?"),
        ("Not yet.", "Noch nicht."),
    ]


@pytest.mark.parametrize("late_ms", [0, 700])
def test_turns_pair_in_order_however_long_their_translations(late_ms):
    translation = [(late_ms, late_ms + 4000, "- Möchtest du vielleicht noch eine Tasse Tee?\n- Nein.")]
    assert pairs([(0, 4000, "- Tea?\n- No, I have had quite enough.")], translation) == [
        ("Tea?", "Möchtest du vielleicht noch eine Tasse Tee?"),
        ("No, I have had quite enough.", "Nein."),
    ]


def test_what_only_one_file_has_is_a_line_of_its_own():
    transcript = [(0, 9000, "(rain)"), (1000, 2000, "Hello."), (12_000, 13_000, "Oh!"), (20_000, 21_000, "Bye.")]
    translation = [(1000, 2000, "Hallo."), (16_000, 17_000, "Ausgang"), (21_200, 22_000, "Tschüs.")]
    assert pairs(transcript, translation) == [
        ("(rain)", ""),
        ("Hello.", "Hallo."),
        ("Oh!", ""),
        ("", "Ausgang"),
        ("Bye.", "Tschüs."),
    ]


PIECES = ["- ", "\n", "\n- ", ">> ", "♪", "...", ". ", ", ", "(", ")", " ", "語", "Word", "word "]
CUES = st.lists(
    st.tuples(st.integers(0, 9000), st.integers(0, 4000), st.lists(st.sampled_from(PIECES), min_size=1, max_size=8)),
    max_size=8,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(CUES, CUES)
def test_no_word_is_lost_and_pauses_lie_in_order_within_their_line(first, second):
    def passages(drawn):
        rows = ([" ".join(row.split()) for row in "".join(pieces).split("\n") if row.strip()] for *_, pieces in drawn)
        cues = (Cue(start, start + length, "\n".join(own)) for (start, length, _), own in zip(drawn, rows, strict=True))
        return turns(sorted((cue for cue in cues if cue.text), key=lambda cue: cue.start_ms))

    def letters(texts):
        return sorted(re.findall(r"\w", "".join(texts)))

    lines = paired(sentences(passages(first), "en"), passages(second), "en")
    assert letters(line.text for line in lines) == letters(piece for *_, pieces in first for piece in pieces)
    assert letters(line.translation for line in lines) == letters(piece for *_, pieces in second for piece in pieces)
    for line in lines:
        times = [line.start_ms, *(time for pause in line.pauses for time in pause[:2]), line.end_ms]
        assert times == sorted(times)
