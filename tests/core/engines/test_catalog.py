import subprocess
import sys

import pytest

from core.engines.models import catalog
from core.engines.models.catalog import (
    all_models,
    find_model,
    recognisers,
    target_languages,
    translators_for,
    voices_for,
)
from core.engines.models.packages import catalog_data
from core.engines.voice.matching import cast_voices
from core.languages import normalise_language

LJSPEECH, JOHN, KRISTIN, NORMAN = (f"piper:en_US-{name}-medium" for name in ("ljspeech", "john", "kristin", "norman"))


def ids(models):
    return [model.id for model in models]


def test_the_public_ids_are_all_there():
    sizes = ("tiny", "base", "small", "medium", "large-v3", "large-v3-turbo")
    others = {"argos-en-es", "t5-small", "flan-t5-base", LJSPEECH, "kokoro:ff_siwis", "espeak:de"}
    assert {f"whisper-{size}" for size in sizes} | others <= set(ids(all_models()))
    assert ids(recognisers())[:3] == ["whisper-small", "whisper-base", "whisper-tiny"]


@pytest.mark.parametrize(
    "model_id",
    [
        "firefox-en-en",
        "firefox-en-../x",
        "firefox-en-qq",
        "firefox-en",
        "",
        "piper:",
        "piper:revision",
        f"{JOHN}:nobody",
        "argos-en-en",
        "argos-de-de",
        "argos-../x",
        "espeak:xx",
    ],
)
def test_other_ids_are_unknown(model_id):
    assert find_model(model_id) is None


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("es", "en-GB", ["firefox-es-en", "argos-es-en", "flan-t5-base"]),
        ("en", "de", ["firefox-en-de", "argos-en-de", "t5-small", "flan-t5-base"]),
        ("en", "vi", ["firefox-en-vi", "argos-en-vi"]),
        ("de", "es", ["firefox-de-es", "argos-de-es"]),
        ("no", "zh-TW", ["firefox-nb-zh_hant", "argos-nb-zt"]),
        ("nn", "en", ["firefox-nn-en", "argos-nb-en"]),
        ("en", "nn", ["firefox-en-nb", "argos-en-nb"]),
        ("en", "pt-BR", ["firefox-en-pt", "argos-en-pb"]),
        ("ta", "ga", []),
        ("de", "ga", ["argos-de-ga"]),
        ("en", "en-GB", []),
        ("en", "yo", []),
    ],
)
def test_firefox_comes_first_then_argos_and_t5_only_where_it_works(source, target, expected):
    assert ids(translators_for(source, target)) == expected


def test_a_pair_without_a_package_goes_through_english():
    assert [package.name for package in find_model("firefox-de-es").packages] == ["firefox-de-en", "firefox-en-es"]
    assert [package.name for package in find_model("argos-de-es").packages] == ["argos-de-en", "argos-en-es"]
    assert [package.name for package in find_model("argos-es-pt").packages] == ["argos-es-pt"]


def test_voices_of_the_region_come_first_and_espeak_last():
    assert voices_for("en")[0].id == LJSPEECH
    assert voices_for("en-GB")[0].languages == ("en-GB",)
    assert voices_for("pt-PT")[0].languages == ("pt-PT",)
    french = ids(voices_for("fr"))
    assert french.index("piper:fr_FR-siwis-medium") < french.index("kokoro:ff_siwis") < french.index("espeak:fr")
    assert next(voice for voice in ids(voices_for("pt-BR")) if voice.startswith("espeak")) == "espeak:pt-BR"


def test_every_target_language_is_a_valid_tag_with_a_voice():
    languages = target_languages()
    assert len(languages) > 100
    assert [tag for tag in languages if normalise_language(tag) != tag or not voices_for(tag)] == []


def test_notes_on_voices_name_only_voices_of_the_catalog():
    notes = catalog_data("voices")
    named = [*notes["preferred"], *notes["rough"], *notes["mislabelled"], *notes["speakers"], *notes["extras"]]
    named += [*notes["measured_slowness"], *catalog_data("licences")]
    named += notes["unsupported"]
    assert set(named) <= set(catalog_data("piper"))


def test_speakers_get_distinct_voices_of_their_own_pitch():
    assert cast_voices(ids(voices_for("en")), [110, 210, 130, 175]) == [JOHN, LJSPEECH, NORMAN, KRISTIN]


def test_a_speaker_of_unknown_pitch_leaves_the_match_to_the_other():
    assert cast_voices([LJSPEECH, JOHN], [None, 220]) == [JOHN, LJSPEECH]
    assert cast_voices([LJSPEECH, JOHN], [None]) == [LJSPEECH]


