"""Which lines a job takes for one sentence, with Firefox's real model."""

from dataclasses import replace

import pytest

from core.commands.dubs.existing_projects import DubProject, RetranslateSegments
from core.commands.providers import GiveConsent, SetProviderAddress, SetProviderKey
from core.dubbing.stages.translate import segments_to_translate
from core.model.job import Order
from core.model.lyrics import UNKNOWN_LYRICS
from core.model.project import Dub, DubSettings, Part, Speaker
from core.model.segment import DubRow, DubRows, Line
from tests.support.jobs import edit, ended, succeeded, targets, warned
from tests.support.models import real_models
from tests.support.projects import project_value
from tests.support.providers import KEY, MemoryKeyring, stand_in, using_keyring

SENTENCE = ("My brother bought a red", "bicycle in the market.")


def created(library, texts=SENTENCE, *, pause_ms=100, speaker=1, written="", translator=""):
    first = Line(1, 0, 2000, 1, texts[0])
    second = Line(2, 2000 + pause_ms, 4000 + pause_ms, speaker, texts[1])
    own = {"target_text": written, "translated_from": first.source_text, "author": "person"} if written else {}
    rows = DubRows([DubRow(*first[:3], **own), DubRow(*second[:3])])
    settings = DubSettings(translator=translator, parts=dict.fromkeys((1, 2), Part("espeak:pt", voice_chosen=True)))
    project = replace(
        project_value(target_language="pt"),
        speakers={key: Speaker(key, f"Speaker {key}") for key in (1, 2)},
        transcript={1: first, 2: second},
        dubs={"pt": Dub(settings, rows)},
    )
    library.projects.create(project)
    return project.id


def dub(library, project_id):
    real_models("firefox-en-pt")
    succeeded(library, DubProject(project_id=project_id))
    return targets(library, project_id, "pt")


def dubbed(library, texts=SENTENCE, **options):
    return dub(library, created(library, texts, **options))


def correct(library, project_id, line, **texts):
    edit(library, project_id, {"op": "set_text", "id": line, **texts})


def test_a_sentence_in_two_lines_is_translated_whole_by_default(library):
    assert " ".join(dubbed(library)) == "Meu irmão comprou uma bicicleta vermelha no mercado."


def test_a_line_that_a_person_wrote_stays_while_the_other_gets_its_share(library):
    written, share = dubbed(library, written="O meu mano comprou")
    assert written == "O meu mano comprou"
    assert share and "Meu irmão comprou uma bicicleta vermelha no mercado.".endswith(share)


@pytest.mark.parametrize("apart", [{"speaker": 2}, {"pause_ms": 5000}])
def test_another_speaker_or_a_long_pause_keeps_lines_apart(library, apart):
    assert "bicicleta vermelha" not in " ".join(dubbed(library, **apart))


@pytest.mark.parametrize(
    "texts",
    [
        ("My brother bought a blue", SENTENCE[1]),
        ("Yesterday, after work and in the rain, my brother bought a red", SENTENCE[1]),
        ("My brother is here.", SENTENCE[1]),
    ],
)
def test_a_corrected_line_takes_the_rest_of_its_sentence_with_it(library, texts):
    project_id = created(library)
    dub(library, project_id)
    correct(library, project_id, 1, source_text=texts[0])
    assert dub(library, project_id) == dubbed(library, texts)


def test_what_a_person_wrote_stays_when_its_neighbour_is_translated_again(library):
    project_id = created(library)
    dub(library, project_id)
    correct(library, project_id, 2, target_text="no mercadinho.")
    succeeded(library, RetranslateSegments(project_id=project_id, ids=[1]))
    assert targets(library, project_id, "pt")[1] == "no mercadinho."


@pytest.mark.parametrize(("translator", "ids"), [("", [1, 2]), ("deepl", [1, 2]), ("openai", [1])])
def test_a_language_model_is_asked_for_no_more_than_the_line(library, translator, ids):
    project_id = created(library)
    dub(library, project_id)
    project = library.projects.get(project_id)
    own = replace(project.dubs["pt"], settings=replace(project.dub, translator=translator))
    order = Order(("pt",), translate=(1,), again=True)
    assert [one.id for one in segments_to_translate(replace(project, dubs={"pt": own}), order)] == ids


def test_a_short_line_that_comes_back_unchanged_is_named_unless_it_is_a_known_name(library):
    real_models("firefox-en-pt")
    for texts, ids in ((("Jeez.", "We saw Tom."), (1,)), (("Tom.", "We saw Tom."), None)):
        job = succeeded(library, DubProject(project_id=created(library, texts)))
        assert warned(job).get("translationUnchanged") == ids


def test_deepls_estimate_counts_the_whole_sentence_that_it_is_sent(library):
    with using_keyring(MemoryKeyring()), stand_in("deepl") as cloud:
        library.bus.call(SetProviderAddress(provider="deepl", address=f"{cloud.url}/v2"))
        library.bus.call(SetProviderKey(provider="deepl", key=KEY))
        library.bus.call(GiveConsent(provider="deepl"))
        project_id = created(library, written="O meu mano comprou", translator="deepl")
        reply = library.bus.call(RetranslateSegments(project_id=project_id, missing=True))
        assert ended(library, reply.data.job_id).state == "succeeded"
        [sent] = cloud.paid_texts()
    assert sent == " ".join(SENTENCE)
    assert [one.message for one in reply.warnings] == [f"DeepL will bill for translating about {len(sent)} characters."]


def test_a_song_that_came_only_as_a_translation_is_not_translated_again(library):
    project_id = created(library, (UNKNOWN_LYRICS, ""), written="♪ O rio corre ♪")
    succeeded(library, RetranslateSegments(project_id=project_id, all=True))
    assert targets(library, project_id, "pt")[0] == "♪ O rio corre ♪"
