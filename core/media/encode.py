"""Encoding sound beside the thread that makes it, and AAC on several cores.

The encoder is most of an export's time. An AAC packet depends on the sound around it, not on earlier packets, so pieces
that are encoded apart, each with some sound before and after it, join without a seam.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

import av
import numpy as np

from core.media.decode import audio_frame
from core.media.editing.output import Track
from core.media.samples import Samples

Job = Callable[[], list["av.Packet[Any]"]]

_AAC_FRAME = 1024
_PIECE = 400 * _AAC_FRAME
_MARGIN = 4 * _AAC_FRAME  # enough for two encoders to choose the same window shapes where their pieces meet
_FEED = 16 * _AAC_FRAME  # PyAV copies what it is fed several times
_PLANAR = av.AudioFormat("fltp")
_MOST_THREADS = 4  # more would wait for the mixer


def encode_sound(stream: av.AudioStream, blocks: Iterable[Samples]) -> Track:
    """`blocks` have the stream's rate and channels. Call it before the file's header is written."""
    if stream.codec_context.name != "aac":
        return _in_order(stream, _one_by_one(stream, blocks), 1)
    encode = partial(_aac_piece, stream.sample_rate, stream.bit_rate or 0, dict(stream.codec_context.options))
    return _in_order(stream, _pieces(encode, blocks), min(_MOST_THREADS, os.cpu_count() or 1))


def _in_order(stream: av.AudioStream, jobs: Iterator[Job], threads: int) -> Track:
    with ThreadPoolExecutor(threads, "encode") as pool:
        coming: deque[Future[list[av.Packet[Any]]]] = deque()
        while True:
            while len(coming) <= threads + 1 and (job := next(jobs, None)):
                coming.append(pool.submit(job))
            if not coming:
                return
            for packet in coming.popleft().result():
                packet.stream = stream
                yield packet


def _one_by_one(stream: av.AudioStream, blocks: Iterable[Samples]) -> Iterator[Job]:
    position = 0
    for block in blocks:
        yield partial(stream.encode, audio_frame(block, stream.sample_rate, position, stream.layout.name))
        position += len(block)
    yield partial(stream.encode, None)


def _pieces(encode: Callable[..., list["av.Packet[Any]"]], blocks: Iterable[Samples]) -> Iterator[Job]:
    held: list[Samples] = []
    position, start, end = 0, -math.inf, _PIECE  # of the first sample held, and of the packets to keep
    for block in blocks:
        held.append(block.T)
        while position + sum(planes.shape[1] for planes in held) >= end + _MARGIN:
            piece, rest = np.concatenate(held, axis=1), end - _MARGIN - position
            yield partial(encode, piece[:, : rest + 2 * _MARGIN].T, position, start, end)
            held, position, start, end = [piece[:, rest:]], end - _MARGIN, end, end + _PIECE
    yield partial(encode, np.concatenate(held, axis=1).T, position, start, math.inf)


def _aac_piece(
    rate: int, bit_rate: int, options: dict[str, str], sound: Samples, position: int, start: float, end: float
) -> list["av.Packet[Any]"]:
    encoder = av.CodecContext.create("aac", "w")
    encoder.sample_rate, encoder.layout, encoder.format = rate, av.AudioLayout(f"{sound.shape[1]}c"), _PLANAR
    encoder.bit_rate, encoder.options, encoder.thread_count = bit_rate, dict(options), 1
    frames = (audio_frame(sound[at : at + _FEED], rate, position + at) for at in range(0, len(sound), _FEED))
    packets = (packet for frame in chain(frames, [None]) for packet in encoder.encode(frame))
    return [packet for packet in packets if start <= (packet.pts or 0) < end]
