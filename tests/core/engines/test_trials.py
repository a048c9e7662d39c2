import json
import shutil

import numpy as np
import pytest

from core.engines.install import installer
from core.engines.models.catalog import all_models
from core.engines.models.folder import ModelFolder
from core.engines.models.packages import catalog_data
from core.engines.translate import trial
from core.engines.translate.networks import Candidate
from core.engines.voice.phonemes import espeak_phonemes
from core.engines.voice.piper import Piper
from core.engines.voice.readers import EspeakReader
from core.engines.voice.trial import reads_most, trial_words
from core.errors import DubroomError
from tests.support.models import real_models

VOICE = "piper:en_US-ljspeech-medium"


@pytest.fixture
def answering(monkeypatch):
    def passes(model, answers):
        class Network:
            beam = 1

            def __init__(self, folder):
                pass

            def translate(self, *_):
                return [[Candidate(text, 0)] for text in answers]

        monkeypatch.setattr(trial, "network_of", lambda _: Network)
        return trial.translates(model, None)

    return passes


def translators():
    return [model for model in all_models() if model.kind == "translator"]


def test_right_translations_pass_in_every_direction(answering):
    assert {model.pairs[0][0].removesuffix("-BR") for model in translators()} <= set(catalog_data("trials"))
    assert [one.id for one in translators() if not answering(one, trial.trial_sentences(one.pairs[0][1]))] == []


@pytest.mark.parametrize(
    ("answers", "passes"),
    [
        (["I own twenty-five books at home.", "The train goes in a quarter of an hour.", "Kids play outside."], True),
        (["At my place there are ২৫ books.", "", "Kids play outside."], True),
        (["mainstremainstremainstremainstre"] * 3, False),
        (["I have 25 books."] * 3, False),
        (["Vop quell ruz.", "Zick of by.", "Wum jolly fix."], False),
        (["Tengo 25 libros at casa.", "El tren sale in 15 minutos.", "Kids play outside."], False),
        (["", "", ""], False),
    ],
)
def test_a_translator_fails_only_for_nonsense(answering, answers, passes):
    assert answering(next(one for one in translators() if one.id == "argos-es-en"), answers) == passes


def test_a_language_that_a_publisher_adds_is_tried_on_dates():
    assert "15 Machi 2021" in trial.trial_sentences("sw")[0]


@pytest.mark.parametrize("model_id", ["t5-small", "flan-t5-base"])
def test_the_real_t5_models_pass(model_id):
    assert trial.translates(
        next(one for one in translators() if one.id == model_id), real_models(model_id).path(model_id)
    )


def test_every_voices_language_is_read_by_its_own_front_end():
    voices = (one for one in all_models() if one.id.startswith(("piper:", "kokoro:")))
    languages = {one.languages[0] for one in voices if one.id.split(":")[1] not in catalog_data("voices")["extras"]}
    for language in languages:
        name = {"zh": "cmn", "no": "nb"}.get(base := language.partition("-")[0], base)
        reader = EspeakReader(language, lambda text, name=name: " ".join(espeak_phonemes(text, name)))
        assert reads_most(reader, trial_words(language)) and reads_most(reader, list("1234567890")), language


@pytest.fixture
def voice(tmp_path):
    for name, copy in (("voice.onnx", "own.onnx"), ("voice.json", "own.onnx.json")):
        shutil.copyfile(real_models(VOICE).path(VOICE) / name, tmp_path / copy)
    return tmp_path / "own.onnx"


def refused(tmp_path, voice, model_id):
    models = ModelFolder(tmp_path / "models")
    with pytest.raises(DubroomError, match=f"in a trial, {model_id} couldn't say its language's letters and digits"):
        installer.install_from(models, voice, model_id)
    return not models.is_installed(model_id)


def test_a_voice_that_cannot_read_its_languages_letters_is_refused(tmp_path, voice):
    assert refused(tmp_path, voice, "piper:zh_CN-huayan-medium")


def test_a_voice_whose_front_end_does_not_exist_is_refused(tmp_path, voice):
    config = voice.with_suffix(".onnx.json")
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"espeak": {"voice": "none"}}))
    assert refused(tmp_path, voice, VOICE)


def test_a_silent_voice_is_refused(tmp_path, voice, monkeypatch):
    monkeypatch.setattr(Piper, "sentences", lambda *_: iter([np.zeros(50_000, np.float32)]))
    assert refused(tmp_path, voice, VOICE)
