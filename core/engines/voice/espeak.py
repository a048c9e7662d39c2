"""eSpeak NG, the voice of last resort: robotic, but built in for about a hundred languages."""

import ctypes
import os
import sys
import tempfile
import threading
from functools import cache
from typing import Any

import espeakng_loader

from core.engines.packages import catalog_data
from core.engines.voice.interface import Utterance
from core.errors import Code, DubroomError
from core.media.samples import Samples, from_pcm
from core.messages import tr

RATE = 22_050

# From speak_lib.h.
_SYNCHRONOUS = 2
_DONT_EXIT = 0x8000
_UTF8 = 1
_BY_CHARACTER = 1
_RATE_PARAMETER, _PITCH_PARAMETER = 1, 3
_WORDS_PER_MINUTE = 175
_LONGEST_PATH = 150
_PITCH_BY_TAKE = (50, 44, 56, 47, 53)
_PARTICLES = {"は": "わ", "へ": "え", "では": "でわ", "には": "にわ", "こんにちは": "こんにちわ"}

_lock = threading.Lock()  # the library has one global state
_chunks: list[bytes] = []


def _collect(samples: int, count: int, events: int) -> int:
    if samples:
        _chunks.append(ctypes.string_at(samples, 2 * count))
    return 0


_callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(_collect)


def espeak_sound(utterance: Utterance, text: str) -> Samples:
    voice = catalog_data("espeak")[utterance.voice.removeprefix("espeak:")]
    data = (_in_kana(text) if voice == "ja" else text).encode() + b"\0"
    with _lock:
        library = _library()
        if library.espeak_SetVoiceByName(voice.encode()):
            raise _broken()
        library.espeak_SetParameter(_RATE_PARAMETER, round(_WORDS_PER_MINUTE * utterance.speed), 0)
        library.espeak_SetParameter(_PITCH_PARAMETER, _PITCH_BY_TAKE[utterance.take % len(_PITCH_BY_TAKE)], 0)
        library.espeak_Synth(data, ctypes.c_size_t(len(data)), 0, _BY_CHARACTER, 0, _UTF8, None, None)
        sound = b"".join(_chunks)
        _chunks.clear()
    return from_pcm(sound)


def _in_kana(text: str) -> str:
    """eSpeak NG says "Chinese letter" for every kanji, and reads two particles as they are spelled."""
    words = _kana_reader().convert(text)
    return " ".join(_PARTICLES.get(word["orig"], word["hira"]) for word in words)


@cache
def _kana_reader() -> Any:
    from pykakasi.kakasi import Kakasi  # deferred: only Japanese needs its dictionary

    return Kakasi()  # type: ignore[no-untyped-call]


@cache
def _library() -> ctypes.CDLL:
    """Loaded with private symbols, so that it shares no state with the copy inside Piper."""
    library = ctypes.CDLL(espeakng_loader.get_library_path(), ctypes.RTLD_LOCAL)
    # It opens files with fopen(), which on Windows takes the ANSI code page and not UTF-8.
    data_path = _data_folder().encode("mbcs" if sys.platform == "win32" else "utf-8", "replace")
    if library.espeak_Initialize(_SYNCHRONOUS, 0, data_path, _DONT_EXIT) != RATE:
        raise _broken()
    library.espeak_SetSynthCallback(_callback)
    return library


def _data_folder() -> str:
    """eSpeak NG cuts a longer path short, so that gets a link, which must stay since voices are read on demand."""
    folder = str(espeakng_loader.get_data_path())
    if sys.platform != "win32" and len(os.fsencode(folder)) > _LONGEST_PATH:
        link = os.path.join(tempfile.mkdtemp(prefix="dubroom-", dir="/tmp"), "espeak-ng-data")
        os.symlink(folder, link)
        return link
    return folder


def _broken() -> DubroomError:
    return DubroomError(Code.MODEL_DAMAGED, tr("The built-in eSpeak NG voices can't be read. Install Dubroom again."))
