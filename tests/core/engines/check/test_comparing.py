import pytest

from core.engines.check.misreading import WeighedWord, judge
from core.engines.check.passages import as_whisper_writes
from core.engines.check.phoneme_distance import distance, phonemes_of


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "It costs $5 million.", "it costs five million dollars"),
        ("en", "Their night in Marlow", "there knight in Marlowe"),
        ("en-GB", "Dr. Lee's 21st box car", "Doctor Lee's twenty-first boxcar"),
        ("de", "Meier hat 21 Äpfel", "Maier hat einundzwanzig Äpfel"),
        ("zh-Hant", "他們在說話", "她们在说话"),
        ("ja", "猫が好き", "ねこがすき"),
        ("gl", "Bos días!", "bos dias"),
    ],
)
def test_other_spellings_of_the_same_sounds_are_alike(language, one, other):
    assert phonemes_of(one, language)
    assert distance(phonemes_of(one, language), phonemes_of(other, language)) <= 1


@pytest.mark.parametrize(
    ("language", "one", "other"), [("en", "25", "75"), ("de", "Fenster", "Banane"), ("zh", "北京", "上海")]
)
def test_other_words_are_apart(language, one, other):
    assert distance(phonemes_of(one, language), phonemes_of(other, language)) >= 2


def judged(text, heard, **surprises):
    words = [
        WeighedWord(f" {word}", surprises.get(word, 0), at > 0 and word[0].isupper())
        for at, word in enumerate(text.split())
    ]
    return judge(words, [WeighedWord(f" {word}", 0.2) for word in heard.split()], "en")


def test_a_word_is_misread_only_if_it_both_surprises_and_sounds_otherwise():
    assert judged("close the window", "close the banana", window=9).missed == ("window",)
    assert not judged("the knight came", "the night came", knight=9).missed
    assert not judged("it is here", "it was here", **{"is": 0.8}).missed


def test_a_small_word_that_is_missing_or_added_counts():
    assert judged("take a seat", "take seat", a=5).missed == ("a",)
    assert judged("we are ready", "we are not ready", ready=7).missed == ("are", "ready")


def test_a_line_with_no_transcript_is_misread_unless_its_words_were_followed():
    assert not judged("New York could be warm", "", New=4.4).missed
    assert judged("New York could be warm", "", New=9, York=1, could=5, be=1, warm=6).missed


def test_a_name_may_be_spelled_by_ear_but_not_lost():
    assert not judged("ask Proog now", "ask prude now", Proog=9).missed
    assert judged("ask Proog now", "ask now", Proog=14).missed
    assert judged("ask Capp in May", "ask Cap May", Capp=4, **{"in": 7}).missed


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("“Well... it's <|en|> 'late'", " Well it's en late."),
        ("Wait…", " Wait."),
        ("Wait...!", " Wait!"),
        ("「你好」", "你好。"),
        ("🙂", " ."),
    ],
)
def test_a_text_is_given_as_whisper_would_write_it(text, written):
    assert as_whisper_writes(text) == written
