import io
import json
import shutil
import subprocess
import sys
import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from piper.phonemize_espeak import ESPEAK_DATA_DIR

from core.engines.install import installer
from core.engines.models.catalog import all_models
from core.engines.models.folder import ModelFolder
from core.engines.models.manifest import write_manifest
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.voice import espeak_data, piper
from core.engines.voice.device import speak
from core.engines.voice.phonemes import breaths, with_firm_commas
from core.errors import Code, DubroomError
from core.model.pace import spoken_ms
from core.model.speech import Utterance
from core.notices import listening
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


def test_the_tuned_network_is_used_only_where_it_sounds_like_the_original(tmp_path):
    # It is tuned here, because the shared models folder may have been filled on another kind of CPU.
    source = real_models(PIPER).path(PIPER)
    (own_piper := tmp_path / source.name).mkdir()
    piper.prepare_piper(source / "voice.onnx", source / "voice.json", own_piper)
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


@pytest.mark.slow
def test_kokoro_speaks_with_a_style_installed_from_a_file_and_goes_with_its_last_voice(tmp_path):
    models = ModelFolder(tmp_path / "models")
    shutil.copytree(real_models("kokoro-82m").path("kokoro-82m"), models.root / "kokoro-82m")
    for name in ("ef_dora", "em_alex"):
        np.zeros((510, 256), "<f4").tofile(tmp_path / f"{name}.bin")
        assert installer.install_from(models, tmp_path / f"{name}.bin") == f"kokoro:{name}"
    assert 400 < length_ms(said("Buenos días.", "kokoro:ef_dora", models)) < 2500
    installer.remove(models, "kokoro:ef_dora")
    assert models.is_installed("kokoro:em_alex")
    installer.remove(models, "kokoro:em_alex")
    assert models.installed() == []


@pytest.mark.parametrize("voice", [PIPER, "espeak:en"])
def test_one_warning_names_the_voice_and_what_it_cannot_read_before_any_recording(voice):
    notices, texts = [], ["To 東京.", "Café ٣٤.", "From Москва to 東京."]
    with listening(notices.append):
        said(texts[1], voice)
        assert notices == []
        spoken = speak([Utterance(text, text, "en", voice) for text in texts], real_models(voice))
        next(spoken)
        [notice] = notices
        assert len(list(spoken)) == 2
    assert notice.code == "unreadableText"
    assert notice.message.startswith(f"{voice} can't read") and ": 東京, Москва. " in notice.message


@pytest.mark.parametrize("voice", [PIPER, "espeak:en"])
def test_digits_of_another_script_are_spoken(voice):
    assert length_ms(said("٣٤٥", voice)) > 600


def test_a_voice_whose_settings_spell_the_phoneme_type_wrongly_speaks(own_piper):
    config = json.loads((own_piper / "voice.json").read_bytes()) | {"phoneme_type": "PhonemeType.ESPEAK"}
    (own_piper / "voice.json").write_text(json.dumps(config))
    write_manifest(own_piper, "as published")
    assert length_ms(said("Hello there.", models=ModelFolder(own_piper.parent))) > 400


def in_new_process(code, *arguments):
    """eSpeak NG starts once in a process."""
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True).stdout


def test_piper_and_kokoro_start_espeak_once_between_them():
    code = """if True:
        import pathlib, sys
        from piper import espeakbridge
        start = espeakbridge.initialize
        espeakbridge.initialize = lambda path: (print("started"), start(path))
        from core.engines.voice import kokoro, piper
        from core.model.speech import Utterance
        list(piper.Piper(pathlib.Path(sys.argv[1])).sentences(Utterance("", "", "en", "piper:x"), "Hi."))
        kokoro.espeak_phonemes("Hola.", "es")
    """
    assert in_new_process(code, real_models(PIPER).path(PIPER)) == "started\n"


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")
def test_both_copies_of_espeak_run_from_a_path_that_is_too_long_for_them(tmp_path):
    code = """if True:
        import pathlib, sys, espeakng_loader, piper.phonemize_espeak as piper
        (own := pathlib.Path(sys.argv[1], "own")).symlink_to(espeakng_loader.get_data_path())
        (pipers := pathlib.Path(sys.argv[1], "piper")).symlink_to(piper.ESPEAK_DATA_DIR)
        piper.ESPEAK_DATA_DIR, espeakng_loader.get_data_path = pipers, lambda: str(own)
        from core.engines.voice import espeak, espeak_data, phonemes
        assert phonemes.espeak_phonemes("nein", "de") and espeak.espeak_reader("de").reads_number("12")
        print(espeak_data.openable_path(pipers).parent)
    """
    (folder := tmp_path / ("ü" * 100) / ("x" * 100)).mkdir(parents=True)
    assert not Path(in_new_process(code, folder).strip()).exists()
    assert (folder / "piper" / "phontab").is_file()


def test_a_path_that_the_ansi_code_page_would_misread_gets_an_ascii_link(tmp_path, monkeypatch):
    folder = tmp_path / "José"
    shutil.copytree(ESPEAK_DATA_DIR, folder, ignore=shutil.ignore_patterns("*_dict", "lang", "voices"))
    monkeypatch.setattr(espeak_data, "_C_ENCODING", "cp1252")
    link = espeak_data.openable_path(folder)
    assert str(link).isascii() and link.samefile(folder)


def test_missing_espeak_data_is_an_error_and_not_an_exit(tmp_path):
    with pytest.raises(DubroomError, match="Install Dubroom again"):
        espeak_data.openable_path(tmp_path)


def test_a_long_sentence_is_cut_at_commas_and_loses_nothing():
    phonemes = "wʌn tuː θɹiː fɔːɹ faɪv sɪks, " * 40 + "ɛnd."
    parts = list(breaths(phonemes))
    assert "".join(parts) == phonemes
    assert all(len(part) <= 240 and part[-1] in ",." for part in parts)


def test_a_voice_is_given_the_words_that_a_person_would_say():
    notices = []
    with listening(notices.append):
        written = said("Dr. Hall paid $5 🆗 ❤️", "espeak:en")
    assert length_ms(written) == pytest.approx(length_ms(said("Doctor Hall paid five dollars OK", "espeak:en")), abs=40)
    assert notices == []


def test_speed_scales_the_pauses_between_sentences_too():
    text = "Go. Stop. Wait. Run. Sit. Look."
    natural = length_ms(said(text, "espeak:en"))
    assert natural / length_ms(said(text, "espeak:en", speed=1.25)) == pytest.approx(1.25, rel=0.05)


def test_piper_reaches_the_speed_that_is_asked():
    text = " ".join([TEXT] * 4)
    assert length_ms(said(text)) / length_ms(said(text, speed=1.5)) == pytest.approx(1.5, rel=0.09)


def test_only_a_comma_between_phrases_is_doubled():
    assert (
        "".join(with_firm_commas("yes, she put the letter, on the table,"))
        == "yes, she put the letter, , on the table,"
    )
