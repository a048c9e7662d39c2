"""Lines spoken by a provider, as recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from core.engines.providers import elevenlabs, openai, realtime, refusals, server_clones
from core.engines.providers.answers import Answers, answer_key
from core.engines.providers.clones import TAG
from core.engines.providers.concurrency import concurrently
from core.engines.providers.connection import Connection
from core.engines.providers.registry import engine_named
from core.engines.voice.interface import Spoken
from core.engines.voice.pacing import marked
from core.engines.voice.reading.words import spoken_words
from core.engines.voice.sound import trimmed_wav
from core.media.memory_sound import decode_mono
from core.media.samples import from_pcm
from core.model.speech import Utterance


def speak(connection: Connection, utterances: Sequence[Utterance], answers: Answers) -> Iterator[Spoken]:
    """The project keeps each recording that it is given, so `answers` holds only those that no project has."""

    def keep(spoken: Spoken) -> None:
        answers.keep({answer_key(spoken.key): spoken.wav})

    uploaded = cache(lambda: server_clones.uploaded_names(connection))

    def work(utterance: Utterance) -> list[Spoken]:
        key, name = answer_key(utterance.key), engine_named(utterance.voice, "voice").voice
        if wav := answers.find([key]).get(key):
            return [Spoken(utterance.key, wav)]
        # A server that has lost a clone may answer its name in the usual voice.
        if TAG.fullmatch(name) and not connection.provider.is_cloud and name not in uploaded():
            raise refusals.clone_gone(connection.provider)
        return [Spoken(utterance.key, record(connection, utterance))]

    for spoken in concurrently(connection, utterances, work, keep):
        if answers.lasting:
            keep(spoken)
        yield spoken
        if not answers.lasting:
            answers.forget([answer_key(spoken.key)])


def record(connection: Connection, utterance: Utterance) -> bytes:
    engine = engine_named(utterance.voice, "voice")
    utterance = replace(utterance, text=spoken_words(utterance.text, utterance.language, utterance.voice))
    try:
        if engine.provider.is_cloud and "realtime" in engine.model:
            samples, rate = from_pcm(realtime.speak(connection, engine, utterance)), realtime.RATE
        else:
            adapter = elevenlabs if engine.provider.dialect == "elevenlabs" else openai
            # Some servers ignore the format that is asked for, so the reply may be in any of several.
            samples, rate = decode_mono(adapter.speak(connection, engine, utterance))
    except ValueError:
        raise refusals.malformed(connection.provider) from None
    if not (samples.any() and np.isfinite(samples).all()):
        raise refusals.malformed(connection.provider)
    return marked(trimmed_wav(samples, rate, utterance.speed), utterance.text, utterance.language)
