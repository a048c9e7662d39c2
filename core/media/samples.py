"""Sound in memory, and as 16-bit PCM. It loads no media library, so voices can do without one."""

import io
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def read_wav(path: Path) -> tuple[Samples, int]:
    """A mono file's samples and rate."""
    with wave.open(str(path)) as file:
        samples = from_pcm(file.readframes(file.getnframes()))
        if len(samples) < file.getnframes():
            raise EOFError(path.name)
        return samples, file.getframerate()


def shifted_rate(rate: int, semitones: float) -> int:
    """The rate at which to play a sound to raise its pitch and formants together. It is quicker by the same factor.

    A round number keeps the filter that resamples it small.
    """
    return round(rate * 2 ** (semitones / 12) / 50) * 50 if semitones else rate


def wav_bytes(samples: Samples, rate: int) -> bytes:
    with io.BytesIO() as file:
        with wave.open(file, "wb") as wav:
            wav.setparams((1, 2, rate, len(samples), "NONE", ""))
            wav.writeframes(np.rint(samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        return file.getvalue()
