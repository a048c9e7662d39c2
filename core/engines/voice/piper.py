"""Piper's voices."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from piper.config import PiperConfig, SynthesisConfig
from piper.voice import PiperVoice

from core.engines.transcribe.runtime import open_graph
from core.engines.voice.interface import Utterance
from core.engines.voice.phonemes import PHONEMIZER_LOCK, breaths
from core.engines.voice.sound import Samples

_WEIGHTS = "voice.onnx"
_CONFIG = "voice.json"


def prepare_piper(weights: Path, destination: Path) -> None:
    shutil.copyfile(weights, destination / _WEIGHTS)
    shutil.copyfile(f"{weights}.json", destination / _CONFIG)
    Piper(destination)


class Piper:
    def __init__(self, folder: Path) -> None:
        config = PiperConfig.from_dict(json.loads((folder / _CONFIG).read_bytes()))
        self._voice = PiperVoice(open_graph(folder / _WEIGHTS), config, download_dir=folder.parent / ".piper")
        self.rate = config.sample_rate

    def sentences(self, utterance: Utterance, text: str) -> Iterator[Samples]:
        """The network draws fresh noise each time, so every take differs by itself."""
        config = self._voice.config
        speaker = config.speaker_id_map.get(utterance.voice.split(":", 2)[-1])
        settings = SynthesisConfig(speaker, length_scale=config.length_scale / utterance.speed)
        with PHONEMIZER_LOCK:
            sentences = self._voice.phonemize(text)
        for sentence in sentences:
            # Piper would skip unknown phonemes too, but would log them, and a line's text with them.
            for phonemes in breaths([phoneme for phoneme in sentence if phoneme in config.phoneme_id_map]):
                sound = self._voice.phoneme_ids_to_audio(self._voice.phonemes_to_ids(list(phonemes)), settings)
                assert not isinstance(sound, tuple)
                yield sound
