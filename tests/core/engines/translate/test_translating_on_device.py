from concurrent.futures import ThreadPoolExecutor

import pytest

from core.engines.translate import device
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.engines.translate.networks import T5, Candidate
from core.engines.translate.sentences import split_sentences
from core.errors import Code, DubroomError
from core.model.glossary import GlossaryEntry, phrase_pattern
from tests.support.models import real_models


def translated(*texts, model="t5-small", source="en", target="de", budget=None, models=None, **options):
    lines = tuple(SourceLine(number, text, budget_chars=budget) for number, text in enumerate(texts))
    batches = device.translate(TranslateRequest(model, source, target, lines, **options), models or real_models(model))
    return [one.text for one in sorted((one for batch in batches for one in batch), key=lambda one: one.id)]


class Phrasebook:
    """A network with set answers, to bring about what real ones do only now and then."""

    beam = widest_beam = 4

    def __init__(self, answers):
        self.answers = answers

    def vocabulary(self, language):
        return None

    def translate(self, sentences, source, target, beam):
        return [[Candidate(*one) for one in self.answers.get(text, [])] for text in sentences]


@pytest.fixture
def with_answers(monkeypatch):
    def run(answers, text, **options):
        monkeypatch.setattr(device, "_legs", lambda *_: [Phrasebook(answers)])
        return translated(text, models=object(), **options)[0]

    return run


def test_every_sentence_of_a_line_is_translated():
    assert translated("The house is big. Thank you. The water is cold.") == [
        "Das Haus ist groß. Vielen Dank. Das Wasser ist kalt."
    ]


def test_a_sentence_is_translated_alike_whichever_others_come_with_it():
    network = T5(*real_models("t5-small").paths("t5-small"))
    words = (
        "The old ferry left the harbour at dawn, although the wind had risen, the captain was ill, and nobody on the "
        "quay believed that it would reach the island before the storm broke over the northern cliffs that evening"
    )
    sentences = [" ".join(words.split()[:count]) + "." for count in range(4, 41, 4)]
    alone = [network.translate([text], "en", "de", network.beam)[0] for text in sentences]
    assert all(alone)
    assert network.translate(sentences, "en", "de", network.beam) == alone


@pytest.mark.slow
def test_names_keep_letters_that_the_model_lacks():
    [text] = translated("El Sr. García vive en Logroño.", model="flan-t5-base", source="es", target="en")
    assert "García lives in Logroño" in text


def test_a_line_without_words_stays_and_one_that_the_model_cannot_read_fails():
    assert translated("...", "3, 2, 1", "🙂", "你好", "Привет, мир.") == ["...", "3, 2, 1", "🙂", "", ""]


def test_a_lone_word_that_looks_like_an_abbreviation_is_translated():
    assert translated("No.", target="fr") == ["Non."]


def test_a_sentence_in_capitals_is_translated_like_any_other():
    assert translated("THE HOUSE IS SMALL.", "The house is small.") == ["Das Haus ist klein."] * 2


def test_capitals_in_a_language_that_the_vocabulary_lacks_keep_their_names():
    spanish = {"model": "flan-t5-base", "source": "es", "target": "en"}
    assert translated("MARÍA Y EL SR. MUÑOZ VIVEN EN MADRID.", **spanish) == ["María and Mr. Muñoz live in Madrid."]


def test_a_title_or_a_phrase_that_comes_back_unchanged_is_tried_in_sentence_case(monkeypatch):
    answers = {
        "Good Night": [("Good Night", -0.1)],
        "Good night": [("Good night", -0.1)],
        "Good night.": [("Gute Nacht.", -0.1)],
        "Mary Shelley": [("Mary Shelley", -0.1)],
        "Mary Shelley.": [("Maria Schale.", -0.1)],
    }
    network, t5 = Phrasebook(answers), device._legs("t5-small", real_models("t5-small"))[0]
    network.vocabulary = t5.vocabulary
    monkeypatch.setattr(device, "_legs", lambda *_: [network])
    assert translated("Good Night", "Mary Shelley", models=object()) == ["Gute Nacht", "Mary Shelley"]


