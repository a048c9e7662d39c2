"""Whether two recordings are of the same voice. Only the worker imports it."""

import io
import wave
from collections.abc import Iterator

import av
import numpy as np

from core.engines.transcribe.speech import FRAME
from core.engines.transcribe.voiceprints import take_voiceprints, unit
from core.media.decode import SPEECH_RATE, audio_frame
from core.media.samples import Samples, from_pcm

_AUDIBLE = 1e-3
"""The least power of a frame of speech, as a part of that of the loud frames."""


def likeness(one: bytes, other: bytes) -> Iterator[float]:
    """The cosine between the mean voiceprints of two mono WAV files. It is 0 if either is too short to have one."""
    yield float(voiceprint(one) @ voiceprint(other))


def voiceprint(wav: bytes) -> Samples:
    with wave.open(io.BytesIO(wav)) as file:
        frame = audio_frame(from_pcm(file.readframes(file.getnframes()))[:, None], file.getframerate(), 0, "mono")
    resampler = av.AudioResampler("fltp", "mono", SPEECH_RATE)
    pieces = [one.to_ndarray()[0] for one in (*resampler.resample(frame), *resampler.resample(None))]
    sound = np.concatenate([*pieces, np.zeros(FRAME)], dtype=np.float32)
    frames = sound[: len(sound) // FRAME * FRAME].reshape(-1, FRAME)
    power = frames.var(axis=1)
    speech = frames[power >= _AUDIBLE * np.percentile(power, 90)]
    return unit(take_voiceprints(speech, np.ones(len(speech), bool), 0).vectors.sum(axis=0))
