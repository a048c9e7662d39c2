import pytest

from core.engines.install import installer
from core.engines.models.catalog import find_model
from core.engines.models.folder import ModelFolder
from core.engines.translate.device import translate
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.model.glossary import GlossaryEntry
from tests.support.argos import argos_package
from tests.support.models import download_server


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    merges = ["h o", "l a</w>", "ho la</w>", "m u", "mu n", "d o</w>"]
    tokens = {"hola": "it", "mun@@": "wor@@", "do": "ld", ",": "&apos;s", "!": "!"}
    packages = {
        "argos-de-en": argos_package(
            "de", "en", {"Guten": "Good", "Morgen.": "morning.", "Schloss": "lock", "Eis": "ice_cream"}
        ),
        "argos-en-fr": argos_package("en", "fr", {"Good": "Bon", "morning.": "matin."}, target_prefix="__fr__"),
        "argos-es-en": argos_package("es", "en", tokens, merges=merges),
    }
    files = {find_model(model_id).packages[0].weights.name: data for model_id, data in packages.items()}
    models = ModelFolder(tmp_path_factory.mktemp("models"))
    with download_server(files) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DUBROOM_ARGOS_ENDPOINT", server.url)
        installer.install(models, "argos-de-fr")
        installer.install(models, "argos-es-en")
    return models


def translated(models, pair, text, **options):
    request = TranslateRequest(f"argos-{pair}", *pair.split("-"), (SourceLine(1, text),), **options)
    [[translation]] = translate(request, models)
    return translation.text


def test_a_sentencepiece_package_translates_and_copies_unknown_words(models):
    assert translated(models, "de-en", "Guten Morgen. Guten Ada") == "Good morning. Good Ada"


def test_an_underscore_that_the_network_writes_is_a_space(models):
    assert translated(models, "de-en", "Guten Eis") == "Good ice cream"
    assert translated(models, "de-en", "Guten my_file") == "Good my_file"


def test_a_target_prefix_is_given_and_then_removed(models):
    assert translated(models, "en-fr", "Good morning.") == "Bon matin."


def test_a_byte_pair_package_joins_its_tokens_and_undoes_escapes(models):
    assert translated(models, "es-en", "hola, mundo!") == "it's world!"


def test_a_pair_without_a_package_goes_through_english(models):
    assert translated(models, "de-fr", "Guten Morgen.") == "Bon matin."


def test_terms_survive_both_legs(models):
    glossary = (GlossaryEntry("Schloss", "château"),)
    assert translated(models, "de-fr", "Guten Schloss Morgen.", glossary=glossary) == "Bon château matin."
