"""Firefox's real English and Portuguese models."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.engines.translate.device import translate
from core.engines.translate.firefox import Firefox
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.model.glossary import GlossaryEntry
from tests.support.models import real_models


def translated(*texts, pair="en-pt", **options):
    lines = tuple(SourceLine(number, text, follows_on=True) for number, text in enumerate(texts))
    request = TranslateRequest(f"firefox-{pair}", *pair.split("-"), lines, **options)
    return [one.text for batch in translate(request, real_models(request.translator)) for one in batch]


def test_both_directions_translate_every_sentence():
    assert translated("The house is big. The water is cold.") == ["A casa é grande. A água está fria."]
    assert translated("Eu tenho pesadelos.", pair="pt-en") == ["I have nightmares."]


def test_terms_come_out_as_given():
    glossary = (GlossaryEntry("timeline", "régua do tempo"),)
    [text] = translated("Open the timeline and click on Magic Wand.", glossary=glossary, terms=("Magic Wand",))
    assert "régua do tempo" in text and "Magic Wand" in text and "clique" in text


def test_names_and_signs_that_the_vocabulary_lacks_survive():
    [text] = translated("Mr. Muñoz paid £5 in Łódź.")
    assert all(word in text for word in ("Muñoz", "£", "Łódź", "pagou"))


@pytest.mark.parametrize(
    "text",
    [
        "My brother John bought a new car in Paris yesterday.",
        "Mr. Smith and Dr. Kowalski work for NASA and the FBI.",
        "I don't know what I'm doing. Ask Maria!",
        "Help!",
    ],
)
def test_capitals_translate_like_sentence_case(text):
    assert translated(text.upper()) == translated(text)


def test_a_name_that_is_also_a_word_is_learnt_from_the_other_lines():
    assert "Rose" in translated("We met Rose at the station.", "I GAVE THE KEYS TO ROSE.")[1]


def test_stressed_words_are_translated_and_acronyms_are_not_taken_for_words():
    assert translated("That is AMAZING.", "The US and the WHO agree.") == [
        "Isso é incrível.",
        "Os EUA e a OMS concordam.",
    ]


def test_the_network_does_not_carry_on_from_a_short_phrase():
    assert translated("Thank you.", "Mark Baker.", "Hello") == ["Obrigado.", "Mark Baker.", "Olá"]
    assert translated("Thank You For Watching") == ["Obrigado por assistir"]
    assert translated("Obrigada!", "Muito obrigada.", pair="pt-en") == ["Thank you!", "Thank you very much."]


def test_web_and_mail_addresses_are_kept():
    [text] = translated("Write to help@water.org or see https://house.com/the-red-door today.")
    assert all(part in text for part in (" help@water.org ", " https://house.com/the-red-door ", "hoje"))


def test_a_sounds_description_is_translated_apart_and_keeps_its_brackets():
    assert translated("*sighs* Fine.", "Thank you. [music] Good morning.") == [
        "*suspiros* Bem.",
        "Obrigado. [música] Bom dia.",
    ]


@pytest.mark.parametrize(
    ("text", "translation"),
    [
        ("Bye", "Adeus"),
        ("Okay, bye.", "Ok, adeus."),
        ("Nope.", "Não."),
        ("Daisy.", "Daisy."),
        ("Bill.", "Bill."),
        ("Bill?", "Bill?"),
        ("Tom?", "Tom?"),
        ("Well...", "Bem..."),
        ("I was...", "Eu estava..."),
    ],
)
def test_short_lines_of_dialogue_are_translated_and_names_are_not(text, translation):
    assert translated(text) == [translation]


def test_a_word_in_a_script_that_the_network_lacks_is_kept():
    [text] = translated("He said 你好 to me.")
    assert "你好" in text and "disse" in text


def test_a_song_that_is_translated_keeps_its_notes():
    assert translated("♪ The water is cold ♪") == ["♪ A água está fria ♪"]


def test_a_sentence_in_three_lines_is_translated_whole():
    lines = ("Yesterday my brother bought a very old", "red bicycle from the man", "who lives next door.")
    parts = translated(*lines)
    assert len(parts) == 3 and all(parts)
    assert " ".join(parts) == translated(" ".join(lines))[0]


def test_any_thread_may_use_a_network_and_drop_it():
    before = set(threading.enumerate())
    network = Firefox(real_models("firefox-en-pt").path("firefox-en-pt"))
    [own] = set(threading.enumerate()) - before
    with ThreadPoolExecutor(1) as other:
        assert other.submit(network.translate, ["Yes."], "en", "pt", 1).result()[0][0].text == "Sim."
    del network
    gc.collect()
    own.join(60)
    assert not own.is_alive()
