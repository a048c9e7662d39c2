"""How well a reference clip's checks and a server's likeness test do on LibriSpeech readers.

python -m tests.benchmarks.cloning --corpus DIR
"""

import argparse
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from core.engines.providers.cloning import ALIKE
from core.engines.transcribe.likeness import voiceprint
from core.media.loudness import PER_MS, RATE
from core.media.samples import wav_bytes
from core.media.voice_sample import measured
from core.model.reference_clip import Excerpt
from tests.support.media import read_sound, write_sound


def likeness(clips):
    """Each reader's first three clips are their sample, and the others stand in for clones."""
    readers = defaultdict(list)
    for name, sound in clips.items():
        readers[name.partition("-")[0]].append(sound)
    passed = defaultdict(list)
    samples = {key: voiceprint(wav_bytes(np.concatenate(own[:3])[: 20 * RATE], RATE)) for key, own in readers.items()}
    for reader, own in readers.items():
        for heard in (voiceprint(wav_bytes(sound, RATE)) for sound in own[3:]):
            for other, sample in samples.items():
                passed["own reader" if other == reader else "another reader"].append(heard @ sample >= ALIKE)
    for name, results in passed.items():
        print(f"Against {name}: {sum(results)} of {len(results)} pass")


def cleanliness(clips, music, folder):
    random = np.random.default_rng(0)
    conditions = {
        "clean": lambda sound: sound,
        "music at -10 dB": lambda sound: sound + music[: len(sound)] / music.std() * sound.std() * 10**-0.5,
        "noise at -15 dB": lambda sound: sound + random.normal(0, sound.std() * 10**-0.75, len(sound)),
        "clipped by 6 dB": lambda sound: (sound / 0.3).clip(-1, 1) * 0.8,
    }
    sounds = [sound[: min(5000, len(sound) // PER_MS) * PER_MS] for sound in list(clips.values())[::2]]
    edges = np.cumsum([0, *(len(sound) // PER_MS for sound in sounds)]).tolist()
    for name, spoil in conditions.items():
        track = np.concatenate([spoil(sound * 0.6 / abs(sound).max()) for sound in sounds], dtype=np.float32)
        write_sound(path := folder / f"{name}.m4a", track, RATE)
        lines = [measured(path, None, Excerpt(*span, "")) for span in pairwise(edges)]
        noisy, clipped = sum(one.is_noisy for one in lines), sum(one.is_clipped for one in lines)
        print(f"{name}: of {len(lines)} lines, {noisy} count as noisy and {clipped} as clipped")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    corpus = parser.parse_args().corpus
    paths = sorted(corpus.glob("speech_en/librispeech/*.flac"))
    clips = {path.stem: read_sound(path, RATE).ravel()[: 10 * RATE] for path in paths}
    likeness(clips)
    with tempfile.TemporaryDirectory() as folder:
        music = read_sound(corpus / "music" / "vibe-ace.ogg", RATE).ravel()[10 * RATE : 15 * RATE]
        cleanliness(clips, music, Path(folder))


if __name__ == "__main__":
    main()