class Parrot(Phrasebook):
    def translate(self, sentences, source, target, beam):
        return [[Candidate(text, -0.1)] for text in sentences]


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("We missed the train.", False),
        ("The train left very early, and we all missed it that day.", False),
        ("WE MISSED THE TRAIN.", False),
        ("Taxi! We missed the train.", False),
        ("Taxi!", True),
        ("Ludwig van Beethoven", True),
        ("New York, 1984.", True),
        ("NASA JPL", True),
        ("No, no, no, no.", True),
        ("www.example.com/help", True),
    ],
)
def test_the_source_passes_for_a_translation_only_where_it_may_be_one(monkeypatch, text, passes):
    monkeypatch.setattr(device, "_legs", lambda *_: [Parrot({})])
    assert translated(text, models=object()) == [text if passes else ""]


def test_a_line_fails_whole_if_any_part_does(with_answers):
    answers = {"Good morning.": [("Guten Morgen.", -0.1)], "I like": [("Ich mag", -0.1)]}
    assert with_answers(answers, "Good morning. We missed the train.") == ""
    assert with_answers(answers, "I like Blue Sky a lot.", terms=("Blue Sky",)) == ""
    assert with_answers({}, "Blue Sky.", terms=("Blue Sky",)) == "Blue Sky."


def test_context_lines_are_not_translated():
    request = TranslateRequest("t5-small", "en", "de", (SourceLine(1, "No.", wanted=False), SourceLine(2, "Yes.")))
    assert [one.id for batch in device.translate(request, real_models("t5-small")) for one in batch] == [2]


def test_glossary_and_terms_come_out_as_given_in_the_right_language():
    [text] = translated(
        "Open the timeline and click on Magic Wand to fix the timeline.",
        terms=("Magic Wand",),
        glossary=(GlossaryEntry("timeline", "Zeitleiste"),),
    )
    assert (text.count("Zeitleiste"), text.count("Magic Wand")) == (2, 1)
    assert "klicken" in text


def test_threads_can_translate_at_once():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(translated, ["Yes.", "No."])) == [["Ja."], ["Nein."]]


def test_a_pair_that_the_model_cannot_do_is_refused():
    with pytest.raises(DubroomError, match="can't translate English → Spanish") as refusal:
        translated("Hello.", target="es")
    assert refusal.value.code == Code.UNSUPPORTED_LANGUAGE


WORDINGS = [
    ("Es waren ungefähr 20 Leute", -0.2),
    ("Es waren Leute", -0.21),
    ("Es waren etwa 20 Leute", -0.22),
    ("20 da", -0.9),
]


@pytest.mark.parametrize(("budget", "expected"), [(None, 0), (60, 0), (32, 2), (5, 2)])
def test_only_a_tight_budget_picks_a_shorter_wording_and_only_a_near_best_one(with_answers, budget, expected):
    assert with_answers({"About 20": WORDINGS}, "About 20", budget=budget) == WORDINGS[expected][0]


@pytest.mark.parametrize("bad", ["", "Der Der Der Der Der Der", "Der Zug."])
def test_a_blank_looping_or_cut_result_is_tried_again_in_parts(with_answers, bad):
    first, second = "The train left very early,", "and we all missed it that day."
    answers = {
        f"{first} {second}": [(bad, -0.1)],
        first: [("Der Zug fuhr früh,", -0.1)],
        second: [("und wir verpassten ihn.", -0.1)],
    }
    assert with_answers(answers, f"{first} {second}") == "Der Zug fuhr früh, und wir verpassten ihn."


def test_a_term_that_the_network_keeps_losing_is_put_between_the_parts(with_answers):
    answers = {
        "I like Blue Sky.": [("Ich mag Himmel.", -0.1)],
        "I like X1.": [("Ich mag es.", -0.1)],
        "I like": [("Ich mag", -0.1)],
    }
    assert with_answers(answers, "I like Blue Sky.", terms=("Blue Sky",)) == "Ich mag Blue Sky."


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Lee paid $3.50 to the U.S. Army.", '"Really?"', "Yes, with Yahoo! Mail."]),
        ("de", ["Am 3. Oktober ist z. B. frei.", "Gut."]),
        ("fr", ["Tu viens ?", "Oui !"]),
        ("zh", ["你好，世界。", "他说：“再见！”", "好"]),
    ],
)
def test_lines_split_at_sentence_ends_only(language, sentences):
    text = ("" if language == "zh" else " \n").join(sentences)
    assert split_sentences(text, language, phrase_pattern(("Yahoo! Mail",))) == sentences


def test_an_endless_sentence_is_cut_without_losing_a_word():
    text = " ".join(f"word{number}" for number in range(600))
    parts = split_sentences(text, "en", phrase_pattern(()))
    assert " ".join(parts) == text
    assert max(map(len, parts)) < 330
