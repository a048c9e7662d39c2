import pytest

from core.dubbing.credits import licence_notice
from core.engines.models.catalog import all_models, find_model, is_basic_voice, target_languages, voices_for
from core.engines.models.folder import ModelFolder
from core.engines.models.manifest import write_manifest
from core.engines.models.model_cards import read_card
from core.engines.models.packages import catalog_data
from core.engines.voice.matching import cast_voices

SIWIS = "piper:fr_FR-siwis-medium"


@pytest.mark.parametrize(
    ("voice", "commercial", "licence"),
    [
        ("piper:en_US-john-medium", "cleared", "Public domain"),
        ("piper:fr_FR-mls-medium:1840", "cleared", "CC BY 4.0"),
        ("kokoro:af_heart", "cleared", "Apache-2.0"),
        ("espeak:de", "cleared", "GPL-3.0-or-later"),
        ("piper:ko_KR-kss-medium", "restricted", "CC BY-NC-SA 4.0"),
        ("piper:da_DK-talesyntese-medium", "restricted", "CC0, but trained from a non-commercial voice"),
        ("piper:lv_LV-aivars-medium", "unknown", "CC0, but its base voice is not known"),
        ("piper:is_IS-bui-medium", "unknown", "Not known"),
        ("piper:zh_CN-huayan-medium", "unknown", "Not known"),
    ],
)
def test_a_voice_is_cleared_only_if_its_whole_chain_is(voice, commercial, licence):
    assert (find_model(voice).commercial, find_model(voice).licence) == (commercial, licence)


def test_a_credit_names_the_recordings_of_the_base_voice_too():
    assert find_model("piper:de_DE-thorsten-medium").credit == ""
    (base,) = find_model("piper:de_DE-kerstin-medium").credit.splitlines()
    assert base == "https://www.openslr.org/109/ (CC BY 4.0, https://creativecommons.org/licenses/by/4.0/)"
    assert find_model(SIWIS).credit.splitlines()[1:] == [base]


def test_every_entry_is_of_the_catalogs_weights_and_every_cleared_credit_has_a_source():
    assert [
        key for key, one in catalog_data("licences").items() if one["weights"] != catalog_data("piper")[key][1]
    ] == []
    credits = (line for model in all_models() if model.cleared for line in model.credit.splitlines())
    assert all(line.startswith("http") for line in credits)


def test_a_copy_from_before_a_voice_was_retrained_is_not_cleared(tmp_path):
    models = ModelFolder(tmp_path)
    assert models.terms(SIWIS).commercial == "cleared"
    (folder := tmp_path / find_model(SIWIS).packages[0].name).mkdir()
    write_manifest(folder, "md5:older")
    assert models.terms(SIWIS).commercial == "unknown"
    assert "install it again" in licence_notice([SIWIS], "fr", models, is_uncast=False).message


def test_a_providers_voice_is_left_to_its_terms(tmp_path):
    assert ModelFolder(tmp_path).terms("openai:alloy").commercial == "unknown"
    assert licence_notice(["openai:alloy"], "ko", ModelFolder(tmp_path), is_uncast=False) is None


def test_a_plan_that_downloads_nothing_does_not_warn_of_a_voice_that_is_not_installed(tmp_path):
    assert licence_notice([], "ko", ModelFolder(tmp_path), is_uncast=True).code == "voiceLicence"
    assert licence_notice([], "ko", ModelFolder(tmp_path), is_uncast=True, may_install=False) is None


@pytest.mark.parametrize("pitches_hz", [[None], [110, 125, 95], [210, 190]])
def test_casting_gives_an_uncleared_voice_only_for_want_of_a_cleared_one_of_that_register(pitches_hz):
    wrong = []
    for language in (tag for tag in target_languages() if "-" not in tag):
        voices = [voice for voice in voices_for(language) if not is_basic_voice(voice.id)]
        for chosen in map(find_model, cast_voices([one.id for one in voices], pitches_hz, language) if voices else ()):
            rivals = [one for one in voices if not pitches_hz[0] or one.register == chosen.register]
            wrong += [chosen.id] if not chosen.cleared and any(one.cleared for one in rivals) else []
    assert wrong == []


@pytest.mark.parametrize(
    ("licence", "training", "expected"),
    [
        ("CC-BY 4.0", "Trained from scratch.", ("CC BY 4.0", "")),
        ("http://creativecommons.org/licenses/by-nc-sa/4.0/", "See URL", ("CC BY-NC-SA 4.0", None)),
        ("CC0", "Finetuned from U.S. English lessac voice (medium quality).", ("CC0", "en_US-lessac-medium")),
        ("CC0", "Finetuned from the rdh base model (medium quality).", ("CC0", "nl_BE-rdh-medium")),
        ("CC0", "Finetuned from German thorsten voice.", ("CC0", None)),
        ("CC0, for research only", "This model was trained from scratch on another's speech.", ("", None)),
        ("CC0\n* License: See URL", "Trained from scratch.", ("", "")),
    ],
)
def test_a_card_is_read_without_guessing(licence, training, expected):
    card = f"## Dataset\n\n* URL: https://example.org/\n* License: {licence}\n\n## Training\n\n{training}\n"
    assert read_card(card) == {"licence": expected[0], "source": "https://example.org/", "base": expected[1]}
