"""Text to phonemes, for the neural voices."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from piper.config import PhonemeType, PiperConfig
from piper.phonemize_espeak import ESPEAK_DATA_DIR
from piper.voice import PiperVoice

from core.engines.voice.espeak_data import openable_path

# Networks slur longer inputs, and their memory grows with the square of the length.
_MOST_PHONEMES = 240
_SHORTEST_PHRASE_PHONEMES = 10


def piper_voice(network: Any, config: PiperConfig, download_folder: Path = Path()) -> PiperVoice:
    return PiperVoice(network, config, openable_path(ESPEAK_DATA_DIR), download_folder)


def espeak_phonemes(text: str, espeak_voice: str) -> list[str]:
    """The IPA of each sentence."""
    sentences = _phonemizer(espeak_voice).phonemize(text)
    return [unicodedata.normalize("NFD", "".join(sentence)) for sentence in sentences]


def breaths(phonemes: Sequence[str]) -> Iterator[Sequence[str]]:
    """A sentence in parts that a network can take, cut at a comma if there is one, or else between words."""
    start = 0
    while len(phonemes) - start > _MOST_PHONEMES:
        places = range(start + _MOST_PHONEMES // 4, start + _MOST_PHONEMES * 5 // 6)
        end = 1 + max(places, key=lambda at: (phonemes[at] in (",", ";", ":"), phonemes[at] == " ", at))
        yield phonemes[start:end]
        start = end
    if any(phoneme[0].isalpha() for phoneme in phonemes[start:]):
        yield phonemes[start:]


def with_firm_commas(phonemes: Sequence[str]) -> list[str]:
    """Doubles each comma between two phrases. Piper's networks read through about one single comma in five.

    The commas of a list or of "Yes, sir" are left to the network.
    """
    edges = [-1, *(at for at, phoneme in enumerate(phonemes) if phoneme == ","), len(phonemes)]
    firm = list(phonemes)
    for before, at, after in reversed(list(zip(edges, edges[1:], edges[2:], strict=False))):
        if min(at - before, after - at) > _SHORTEST_PHRASE_PHONEMES and phonemes[at + 1] == " ":
            firm[at:at] = [",", " "]
    return firm


@cache
def _phonemizer(espeak_voice: str) -> PiperVoice:
    """A voice without a network, which borrows the one phonemizer that Piper's voices share, and its lock.

    Never make an `EspeakPhonemizer`: a second one initialises eSpeak NG again, which then reads freed memory.
    """
    voice = piper_voice(None, PiperConfig(0, 0, 0, espeak_voice, {}, PhonemeType.ESPEAK))
    voice.use_tashkeel = False
    return voice
