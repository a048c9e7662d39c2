"""Kokoro's voices: one network, and a small file of style vectors for each voice."""

import json
import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from core.engines.onnx_runtime import open_graph
from core.engines.sizing import usable_cores
from core.engines.voice.phonemes import breaths, espeak_phonemes
from core.engines.voice.readers import EspeakReader
from core.media.samples import Samples
from core.model.speech import Utterance

_ESPEAK_VOICES = {"a": "en-us", "b": "en", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-br"}
# Kokoro was trained with one symbol for each diphthong and affricate, and without some of eSpeak NG's English sounds.
_EVERYWHERE = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O", "əʊ": "Q", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ", "c\u0327": "ç"}
_ENGLISH = {"ɚ": "əɹ", "r": "ɹ", "x": "k", "ɐ": "ə", "ɬ": "l", "ʲ": "", "n\u0329": "ᵊn"}
_SYMBOLS = {
    "a": _EVERYWHERE | _ENGLISH | {"ɜː": "ɜɹ", "ɜːɹ": "ɜɹ", "ː": "", "o": "ɔ", "ɾ": "T", "ʔ": "t"},
    "b": _EVERYWHERE | _ENGLISH | {"eə": "ɛː", "iə": "ɪə"},
    "i": _EVERYWHERE | {"ts": "ʦ", "dz": "ʣ"},
}
_STYLE_SIZE = 256


class Kokoro:
    rate = 24_000

    def __init__(self, folder: Path) -> None:
        self._ids: dict[str, int] = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        self._network = open_graph(folder / "model.onnx", usable_cores())
        self._turn = threading.Lock()  # One sentence takes every core, and hundreds of megabytes.
        self.reader = cache(self._reader)

    def _reader(self, language: str, name: str) -> EspeakReader:
        return EspeakReader(language, lambda text: " ".join(_phonemes(text, name)), self._ids)

    def sentences(self, utterance: Utterance, text: str, style_folder: Path) -> Iterator[Samples]:
        name = utterance.voice.removeprefix("kokoro:")
        styles = np.fromfile(style_folder / f"{name}.bin", "<f4").reshape(-1, 1, _STYLE_SIZE)
        for sentence in _phonemes(text, name):
            for phonemes in breaths(sentence):
                ids = [self._ids[phoneme] for phoneme in phonemes if phoneme in self._ids]
                # There is a style for each length of sentence. Those of nearby lengths make the other takes.
                style = styles[len(ids) + 7 * (utterance.take % 12)]
                inputs = {"input_ids": [[0, *ids, 0]], "style": style, "speed": np.array([utterance.speed], np.float32)}
                with self._turn:
                    (sound,) = self._network.run(None, inputs)
                yield sound.ravel()


def _phonemes(text: str, name: str) -> list[str]:
    """Each sentence in Kokoro's symbols. A voice's name begins with its language."""
    symbols = _SYMBOLS.get(name[0], _EVERYWHERE)
    spelling = re.compile("|".join(sorted(symbols, key=len, reverse=True)))
    sentences = espeak_phonemes(text, _ESPEAK_VOICES[name[0]])
    return [spelling.sub(lambda match: symbols[match[0]], sentence) for sentence in sentences]
