"""How far the voice and the music fall in 5.1 scenes, wherever the voice is, with and without the separation model.

python -m tests.benchmarks.surround --corpus DIR
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from core.engines.in_worker import in_worker
from core.engines.models.folder import ModelFolder
from core.engines.models.packages import SPLEETER
from core.home import models_folder
from core.media.mixer import Mixer
from core.media.plans import Separation
from tests.support.media import RATE, level_db, read_sound, write_sound
from tests.support.mixes import mix_plan

LINE_S, LINES = 3, 4
SCENES = {
    "centre": ([0, 0, 1, 0, 0, 0], 0, 0),
    "centre, which has music too": ([0, 0, 1, 0, 0, 0], 1, 0),
    "centre, and 12 dB down in front": ([0.25, 0.25, 1, 0, 0, 0], 0, 0),
    "centre, with an echo behind": ([0, 0, 1, 0, 0, 0], 0, 0.25),
    "front left and right": ([0.7, 0.7, 0, 0, 0, 0], 0, 0),
    "left, with music in the centre": ([1, 0, 0, 0, 0, 0], 1, 0),
}
"""The voice in each channel, the music in the centre, and the voice's reverberation in each back channel."""


def at_level(sound, db):
    return sound * 10 ** ((db - level_db(sound)) / 20)


def echo(voice, seed):
    response = np.random.default_rng(seed).normal(size=RATE // 2) * np.exp(-np.arange(RATE // 2) / 5000)
    size = len(voice) + len(response)
    tail = np.fft.irfft(np.fft.rfft(voice, size) * np.fft.rfft(response, size), size)
    return at_level(tail[: len(voice)], level_db(voice))


def amplitudes(sound):
    frames = np.lib.stride_tricks.sliding_window_view(sound.T, 4096, axis=1)[:, ::2048]
    return np.abs(np.fft.rfft(frames * np.hanning(4096)))


def falls(source, result, parts):
    """Each part is weighed by the gain that the whole had in each time-frequency cell."""
    gains = np.minimum(amplitudes(result) / (amplitudes(source) + 1e-9), 2)
    return [level_db(amplitudes(part) * gains) - level_db(amplitudes(part)) for part in parts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    corpus = parser.parse_args().corpus
    clips = sorted((corpus / "speech_en" / "librispeech").rglob("*.flac"))[5::11][:LINES]
    voice = np.concatenate([at_level(read_sound(one, span_ms=(600, 600 + 1000 * LINE_S)), -24) for one in clips])
    halves = [
        read_sound(one, channels=2, span_ms=(20_000, 20_000 + 500 * LINE_S * LINES))
        for one in sorted((corpus / "music").glob("*.ogg"))
    ]
    front = np.concatenate([at_level(half, 0) for half in halves])
    speech = [(1000 * LINE_S * number, 1000 * LINE_S * (number + 1)) for number in range(LINES)]
    models = ModelFolder(models_folder())
    remake = partial(in_worker, "core.engines.separate.device", "remake", SPLEETER, models, False)
    print("Speech 10 dB over the music. In dB: voice, music | without the model: voice, music")
    for name, (voice_gains, centre, echo_gain) in SCENES.items():
        voices = voice[:, None] * voice_gains
        voices[:, 4:] += echo_gain * np.column_stack([echo(voice, 1), echo(voice, 2)])
        music = np.column_stack([front, centre * front.mean(axis=1), 0 * voice, 0.5 * np.roll(front, 2000, axis=0)])
        music = at_level(music, level_db(voices) - 10)
        figures = []
        with tempfile.TemporaryDirectory() as folder:
            plan = mix_plan(write_sound(Path(folder) / "scene.wav", voices + music), speech=speech, mode="separate")
            for separation in (Separation(models.version(SPLEETER), remake), None):
                result = np.concatenate(list(Mixer(replace(plan, separation=separation)).stem("background", "5.1")))
                figures += falls(voices + music, result, (voices, music))
        print("{:34} {:6.1f} {:5.1f} | {:6.1f} {:5.1f}".format(name, *figures))


if __name__ == "__main__":
    main()
