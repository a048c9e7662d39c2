"""A few seconds of speech that are held in memory, such as a voice's sample, and never written to disk."""

import io
import wave
from collections.abc import Iterator

import av
import numpy as np

from core.media.clips import stretch
from core.media.loudness import PER_MS
from core.media.samples import Samples, from_pcm, shifted_rate

_DEMUXERS = {"format_whitelist": "wav,mp3,flac,ogg", "protocol_whitelist": "none"}


def decode_mono(file: bytes, rate: int, longest_ms: int) -> Samples:
    """The start of a WAV, MP3, FLAC or Ogg file. Raises ValueError for anything else."""
    pieces, room = [np.zeros(0, np.float32)], longest_ms * rate // 1000
    try:
        with av.open(io.BytesIO(file), "r", container_options=_DEMUXERS, metadata_errors="replace") as container:
            mono, count = av.AudioResampler("flt", "mono", rate), 0
            for decoded in container.decode(audio=0):
                for frame in mono.resample(decoded):
                    pieces.append(frame.to_ndarray()[0])
                    count += frame.samples
                if count >= room:
                    break
    except (av.FFmpegError, IndexError) as error:
        raise ValueError("The file holds no sound that can be decoded.") from error
    return np.concatenate(pieces, dtype=np.float32)[:room]


class HeldSound:
    """A mono WAV file that plays as a mixer does. It is resampled on the thread that takes its blocks."""

    def __init__(self, wav: bytes, pitch_shift: float = 0.0) -> None:
        with wave.open(io.BytesIO(wav)) as file:
            self._sound, self._rate = from_pcm(file.readframes(file.getnframes())), file.getframerate()
        self._pitch_shift = pitch_shift
        self.duration_ms = len(self._sound) * 1000 // self._rate

    def blocks(self, start_ms: int = 0, end_ms: int | None = None, dub_only: bool = False) -> Iterator[Samples]:
        rate = shifted_rate(self._rate, self._pitch_shift)
        sound = stretch(self._sound, rate, self._rate / rate)[start_ms * PER_MS : end_ms and end_ms * PER_MS]
        yield np.column_stack((sound, sound))