def test_one_person_is_not_cast_twice_in_two_qualities():
    assert cast_voices([LJSPEECH, "piper:en_US-ljspeech-high", KRISTIN], [205, 205]) == [LJSPEECH, KRISTIN]


def test_a_slow_voice_is_cast_only_for_want_of_a_fast_one_of_that_register():
    assert cast_voices([LJSPEECH, KRISTIN, "kokoro:af_heart"], [205, 215]) == [LJSPEECH, KRISTIN]
    assert cast_voices([LJSPEECH, KRISTIN, "kokoro:am_adam"], [205, 135]) == [LJSPEECH, "kokoro:am_adam"]


def test_a_slow_voice_is_left_out_where_there_are_five_fast_ones():
    fast = [LJSPEECH, KRISTIN, JOHN, "piper:en_US-norman-medium", "piper:en_US-joe-medium"]
    assert set(cast_voices([*fast, "piper:en_GB-cori-high"], [200, 200, 200, 110, 110, 110])) == set(fast)


@pytest.mark.parametrize("pitches_hz", [[210], [120, 210], [160, 210, 270, 190], [85, 110, 140, 230]])
def test_speakers_get_a_voice_of_their_register_in_every_language_that_has_one(pitches_hz):
    wrong = []
    for language in target_languages():
        voices = voices_for(language)
        is_high = {voice.id: voice.pitch_hz >= 150 for voice in voices if voice.pitch_hz}
        for pitch_hz, voice in zip(pitches_hz, cast_voices(ids(voices), pitches_hz), strict=True):
            if (pitch_hz >= 150) in is_high.values() and is_high.get(voice) != (pitch_hz >= 150):
                wrong.append((language, pitch_hz, voice))
    assert wrong == []


@pytest.mark.parametrize("language", ["pt", "pt-BR", "pt-PT"])
def test_portuguese_women_get_the_one_slow_voice_that_is_a_womans(language):
    man, woman = cast_voices(ids(voices_for(language)), [115, 210])
    assert (man.partition(":")[0], woman) == ("piper", "kokoro:pf_dora")


@pytest.mark.parametrize(
    ("language", "expected"), [("gu", ["gum", "guf"]), ("kn", ["knm", "knf"]), ("ta", ["tag", "taf"])]
)
def test_the_men_of_a_model_that_lists_its_women_first_are_offered(language, expected):
    assert [voice.rpartition(":")[2][:3] for voice in cast_voices(ids(voices_for(language)), [115, 210])] == expected


def test_voices_that_piper_cannot_load_are_not_offered():
    assert ids(voices_for("lt")) == ["espeak:lt"]
    assert [model_id for model_id in ids(all_models()) if model_id.startswith("piper:lt_")] == []
    assert find_model("piper:lt_LT-ingute-medium")


def test_the_thai_voice_is_offered_only_with_all_that_it_imports(monkeypatch):
    present = {"tltk", "pandas"}
    monkeypatch.setattr(catalog, "find_spec", present.__contains__)
    assert ids(voices_for("th")) == ["espeak:th"]
    assert catalog.missing_packages("th_TH-tsync2-medium") == '"piper-tts[th]" requests'
    present.add("requests")
    assert ids(voices_for("th")) == ["piper:th_TH-tsync2-medium", "espeak:th"]


@pytest.mark.parametrize(
    ("installed", "best_installed", "first"),
    [
        (["tiny", "large-v3"], "large-v3", "large-v3"),
        (["small", "medium", "large-v3-turbo"], "large-v3-turbo", "large-v3-turbo"),
        (["tiny", "base"], "base", "small"),
    ],
)
def test_the_best_installed_recogniser_is_used_and_small_is_the_download(installed, best_installed, first):
    installed = {f"whisper-{size}" for size in installed}
    ranked = ids(recognisers(installed.__contains__))
    assert next(filter(installed.__contains__, ranked)) == f"whisper-{best_installed}"
    assert (ranked[0], len(ranked)) == (f"whisper-{first}", 6)


def test_every_model_from_the_hub_is_pinned():
    for model_id, entry in catalog_data("hub").items():
        assert len(entry["revision"]) == 40, model_id
        assert find_model(model_id).packages[0].weights.checksum.startswith("sha256:"), model_id


def test_voices_repeat_by_pitch_before_espeak_is_cast():
    assert cast_voices([LJSPEECH, JOHN, "espeak:en"], [200, 110, 115]) == [LJSPEECH, JOHN, JOHN]
    assert cast_voices(["espeak:en", "espeak:en-GB"], [200, 110]) == ["espeak:en", "espeak:en"]


def test_the_window_can_import_the_catalog_without_any_engine():
    code = "import sys, core.engines.models.folder, core.model.pace; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "ctranslate2", "onnxruntime", "httpx2"} & set(loaded)
