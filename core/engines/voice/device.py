"""Voices that run on this computer. Safe to call from several threads, which then share one set of workers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial

from core.engines.models.catalog import missing_packages
from core.engines.models.folder import ModelFolder, known_model
from core.engines.models.loaded import LoadedModels
from core.engines.sizing import worker_count
from core.engines.voice import espeak
from core.engines.voice.interface import Spoken
from core.engines.voice.kokoro import Kokoro
from core.engines.voice.normalisation import normalise
from core.engines.voice.pacing import Pacer, marked
from core.engines.voice.piper import Piper
from core.engines.voice.readers import Reader
from core.engines.voice.reading.words import spoken_words
from core.engines.voice.sound import join_sentences, trimmed_wav
from core.errors import Code, DubroomError, Notice, invalid
from core.media.samples import Samples, shifted_rate
from core.messages import tr
from core.model.speech import Utterance
from core.notices import notify

_MOST_NAMED_CHARACTERS = 200
_WORKERS = worker_count(bytes_each=200 << 20)
_pool = ThreadPoolExecutor(_WORKERS, "voice")
_pipers = LoadedModels[Piper]("voice", most=3)
_kokoro = LoadedModels[Kokoro]("voice", most=1)
_pacers = defaultdict[str, Pacer](Pacer)


@dataclass(frozen=True, slots=True)
class _Voice:
    rate: int
    reader: Reader
    sentences: Callable[[Utterance, str], Iterator[Samples]]
    """Makes the sound of each sentence of a normalised text."""


def load(model_id: str, models: ModelFolder) -> None:
    loaded_voice(model_id, models)


def speak(utterances: Sequence[Utterance], models: ModelFolder) -> Iterator[Spoken]:
    # Only a few are under way at once: memory stays flat, and another caller's line doesn't wait for all of these.
    running: set[Future[Spoken]] = set()
    for voice_id in dict.fromkeys(utterance.voice for utterance in utterances):
        voice = loaded_voice(voice_id, models)
        own = [utterance for utterance in utterances if utterance.voice == voice_id]
        lines = [normalise(spoken_words(one.text, one.language, voice_id), voice.reader) for one in own]
        # The warning goes before any recording does, since a job that is cancelled keeps its recordings.
        if doubtful := [part for line in lines for part in line.doubtful]:
            notify(_unreadable_notice(voice_id, doubtful))
        for utterance, line in zip(own, lines, strict=True):
            running.add(_pool.submit(_record, utterance, line.text, voice))
            if len(running) > _WORKERS:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
    yield from (future.result() for future in running)


def _record(utterance: Utterance, text: str, voice: _Voice) -> Spoken:
    pacer, language = _pacers[utterance.voice], utterance.language
    rate = shifted_rate(voice.rate, utterance.pitch_shift)

    def say(words: str, speed: float, breaths: int = 0) -> bytes:
        # A raised voice speaks more slowly, so that it has the right speed once it is played at the higher rate.
        sounds = voice.sentences(replace(utterance, speed=speed * voice.rate / rate), words) if words else ()
        wav = trimmed_wav(join_sentences(sounds, rate, speed), rate, speed)
        pacer.learn(words, language, len(wav) / 2 / rate * 1000 * speed, breaths)
        return wav

    if trial := pacer.trial(utterance, text):
        say(trial, 1)
    paced, pace = pacer.paced(utterance, text)
    wav = say(paced, utterance.speed * pace, breaths=len(paced) - len(text))
    return Spoken(utterance.key, marked(wav, paced, language, pace))


def _unreadable_notice(voice_id: str, parts: Sequence[str]) -> Notice:
    named = ", ".join(dict.fromkeys(parts))
    message = tr(
        "{voice} can't read these, so they are left out or may sound wrong: {text}. "
        "Spell them as they sound, in the line's spoken text or the glossary.",
        voice=voice_id,
        text=named if len(named) <= _MOST_NAMED_CHARACTERS else named[:_MOST_NAMED_CHARACTERS] + "…",
    )
    return Notice("unreadableText", message)


def loaded_voice(voice_id: str, models: ModelFolder) -> _Voice:
    model = known_model(voice_id)
    if model.kind != "voice":
        raise invalid("voice", tr("{model} is not a voice.", model=voice_id))
    engine, name, *_ = voice_id.split(":")
    language = model.languages[0]
    if engine == "espeak":
        reader = espeak.espeak_reader(name)
        return _Voice(espeak.RATE, reader, lambda utterance, text: iter([espeak.espeak_sound(utterance, text)]))
    if engine == "kokoro":
        style_folder, folder = models.paths(voice_id)
        kokoro = _kokoro.get(voice_id, folder, Kokoro)
        return _Voice(Kokoro.rate, kokoro.reader(language, name), partial(kokoro.sentences, style_folder=style_folder))
    if packages := missing_packages(name):
        message = tr(
            "{model} needs an optional part of Piper. Run `pip install {packages}`, or choose another voice.",
            model=voice_id,
            packages=packages,
        )
        raise DubroomError(Code.MODEL_NOT_INSTALLED, message, model=voice_id)
    piper = _pipers.get(voice_id, models.path(voice_id), Piper)
    return _Voice(piper.rate, piper.front_end.reader(language), piper.sentences)
