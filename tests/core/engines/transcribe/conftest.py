from functools import cache

import numpy as np
import pytest
from piper import PiperVoice, SynthesisConfig

from core.engines.transcribe.loading import load_whisper
from core.media.decode import SPEECH_RATE
from tests.support.media import read_sound, write_wav
from tests.support.models import real_models

VOICES = {"woman": "piper:en_US-ljspeech-medium", "man": "piper:en_US-john-medium"}


@pytest.fixture(scope="session")
def models():
    return real_models("whisper-tiny")


@pytest.fixture(scope="session")
def engine(models):
    return load_whisper(models, "whisper-tiny")


@pytest.fixture(scope="session")
def say(tmp_path_factory):
    """16 kHz speech without silence around it, and the same on every run."""
    path = tmp_path_factory.mktemp("speech") / "said.wav"

    @cache
    def voice(who):
        folder = real_models(VOICES[who]).path(VOICES[who])
        return PiperVoice.load(folder / "voice.onnx", folder / "voice.json")

    @cache
    def said(text, who="woman"):
        chunks = voice(who).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
        sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
        sound = read_sound(write_wav(path, sound / 2, voice(who).config.sample_rate), SPEECH_RATE)
        first, *_, last = np.flatnonzero(abs(sound) > 0.01)
        return sound[first:last]

    return said
