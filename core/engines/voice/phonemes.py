"""Text to phonemes, for the neural voices."""

import threading
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from piper.phonemize_espeak import EspeakPhonemizer

# Piper's copy of eSpeak NG keeps its language in global state. Piper has a lock of its own, but not for Kokoro's calls.
PHONEMIZER_LOCK = threading.Lock()

# Networks slur longer inputs, and their memory grows with the square of the length.
_MOST_PHONEMES = 240


def espeak_phonemes(text: str, espeak_voice: str) -> list[str]:
    """The IPA of each sentence."""
    with PHONEMIZER_LOCK:
        sentences = _phonemizer().phonemize(espeak_voice, text)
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


@cache
def _phonemizer() -> EspeakPhonemizer:
    return EspeakPhonemizer()
