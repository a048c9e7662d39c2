"""Voices that run on this computer. Safe to call from several threads, which then share one set of workers."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial

from core.engines.catalog import missing_extra
from core.engines.folder import ModelFolder, known_model
from core.engines.loaded import LoadedModels, worker_count
from core.engines.voice import espeak
from core.engines.voice.interface import Spoken, Utterance
from core.engines.voice.kokoro import Kokoro
from core.engines.voice.piper import Piper
from core.engines.voice.sound import join_sentences, trimmed_wav
from core.errors import Code, DubroomError, invalid
from core.media.samples import Samples
from core.messages import tr

# Control characters are commands to eSpeak NG, double brackets hold phonemes for Piper, and the rest would be named.
_NOT_READ = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\[\]*_♩-♬\U0001f000-\U0001faff]")

_WORKERS = worker_count(bytes_each=200 << 20, most=8)
_pool = ThreadPoolExecutor(_WORKERS, "voice")
_pipers = LoadedModels[Piper]("voice", most=3)
_kokoro = LoadedModels[Kokoro]("voice", most=1)

_Voice = tuple[int, Callable[[Utterance, str], Iterator[Samples]]]
"""A sample rate, and what makes the sound of each sentence."""


def load(model_id: str, models: ModelFolder) -> None:
    _voice(model_id, models)


def speak(utterances: Sequence[Utterance], models: ModelFolder) -> Iterator[Spoken]:
    # Only a few are under way at once: memory stays flat, and another caller's line doesn't wait for all of these.
    running: set[Future[Spoken]] = set()
    for voice_id in dict.fromkeys(utterance.voice for utterance in utterances):
        voice = _voice(voice_id, models)
        for utterance in (utterance for utterance in utterances if utterance.voice == voice_id):
            running.add(_pool.submit(_record, utterance, voice))
            if len(running) > _WORKERS:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
    yield from (future.result() for future in running)


def _record(utterance: Utterance, voice: _Voice) -> Spoken:
    rate, sentences = voice
    text = " ".join(_NOT_READ.sub(" ", utterance.text).split())
    sounds = sentences(utterance, text) if any(map(str.isalnum, text)) else ()
    return Spoken(utterance.key, trimmed_wav(join_sentences(sounds, rate), rate))


def _voice(voice_id: str, models: ModelFolder) -> _Voice:
    if known_model(voice_id).kind != "voice":
        raise invalid("voice", tr("{model} is not a voice.", model=voice_id))
    engine, name, *_ = voice_id.split(":")
    if engine == "espeak":
        return espeak.RATE, lambda utterance, text: iter([espeak.espeak_sound(utterance, text)])
    if engine == "kokoro":
        style_folder, folder = models.paths(voice_id)
        return Kokoro.rate, partial(_kokoro.get(voice_id, folder, Kokoro).sentences, style_folder=style_folder)
    if extra := missing_extra(name):
        message = tr(
            "{model} needs an optional part of Piper. Run `pip install piper-tts[{extra}]`, or choose another voice.",
            model=voice_id,
            extra=extra,
        )
        raise DubroomError(Code.MODEL_NOT_INSTALLED, message, model=voice_id)
    piper = _pipers.get(voice_id, models.path(voice_id), Piper)
    return piper.rate, piper.sentences
