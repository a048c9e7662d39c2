"""What short stretches of speech sound like: a vector that is alike for one person, and a pitch."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnxruntime import InferenceSession

import resources
from core.engines.onnx_runtime import open_graph
from core.engines.transcribe.spectra import HOP, mel_power
from core.engines.transcribe.speech import FRAME, FRAME_MS, Flags, runs
from core.engines.transcribe.timbres import Timbres, take_timbres
from core.media.decode import SPEECH_RATE
from core.media.samples import Samples

_ENCODER = resources.FOLDER / "voice_encoder" / "encoder.onnx"
_BANDS, _SIZE = 40, 256
_TRAINED_RMS = 10 ** (-28 / 20)
# These lengths are in frames.
_LENGTH, _STRIDE, _SHORTEST = 44, 22, 8
_LOWEST_HZ, _HIGHEST_HZ = 60, 450


@dataclass(frozen=True, slots=True)
class Voiceprints:
    """One row for each stretch, in time order. Neighbours overlap."""

    spans_ms: np.ndarray
    vectors: Samples
    """Each has length 1."""
    pitches_hz: Samples
    """A stretch with no clear pitch has NaN."""
    backgrounds_db: Samples
    """The level of the quietest moments beside the average, which music or noise under the voice raises."""
    timbres: Timbres
    """These cover all the speech, even where a stretch is too short for a voiceprint."""

    @staticmethod
    def join(parts: list["Voiceprints"]) -> "Voiceprints":
        columns = zip(
            *((part.spans_ms, part.vectors, part.pitches_hz, part.backgrounds_db) for part in parts), strict=True
        )
        spans, vectors, pitches, backgrounds = map(np.concatenate, columns)
        return Voiceprints(spans, vectors, pitches, backgrounds, Timbres.join([part.timbres for part in parts]))


def take_voiceprints(frames: Samples, voiced: Flags, first_frame: int) -> Voiceprints:
    """No stretch crosses a pause, which is where the speaker is likeliest to change."""
    spans = []
    for start, stop in runs(voiced):
        length = min(_LENGTH, stop - start)
        if length >= _SHORTEST:
            count = 1 + round((stop - start - length) / _STRIDE)
            firsts = np.linspace(start, stop - length, count).astype(int)
            spans += [(first, first + length) for first in firsts]
    power = mel_power(frames.ravel(), _BANDS)
    timbres = take_timbres(power, voiced, first_frame)
    if not spans:
        none = np.zeros(0, np.float32)
        return Voiceprints(np.zeros((0, 2), int), np.zeros((0, _SIZE), np.float32), none, none, timbres)
    lengths = np.array([(stop - start) * FRAME // HOP for start, stop in spans], np.int32)
    mels = np.zeros((lengths.max(), len(spans), _BANDS), np.float32)
    for number, (start, stop) in enumerate(spans):
        gain = _TRAINED_RMS**2 / (frames[start:stop].var() + 1e-12)
        mels[: lengths[number], number] = power[start * FRAME // HOP :][: lengths[number]] * gain
    (vectors,) = _encoder().run(None, {"mels": mels, "lengths": lengths})
    pitches = np.array([_pitch_hz(frames[start:stop].ravel()) for start, stop in spans], np.float32)
    backgrounds = np.array([_background_db(mels[:length, at]) for at, length in enumerate(lengths)], np.float32)
    return Voiceprints((np.array(spans) + first_frame) * FRAME_MS, unit(vectors), pitches, backgrounds, timbres)


def unit(vectors: Samples) -> Samples:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), np.float32)


def _background_db(power: Samples) -> float:
    """The lowest bands are left out, because rumble and bass hardly change a voiceprint."""
    level = np.convolve(power[:, 3:].sum(axis=1), np.ones(3), "valid") + 1e-20
    return float(10 * np.log10(np.percentile(level, 5) / level.mean()))


def _pitch_hz(samples: Samples) -> float:
    """The pitch by autocorrelation: the median, over a few short frames, of the first lag with a high peak."""
    shortest, longest = SPEECH_RATE // _HIGHEST_HZ, SPEECH_RATE // _LOWEST_HZ
    taper = np.hanning(750).astype(np.float32)
    glimpses = sliding_window_view(samples, len(taper))[:: 5 * FRAME]
    shaped = np.vstack([(glimpses - glimpses.mean(axis=1, keepdims=True)) * taper, taper])
    power = np.abs(np.fft.rfft(shaped, 1024)) ** 2
    # A low voice still shows in its harmonics, while the bass of a music bed would win without this.
    power[:-1] *= np.interp(np.fft.rfftfreq(1024, 1 / SPEECH_RATE), (130, 260), (0, 1))
    echo = np.fft.irfft(power)[:, :longest]
    echo /= echo[:, :1] + 1e-12
    echo = (echo[:-1] / echo[-1])[:, shortest:]
    echo = echo[echo.max(axis=1) > 0.6]
    lags = shortest + (echo - np.linspace(0, 0.15, echo.shape[1])).argmax(axis=1)
    return SPEECH_RATE / float(np.median(lags)) if len(lags) else np.nan


@cache
def _encoder() -> InferenceSession:
    return open_graph(_ENCODER)
