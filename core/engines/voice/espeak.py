"""eSpeak NG, the voice of last resort: robotic, but built in for about a hundred languages."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import espeakng_loader

from core.engines.models.packages import catalog_data
from core.engines.voice.espeak_data import espeak_damaged, openable_path
from core.engines.voice.readers import EspeakReader
from core.media.samples import Samples, from_pcm
from core.model.speech import Utterance

RATE = 22_050

# From speak_lib.h.
_SYNCHRONOUS = 2
_DONT_EXIT = 0x8000
_UTF8 = 1
_IPA = 2
_BY_CHARACTER = 1
_RATE_PARAMETER, _PITCH_PARAMETER = 1, 3
_WORDS_PER_MINUTE = 175
_PITCH_BY_TAKE = (50, 44, 56, 47, 53)
_JAPANESE = re.compile(r"[\u3000-\u9fff\uf900-\uffef]+")  # pykakasi skips most other scripts.
_PARTICLES = {"は": "わ", "へ": "え", "では": "でわ", "には": "にわ", "こんにちは": "こんにちわ"}

_lock = threading.Lock()  # The library has one global state.
_chunks: list[bytes] = []


def _collect(samples: int, count: int, events: int) -> int:
    if samples:
        _chunks.append(ctypes.string_at(samples, 2 * count))
    return 0


_callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(_collect)


def espeak_sound(utterance: Utterance, text: str) -> Samples:
    with _speaking(utterance.voice.removeprefix("espeak:"), text) as (library, data):
        library.espeak_SetParameter(_RATE_PARAMETER, round(_WORDS_PER_MINUTE * utterance.speed), 0)
        library.espeak_SetParameter(_PITCH_PARAMETER, _PITCH_BY_TAKE[utterance.take % len(_PITCH_BY_TAKE)], 0)
        library.espeak_Synth(data, ctypes.c_size_t(len(data)), 0, _BY_CHARACTER, 0, _UTF8, None, None)
        sound = b"".join(_chunks)
        _chunks.clear()
    return from_pcm(sound)


@cache
def espeak_reader(language: str) -> EspeakReader:
    return EspeakReader(language, partial(espeak_ipa, language))


def espeak_ipa(language: str, text: str) -> str:
    """The IPA of a text, in one of the catalog's eSpeak NG languages."""
    clauses = []
    with _speaking(language, text) as (library, data):
        position = ctypes.c_char_p(data)
        while position:  # Each call moves it on by a clause, and the last sets it to NULL.
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(position), _UTF8, _IPA))
    return b" ".join(clauses).decode(errors="replace")


@contextmanager
def _speaking(language: str, text: str) -> Iterator[tuple[ctypes.CDLL, bytes]]:
    """The library, held and set to the language's voice, and the text as it takes it."""
    voice = catalog_data("espeak")[language]
    data = (_JAPANESE.sub(_in_kana, text) if voice == "ja" else text).encode() + b"\0"
    with _lock:
        library = _library()
        if library.espeak_SetVoiceByName(voice.encode()):
            raise espeak_damaged()
        yield library, data


def _in_kana(phrase: re.Match[str]) -> str:
    """eSpeak NG says "Chinese letter" for every kanji, and reads two particles as they are spelled."""
    words = _kana_reader().convert(phrase[0])
    return " ".join(_PARTICLES.get(word["orig"], word["hira"]) for word in words)


@cache
def _kana_reader() -> Any:
    from pykakasi.kakasi import Kakasi  # deferred: only Japanese needs its dictionary

    return Kakasi()  # type: ignore[no-untyped-call]


@cache
def _library() -> ctypes.CDLL:
    """Loaded with private symbols, so that it shares no state with the copy inside Piper."""
    library = ctypes.CDLL(espeakng_loader.get_library_path(), ctypes.RTLD_LOCAL)
    data_path = str(openable_path(Path(espeakng_loader.get_data_path()))).encode()
    if library.espeak_Initialize(_SYNCHRONOUS, 0, data_path, _DONT_EXIT) != RATE:
        raise espeak_damaged()
    library.espeak_SetSynthCallback(_callback)
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library
