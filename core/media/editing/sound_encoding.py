"""The one way that sound is encoded, for exports and the video tools alike.

The encoder runs beside the thread that makes the sound. AAC's is most of an export's time and has no threads of its
own, so the sound is encoded in pieces on several cores. An AAC packet depends on the sound around it and not on earlier
packets, so pieces that overlap by a few frames join without a seam.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, cast

import av
import numpy as np

from core.futures import results_in_order
from core.media.decode import audio_frame
from core.media.editing.output import Output, Track
from core.media.samples import Samples

_Encoding = Callable[[], list["av.Packet[Any]"]]
"""A call that encodes some sound and returns its packets."""

_ENCODERS = {"opus": "libopus", "mp3": "libmp3lame"}
_BIT_RATE_PER_CHANNEL = 96_000
_AAC_OPTIONS = {"aac_coder": "fast"}
"""The default coder takes up to three times as long, and is no closer to the original on speech."""
_AMPLE_BIT_RATE = 128_000
_NEARLY_MONO = 1e-4
"""Stereo is nearly mono if the difference of its channels has less than this share of their sum's power."""
_AAC_FRAME = 1024
_PIECE = 400 * _AAC_FRAME
_MARGIN = 4 * _AAC_FRAME
"""With this much sound in common, two encoders choose the same window shapes where their pieces meet."""
_FEED = 16 * _AAC_FRAME
"""PyAV copies each frame several times, so an encoder is given this many samples at a time to spare memory."""
_MOST_THREADS = 4
"""More encoders than this would only wait for the mixer."""


def sound_stream(output: Output, codec: str, channels: int, rate: int, bit_rate: int | None = None) -> av.AudioStream:
    """Add a stream for `encode_sound`, with the nearest channels and rate that the codec has."""
    encoder = av.Codec(_ENCODERS.get(codec, codec), "w")
    rates = sorted(encoder.audio_rates or [rate])
    rate = next((each for each in rates if each >= rate), rates[-1])
    channels = min(channels, {"mp3": 2, "ac3": 6, "eac3": 6}.get(codec, 8))
    layout = {3: "3.0", 4: "quad" if codec == "opus" else "4.0", 7: "7.1"}.get(channels, f"{channels}c")
    stream = cast(av.AudioStream, output.container.add_stream(encoder.name, rate, layout=layout))
    stream.bit_rate = bit_rate or min(_BIT_RATE_PER_CHANNEL * channels, 448_000)
    return stream


def encode_sound(stream: av.AudioStream, blocks: Iterable[Samples]) -> Track:
    """The packets of `blocks`, which have the stream's rate and channels."""
    if stream.codec_context.name != "aac":
        return _in_order(stream, _one_by_one(stream, blocks), 1)
    encode = partial(_aac_piece, stream.sample_rate, stream.layout.name, stream.bit_rate or 0)
    return _in_order(stream, _pieces(encode, blocks), min(_MOST_THREADS, os.cpu_count() or 1))


def _in_order(stream: av.AudioStream, encodings: Iterator[_Encoding], threads: int) -> Track:
    with ThreadPoolExecutor(threads, "encode") as pool:
        for packet in chain.from_iterable(results_in_order(map(pool.submit, encodings), threads + 2)):
            packet.stream = stream
            yield packet


def _one_by_one(stream: av.AudioStream, blocks: Iterable[Samples]) -> Iterator[_Encoding]:
    position = 0
    for block in blocks:
        yield partial(stream.encode, audio_frame(block, stream.sample_rate, position, stream.layout.name))
        position += len(block)
    yield partial(stream.encode, None)


def _pieces(encode: Callable[..., list["av.Packet[Any]"]], blocks: Iterable[Samples]) -> Iterator[_Encoding]:
    held: list[Samples] = []
    position, start, end = 0, -math.inf, _PIECE
    for block in blocks:
        held.append(block.T)
        while position + sum(planes.shape[1] for planes in held) >= end + _MARGIN:
            piece, rest = np.concatenate(held, axis=1), end - _MARGIN - position
            yield partial(encode, piece[:, : rest + 2 * _MARGIN].T, position, start, end)
            held, position, start, end = [piece[:, rest:]], end - _MARGIN, end, end + _PIECE
    if held:
        yield partial(encode, np.concatenate(held, axis=1).T, position, start, math.inf)


def _aac_piece(
    rate: int, layout: str, bit_rate: int, sound: Samples, position: int, start: float, end: float
) -> list["av.Packet[Any]"]:
    """Encode `sound`, which begins at the sample `position`, and keep the packets from the sample `start` to `end`."""
    encoder = av.CodecContext.create("aac", "w")
    encoder.sample_rate, encoder.layout, encoder.format = rate, av.AudioLayout(layout), av.AudioFormat("fltp")
    encoder.bit_rate, encoder.options, encoder.thread_count = bit_rate, _aac_options(sound, bit_rate), 1
    frames = (audio_frame(sound[at : at + _FEED], rate, position + at, layout) for at in range(0, len(sound), _FEED))
    packets = (packet for frame in chain(frames, [None]) for packet in encoder.encode(frame))
    return [packet for packet in packets if start <= (packet.pts or 0) < end]


def _aac_options(sound: Samples, bit_rate: int) -> dict[str, str]:
    """Mid/side coding is switched off for stereo that is nearly mono, as a voice without music is.

    With an empty side channel the encoder can't spend an ample bit rate, and codes each frame several times in trying.
    """
    if sound.shape[1] == 2 and bit_rate >= _AMPLE_BIT_RATE:
        left, right = sound.T
        if np.square(left - right).sum() < _NEARLY_MONO * np.square(left + right).sum():
            return _AAC_OPTIONS | {"aac_ms": "0"}
    return dict(_AAC_OPTIONS)
