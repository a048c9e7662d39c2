"""A few seconds of speech that are held in memory, such as a voice's sample, and never written to disk."""

import io
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import av
import numpy as np

from core.media.loudness import PER_MS, RATE
from core.media.recording_sound import stretch
from core.media.samples import Samples, from_pcm, shifted_rate

_DEMUXERS = {"format_whitelist": "wav,mp3,flac,ogg", "protocol_whitelist": "none"}


def decode_mono(file: bytes, rate: int | None = None, longest_ms: int | None = None) -> tuple[Samples, int]:
    """A WAV, MP3, FLAC or Ogg file's samples and their rate, by default its own. Raises ValueError for any other."""
    pieces, count = [np.zeros(0, np.float32)], 0
    try:
        with av.open(io.BytesIO(file), "r", container_options=_DEMUXERS, metadata_errors="replace") as container:
            rate = rate or container.streams.audio[0].rate
            mono, room = av.AudioResampler("flt", "mono", rate), longest_ms and longest_ms * rate // 1000
            for decoded in container.decode(audio=0):
                for frame in mono.resample(decoded):
                    pieces.append(frame.to_ndarray()[0])
                    count += frame.samples
                if room and count >= room:
                    break
    except (av.FFmpegError, IndexError) as error:
        raise ValueError("The file holds no sound that can be decoded.") from error
    return np.concatenate(pieces, dtype=np.float32)[:room], rate


@dataclass(frozen=True, slots=True, repr=False)
class MemorySound:
    """Mono sound that the preview plays as it does a mixer. It is resampled on the thread that takes its blocks."""

    sound: Samples
    rate: int = RATE
    pitch_shift: float = 0.0

    @classmethod
    def from_wav(cls, wav: bytes, pitch_shift: float = 0.0) -> Self:
        with wave.open(io.BytesIO(wav)) as file:
            return cls(from_pcm(file.readframes(file.getnframes())), file.getframerate(), pitch_shift)

    @property
    def duration_ms(self) -> int:
        return len(self.sound) * 1000 // self.rate

    def blocks(self, start_ms: int = 0, end_ms: int | None = None, dub_only: bool = False) -> Iterator[Samples]:
        rate = shifted_rate(self.rate, self.pitch_shift)
        sound = stretch(self.sound, rate, self.rate / rate)[start_ms * PER_MS : end_ms and end_ms * PER_MS]
        for first in range(0, len(sound), RATE):
            yield np.repeat(sound[first : first + RATE, None], 2, axis=1)
