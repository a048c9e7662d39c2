"""Piper's voices."""

import json
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime import RunOptions
from piper.config import PiperConfig, SynthesisConfig
from piper.voice import PiperVoice

from core.engines.onnx_runtime import open_graph
from core.engines.voice.front_ends import FrontEnd
from core.engines.voice.phonemes import breaths, piper_voice, with_firm_commas
from core.media.input_file import file_identity
from core.media.samples import Samples
from core.model.speech import Utterance

_log = logging.getLogger(__name__)

_WEIGHTS = "voice.onnx"
_CONFIG = "voice.json"
_FRONT, _BACK = "front.onnx", "back.onnx"
_REFERENCE = "reference.npy"
_TOLERANCE = 1e-3
# These count positions at the seam, about 700 a second. The margin exceeds the later layers' receptive field.
_PIECE, _MARGIN = 512, 20
# The network rounds each phoneme up to whole frames, so speech changes less than its length scale does. These are
# scales, and the lengths that they gave as a share of the usual one, on average over six English voices.
_SCALES = (0.4, 0.45, 0.6, 0.75, 1.0, 1.3, 2.4, 3.0)
_LENGTHS = (0.56, 0.59, 0.7, 0.83, 1.0, 1.21, 2.04, 2.5)

_passed: set[tuple[Path, tuple[int, int]]] = set()
"""The trials that have passed in this process. A long dub loads each of its voices several times."""


def prepare_piper(weights: Path, config: Path, destination: Path) -> None:
    from core.engines.voice.piper_tuning import tune  # deferred: speaking does without the onnx library

    shutil.copyfile(weights, destination / _WEIGHTS)
    shutil.copyfile(config, destination / _CONFIG)
    np.save(destination / _REFERENCE, _trial(_voice(destination, open_graph(destination / _WEIGHTS))))
    try:
        tune(destination / _WEIGHTS, destination / _FRONT, destination / _BACK)
    except Exception as error:  # The publisher's network then speaks.
        _log.warning("%s can't be tuned: %s", weights.name, error)
        for half in (_FRONT, _BACK):
            (destination / half).unlink(missing_ok=True)


class _TunedNetwork:
    """Stands in for the session of the whole network."""

    def __init__(self, folder: Path) -> None:
        self._front, self._back = open_graph(folder / _FRONT), open_graph(folder / _BACK)
        self._seam = self._back.get_inputs()[0].name
        self._quietly = RunOptions()  # A graph for another CPU may fail its trial, which should print nothing.
        self._quietly.log_severity_level = 4

    def run(self, outputs: None, inputs: dict[str, np.ndarray]) -> list[Samples]:
        (coarse,) = self._front.run(outputs, inputs, self._quietly)
        pieces = []
        for start in range(0, coarse.shape[2], _PIECE):
            lead = min(start, _MARGIN)
            piece = coarse[..., start - lead : start + _PIECE + _MARGIN]
            sound = self._back.run(outputs, {self._seam: piece}, self._quietly)[0].reshape(piece.shape[2], -1)
            pieces.append(sound[lead : lead + _PIECE])
        return [np.concatenate(pieces).ravel()]


def _voice(folder: Path, network: Any) -> PiperVoice:
    config = json.loads((folder / _CONFIG).read_bytes())
    # Some published voices, such as es_MX-ald-medium, have said "PhonemeType.ESPEAK" here, which Piper refuses.
    config["phoneme_type"] = config.get("phoneme_type", "espeak").removeprefix("PhonemeType.").lower()
    return piper_voice(network, PiperConfig.from_dict(config), folder.parent / ".piper")


def _sound(voice: PiperVoice, ids: list[int], settings: SynthesisConfig) -> Samples:
    return np.asarray(voice.phoneme_ids_to_audio(ids, settings))


def _length_scale(speed: float) -> float:
    """The scale that gives this speed, up to about 1.8. Beyond that, most phonemes are one frame long already."""
    return float(np.interp(1 / speed, _LENGTHS, _SCALES))


def _trial(voice: PiperVoice) -> Samples:
    """A syllable without the usual randomness, drawn out beyond one piece."""
    return _sound(voice, [1, 0, 25, 0, 14, 0, 2], SynthesisConfig(length_scale=4, noise_scale=0, noise_w_scale=0))


def _tuned(folder: Path) -> PiperVoice | None:
    """The tuned network, if it sounds like the publisher's here. It may have been made on another kind of CPU."""
    try:
        voice = _voice(folder, _TunedNetwork(folder))
        trial = folder, file_identity(folder / _REFERENCE)
        if trial in _passed or np.abs(_trial(voice) - np.load(folder / _REFERENCE)).max() < _TOLERANCE:
            _passed.add(trial)
            return voice
    except Exception as error:  # ONNX Runtime's errors have no common type
        _log.info("%s runs untuned: %s", folder.name, error)
    return None


class Piper:
    def __init__(self, folder: Path) -> None:
        self._voice = _tuned(folder) or _voice(folder, open_graph(folder / _WEIGHTS))
        self.rate = self._voice.config.sample_rate
        self.front_end = FrontEnd(self._voice)

    def sentences(self, utterance: Utterance, text: str) -> Iterator[Samples]:
        """The network draws fresh noise each time, so every take differs by itself."""
        config = self._voice.config
        speaker = config.speaker_id_map.get(utterance.voice.split(":", 2)[-1])
        settings = SynthesisConfig(speaker, length_scale=config.length_scale * _length_scale(utterance.speed))
        for sentence in self.front_end.sentences(text):
            for phonemes in breaths(sentence):
                yield _sound(self._voice, self._voice.phonemes_to_ids(with_firm_commas(phonemes)), settings)
