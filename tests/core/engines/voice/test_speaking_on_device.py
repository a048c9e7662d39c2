import io
import shutil
import wave
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from core.engines.catalog import all_models
from core.engines.folder import ModelFolder
from core.engines.manifest import write_manifest
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.voice import piper
from core.engines.voice.device import speak
from core.engines.voice.interface import Utterance
from core.engines.voice.pace import spoken_ms
from core.engines.voice.phonemes import breaths
from core.errors import Code, DubroomError
from tests.support.models import real_models

PIPER = "piper:en_US-ljspeech-medium"
TEXT = "The children play on the beach. They are very happy."


def said(text, voice=PIPER, models=None, **options):
    [spoken] = speak([Utterance("key", text, "en", voice, **options)], models or real_models(voice))
    return spoken.wav


def length_ms(data):
    with wave.open(io.BytesIO(data)) as wav:
        assert (wav.getnchannels(), wav.getsampwidth()) == (1, 2)
        return 1000 * wav.getnframes() / wav.getframerate()


@pytest.fixture
def own_piper(tmp_path):
    source = real_models(PIPER).path(PIPER)
    return shutil.copytree(source, tmp_path / source.name)


def test_piper_is_understood_and_takes_about_the_predicted_time(tmp_path):
    (path := tmp_path / "line.wav").write_bytes(data := said(TEXT))
    heard = transcribe(TranscribeRequest(path, "whisper-tiny", language="en"), real_models("whisper-tiny"))
    text = " ".join(line.text for batch in heard for line in batch.lines).lower()
    assert sum(word in text for word in ("children", "play", "beach", "very", "happy")) >= 4
    assert length_ms(data) == pytest.approx(spoken_ms(TEXT, "en"), rel=0.3)


@pytest.mark.parametrize("voice", [PIPER, "espeak:en"])
def test_speed_shortens_a_line_and_another_take_differs(voice):
    natural = said(TEXT, voice)
    assert length_ms(said(TEXT, voice, speed=1.8)) < 0.85 * length_ms(natural)
    assert said(TEXT, voice, take=1) != natural


@pytest.mark.parametrize("voice", [PIPER, "espeak:en"])
@pytest.mark.parametrize("text", ["", "...", "♪ *** 🙂", "\0\x01"])
def test_text_without_words_is_a_moment_of_silence(voice, text):
    assert length_ms(said(text, voice)) <= 50


def test_control_characters_and_brackets_hide_no_words():
    assert length_ms(said("One\0 two \x01 [[three four]] five", "espeak:en")) > 1000


def test_every_utterance_is_answered_when_threads_and_voices_mix():
    voices, models = (PIPER, "espeak:de", "espeak:zh"), real_models(PIPER)
    utterances = [Utterance(str(number), f"{number} 5", "en", voices[number % 3]) for number in range(9)]
    with ThreadPoolExecutor(2) as pool:
        for answers in pool.map(lambda _: list(speak(utterances, models)), range(2)):
            assert sorted(one.key for one in answers) == [one.key for one in utterances]
            assert all(200 < length_ms(one.wav) < 2500 for one in answers)


def test_every_built_in_voice_speaks():
    voices = [model.id for model in all_models() if model.id.startswith("espeak:")]
    spoken = speak([Utterance(voice, "ma 1", "en", voice) for voice in voices], real_models())
    assert [one.key for one in spoken if length_ms(one.wav) < 100] == []


def test_the_built_in_japanese_voice_reads_kanji():
    assert length_ms(said("東京", "espeak:ja")) == pytest.approx(length_ms(said("とうきょう", "espeak:ja")), rel=0.1)


def test_the_tuned_network_is_used_only_where_it_sounds_like_the_original(own_piper):
    assert piper._tuned(own_piper)
    np.save(own_piper / "reference.npy", -np.load(own_piper / "reference.npy"))
    write_manifest(own_piper, "another CPU")
    assert not piper._tuned(own_piper)
    assert length_ms(said("Hello there.", models=ModelFolder(own_piper.parent))) > 400


def test_a_voice_that_does_not_load_is_called_damaged(own_piper):
    (own_piper / "voice.json").write_text("{")
    write_manifest(own_piper, "bad from the start")
    with pytest.raises(DubroomError, match=f"dubroom models install {PIPER}") as refusal:
        said("Hello.", models=ModelFolder(own_piper.parent))
    assert refusal.value.code == Code.MODEL_DAMAGED


def test_kokoro_speaks_with_a_style_installed_from_a_file_and_goes_with_its_last_voice(tmp_path):
    models = ModelFolder(tmp_path / "models")
    shutil.copytree(real_models("kokoro-82m").path("kokoro-82m"), models.root / "kokoro-82m")
    for name in ("ef_dora", "em_alex"):
        np.zeros((510, 256), "<f4").tofile(tmp_path / f"{name}.bin")
        assert models.install_from(tmp_path / f"{name}.bin") == f"kokoro:{name}"
    assert 400 < length_ms(said("Buenos días.", "kokoro:ef_dora", models)) < 2500
    models.remove("kokoro:ef_dora")
    assert models.is_installed("kokoro:em_alex")
    models.remove("kokoro:em_alex")
    assert models.installed() == []


def test_a_long_sentence_is_cut_at_commas_and_loses_nothing():
    phonemes = "wʌn tuː θɹiː fɔːɹ faɪv sɪks, " * 40 + "ɛnd."
    parts = list(breaths(phonemes))
    assert "".join(parts) == phonemes
    assert all(len(part) <= 240 and part[-1] in ",." for part in parts)
