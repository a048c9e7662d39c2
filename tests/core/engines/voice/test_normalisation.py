"""Piper's and eSpeak NG's real front ends, up to the symbols that a network would get."""

import pytest
from babel import Locale
from piper.config import PhonemeType, PiperConfig
from piper.phoneme_ids import DEFAULT_PHONEME_ID_MAP

from core.engines.models.packages import catalog_data
from core.engines.voice.espeak import espeak_reader
from core.engines.voice.front_ends import FrontEnd
from core.engines.voice.normalisation import normalise
from core.engines.voice.phonemes import piper_voice
from core.engines.voice.reading.words import spoken_words
from core.engines.voice.revisions import reading_revision

# The symbols of uk_UA-ukrainian_tts-medium.
UKRAINIAN = "_^$ !',-.:;?абвгґдеєжзиіїйклмнопрстуфхцчшщьюя\u0301\u0306\u0308—"


def front_end(phoneme_type, espeak_voice, symbols=DEFAULT_PHONEME_ID_MAP):
    ids = {symbol: [number] for number, symbol in enumerate(symbols)}
    return FrontEnd(piper_voice(None, PiperConfig(len(ids), 1, 22_050, espeak_voice, ids, PhonemeType(phoneme_type))))


def read(front, language, text):
    line = normalise(spoken_words(text, language, "piper:any"), front.reader(language))
    symbols = " ".join(map("".join, front.sentences(line.text)))
    return symbols.replace("и\u0306", "й").replace("і\u0308", "ї"), line.doubtful


@pytest.fixture(scope="module")
def hebrew():
    return front_end("hebrew", "he")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Я живу в Києві", "я живу в києві"),
        ("ЇЇ п’ять, Ґава", "її п'ять, ґава"),
        ("Рік 2024.", "рік дві тисячі двадцять чотири."),
        ("1 000 000 і -5", "один мільйон і мінус п'ять"),
        ("3,05", "три кома нуль п'ять"),
        ("52% і $20", "п'ятдесят два відсотки і двадцять доларів"),
        ("007 о 10:30", "нуль нуль сім о десять:тридцять"),
        ("2.05.2020", "два.нуль п'ять.дві тисячі двадцять"),
        ("2" * 40, " ".join(["два"] * 40)),
        ("Ш2", "ш два"),
        ("10² і 3①", "десять два і три один"),
        ("２ і ٣", "два і три"),
        ("Це Google та iPhone", "це ґуґел та ай фоун"),
    ],
)
def test_a_voice_of_small_ukrainian_letters_gets_every_word_and_number(text, expected):
    assert read(front_end("text", "uk", UKRAINIAN), "uk-UA", text) == (expected, ())


def test_what_an_alphabet_has_no_way_to_say_is_reported():
    said, doubtful = read(front_end("text", "uk", UKRAINIAN), "uk-UA", "Два+два у 東京")
    assert said.startswith("два два у д") and set(doubtful) == {"+", "東京"}


def test_hebrew_says_numbers_latin_words_and_their_prefixes(hebrew):
    assert read(hebrew, "he-IL", "היו 1,250 ילדים") == read(hebrew, "he-IL", "היו אלף מאתיים חמישים ילדים")
    assert read(hebrew, "he-IL", "ב-Google") == ("bˈe gˈugel", ())


def test_a_hebrew_letter_with_a_geresh_is_kept_and_reported(hebrew):
    said, doubtful = read(hebrew, "he-IL", "שלום ג׳ון")
    assert "g" in said and doubtful == ("ג׳ון",)


@pytest.mark.parametrize(("phoneme_type", "language", "known"), [("thai", "th", "ก๑"), ("pinyin", "zh", "你1%")])
def test_front_ends_without_latin_letters_do_not_pass_them(phoneme_type, language, known):
    assert front_end(phoneme_type, language).reader(language).unread(f"{known}OK") == {"O", "K"}


@pytest.mark.parametrize(
    ("text", "expected", "doubtful"),
    [
        ("Café ½ π 1º 1,000,000 $3.50 at 10:05", "Café ½ π 1º 1,000,000 $3.50 at 10:05", ()),
        ("Cafe\u0301 Nguyễn", "Café Nguyen", ()),
        ("٣٤ １２ ① 𝐇𝐢", "34 12 1 Hi", ()),
        ("To Москва", "To Moskva", ("Москва",)),
        ("To 東京", "To DongJing", ("東京",)),
        ("ไทย", "aithy", ("ไทย",)),
    ],
)
def test_english_is_rewritten_only_where_espeak_would_skip_or_name_characters(text, expected, doubtful):
    for reader in (espeak_reader("en"), front_end("espeak", "en-us").reader("en-US")):
        line = normalise(text, reader)
        assert (line.text, line.doubtful) == (expected, doubtful)


@pytest.mark.parametrize(
    ("language", "text", "expected", "doubtful"),
    [
        ("uk", "3 500 000 і 3500", "три мільйони пʼятсот тисяч і 3500", ()),
        ("ht", "45", "4 5", ()),
        ("cv", "7", "7", ("7",)),
        ("ja", "丂です", "Kaoです", ("丂",)),
    ],
)
def test_gaps_in_espeaks_own_languages_are_filled_or_reported(language, text, expected, doubtful):
    line = normalise(text, espeak_reader(language))
    assert (line.text, line.doubtful) == (expected, doubtful)


def test_a_phoneme_that_the_network_lacks_is_reported_with_its_word():
    front = front_end("espeak", "en-us", set(DEFAULT_PHONEME_ID_MAP) - {"θ"})
    assert read(front, "en-US", "I think so")[1] == ("think",)


def test_the_uzbek_ch_reaches_the_network():
    said, doubtful = read(front_end("espeak", "uz"), "uz", "choy")
    assert said.startswith("tʃ") and not doubtful


def test_ordinary_words_pass_unchanged_and_without_a_warning_in_each_of_pipers_languages():
    changed = []
    for language in sorted({key[:2] for key in catalog_data("piper") if "-" in key} - {"he", "ja", "th"}):
        reader = front_end("espeak", {"zh": "cmn", "no": "nb"}.get(language, language)).reader(language)
        text = " ".join(" ".join(Locale(language).days["format"]["wide"].values()).split()) + " 12"
        if (line := normalise(text, reader)).doubtful or line.text != text:
            changed.append((language, line))
    assert changed == []


@pytest.mark.parametrize(
    ("voice", "text", "is_new"),
    [
        ("piper:uk_UA-ukrainian_tts-medium:mykyta", "Я тут", True),
        ("piper:uk_UA-ukrainian_tts-medium", "мені 5", True),
        ("piper:uk_UA-ukrainian_tts-medium:lada", "її тут немає, так?", False),
        ("piper:he_IL-saspeech-medium", "שלום Bob", True),
        ("piper:he_IL-saspeech-medium", "שָׁלוֹם עולם.", False),
        ("piper:uk_UA-lada-medium", "Я тут", False),
    ],
)
def test_only_lines_that_were_recorded_with_parts_missing_get_a_new_address(voice, text, is_new):
    assert bool(reading_revision(voice, text)) == is_new
