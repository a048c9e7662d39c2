"""A file's sound as blocks of samples on the container's timeline.

Sample n of the result is heard n / rate seconds after `start_ms`, whatever the file does: a late start, missing or
damaged packets and sound that ends early all become silence. Memory does not grow with the file's length.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, partial
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from core.errors import Code, DubroomError
from core.media.channels import CHANNELS, SURROUND, ChannelLayout
from core.media.input_file import damaged, file_identity, open_media, origin, read_only
from core.media.probe import audio_stream, channel_names, probe
from core.media.samples import Samples
from core.messages import tr

Downmix = Callable[[tuple[str, ...]], Samples]
"""Gives the weights, one row for each named channel and one column for each channel of the result."""

SPEECH_RATE = 16000
_BLOCK_S = 1
_DRIFT_S = 0.03  # A timestamp further than this from the count of samples marks a gap or an overlap.
_LEAD_S = 0.25  # This much is decoded before a seek's target, so that the decoder and the resampler settle.
_HALF_POWER = 0.7071
_LEFT = {"FL", "FLC", "WL", "DL"}
_RIGHT = {"FR", "FRC", "WR", "DR"}
_EMPTY_CENTRE = 1e-3  # A centre channel with less than this share of the front channels' power is empty.
_CENTRE_SAMPLES = 8


def speech_blocks(path: Path, track: int | None, start_ms: int = 0, end_ms: int | None = None) -> Iterator[Samples]:
    """One-dimensional 16 kHz blocks, mixed for the sake of the dialogue."""
    polarity = 1.0
    for block in downmixed_blocks(path, track, SPEECH_RATE, dialogue, start_ms, end_ms):
        left, right = block.T
        agreement, power = 2 * float((left * right).sum()), float(np.square(block).sum())
        # A miswired microphone puts the channels out of phase, and their sum is then silence.
        before, polarity = polarity, -1.0 if agreement < -0.5 * power else 1.0 if agreement > 0 else polarity
        turn = polarity if polarity == before else np.interp(np.arange(len(right)), (0, 80), (before, polarity))
        yield ((left + right * turn) / 2).astype(np.float32, copy=False)


def mono_speech(path: Path, track: int | None, rate: int, start_ms: int = 0, end_ms: int | None = None) -> Samples:
    """A short span of the dialogue as one mono array. Channels that are out of phase don't cancel each other."""
    blocks = downmixed_blocks(path, track, rate, dialogue_of(path, track), start_ms, end_ms)
    left, right = np.concatenate([np.zeros((0, 2), np.float32), *blocks]).T
    polarity = -1 if float((left * right).sum()) < 0 else 1
    return np.asarray((left + polarity * right) / 2, np.float32)


def downmixed_blocks(
    path: Path, track: int | None, rate: int, downmix: Downmix, start_ms: int = 0, end_ms: int | None = None
) -> Iterator[Samples]:
    """Blocks of shape (samples, channels), up to `end_ms` or else the end of the file.

    Each channel is contiguous in memory: `block.tobytes()` interleaves them, and `np.ascontiguousarray` does too.
    """
    position = start_ms * rate // 1000
    end = (probe(path).duration_ms if end_ms is None else end_ms) * rate // 1000
    width = downmix(("FC",)).shape[1]

    def silence(until: int) -> Iterator[Samples]:
        for first in range(position, until, rate * _BLOCK_S):
            yield np.zeros((min(rate * _BLOCK_S, until - first), width), np.float32)

    for first, frame in _resampled(_frames(path, track, start_ms / 1000 - _LEAD_S), rate):
        yield from silence(min(first, end))
        position = max(position, min(first, end))
        planes = frame.to_ndarray()[:, max(0, position - first) : max(0, end - first)]
        if planes.size:
            block = remixed(planes.astype(np.float32, copy=False).T, downmix(channel_names(frame.layout)))
            yield block if np.isfinite(block).all() else np.nan_to_num(block, posinf=0, neginf=0)
            position += len(block)
        if position >= end:
            return
    yield from silence(end)


@cache
def stereo(names: tuple[str, ...]) -> Samples:
    """Surround channels go in at -6 dB and the centre at -3 dB, so that dialogue stays in front."""
    if len(names) <= 2:
        return np.eye(2, dtype=np.float32) if len(names) == 2 else np.ones((1, 2), np.float32)

    def weights(name: str) -> tuple[float, float]:
        if name in _LEFT | _RIGHT:
            return name in _LEFT, name in _RIGHT
        if name.startswith("LFE"):
            return 0, 0
        return (
            (_HALF_POWER, _HALF_POWER) if name == "FC" else {"L": (0.5, 0), "R": (0, 0.5)}.get(name[-1], (0.35, 0.35))
        )

    return np.array([weights(name) for name in names], np.float32)


@cache
def dialogue(names: tuple[str, ...]) -> Samples:
    """Stereo, from little but the centre of surround sound. The rest stays faintly in, as a centre may be empty."""
    if len(names) <= 2 or "FC" not in names:
        return stereo(names)
    weights = stereo(names) ** 3 * np.float32(0.1)
    weights[names.index("FC")] = _HALF_POWER
    return weights


def dialogue_of(path: Path, track: int | None) -> Downmix:
    """The downmix for measuring speech. It is `dialogue`, unless stereo was stored as surround with an empty centre."""
    audio = probe(path).audio_track(track)
    return stereo if audio and audio.has_centre and _centre_is_empty(path, track, file_identity(path)) else dialogue


def downmix_to(layout: ChannelLayout) -> Downmix:
    """The downmix to a layout. Mono is made on two equal channels."""
    return partial(_placed, CHANNELS[layout]) if layout in SURROUND else stereo


def remixed(block: Samples, weights: Samples) -> Samples:
    """Apply a downmix's weights. A matrix product would leave BLAS threads spinning on cores that others need."""
    planes = np.zeros((weights.shape[1], len(block)), np.float32)
    for source, channel in zip(*np.nonzero(weights), strict=True):
        planes[channel] += block[:, source] * weights[source, channel]
    return planes.T


def audio_frame(block: Samples, rate: int, position: int, layout: str = "") -> av.AudioFrame:
    """A block as FFmpeg takes it, by default in the usual layout. `position` is the number of its first sample."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block.T), "fltp", layout or f"{block.shape[1]}c")
    frame.sample_rate, frame.pts, frame.time_base = rate, position, Fraction(1, rate)
    return frame


def require_sound(path: Path, container: InputContainer, track: int | None) -> av.AudioStream:
    stream = audio_stream(container, track)
    if stream is not None and stream.codec_context is not None:
        return stream
    if stream is not None:
        message = tr(
            "The sound of {name} is in an unknown format. Choose another track, or convert it.", name=path.name
        )
    elif container.streams.audio:
        message = tr(
            "{name} has no such audio track: it has {count}. Choose one of those.",
            name=path.name,
            count=len(container.streams.audio),
        )
    else:
        message = tr("{name} has no sound. Choose another file, or dub it from a subtitle file.", name=path.name)
    raise DubroomError(Code.NO_AUDIO, message)


@cache
def _placed(target: tuple[str, ...], names: tuple[str, ...]) -> Samples:
    """Each channel goes to its own place in a surround layout, or else to the nearest."""
    weights = np.zeros((len(names), len(target)), np.float32)
    if len(names) <= 2:
        weights[:, :2] = stereo(names)
        return weights
    for row, name in zip(weights, names, strict=True):
        pair = ("BL", "BR") if name.removeprefix("T").startswith(("B", "S")) else ("FL", "FR")
        if name in target or name.startswith("LFE"):
            row[target.index(name[:3])] = 1
        elif name in _LEFT | _RIGHT or name.endswith(("L", "R")):
            row[target.index(pair[name in _RIGHT or name.endswith("R")])] = 1
        else:
            row[[target.index(side) for side in pair]] = _HALF_POWER
    return weights


@lru_cache(maxsize=32)
def _centre_is_empty(path: Path, track: int | None, _identity: tuple[int, int]) -> bool:
    """Listens to a second at each of a few places. A centre that is merely quiet there still has some noise."""
    duration_ms, powers = probe(path).duration_ms, np.zeros(len(CHANNELS["7.1"]))
    for start_ms in range(0, duration_ms, max(1000, duration_ms // _CENTRE_SAMPLES)):
        for block in downmixed_blocks(path, track, SPEECH_RATE, downmix_to("7.1"), start_ms, start_ms + 1000):
            powers += np.square(block).sum(axis=0)
        if powers[2] > _EMPTY_CENTRE * powers[:2].mean():
            return False
    return True


def _frames(path: Path, track: int | None, start_s: float) -> Iterator[tuple[float | None, av.AudioFrame]]:
    """Decoded frames from `start_s` on, each with its time if it has one."""
    for seek in (True, False) if start_s > 1 else (False,):
        with open_media(path, quick=True) as container:
            stream = require_sound(path, container, track)
            zero, tick = float(origin(container)), float(stream.time_base or 0)
            if seek:
                with suppress(av.FFmpegError):  # If the seek fails, the file is read from its start.
                    _seek(container, stream, zero + start_s - 0.5)
            read_only(container, stream.index)
            decoded = failed = 0
            for packet in container.demux(stream):
                if start_s > 0 and not decoded and packet.pts is not None:
                    if seek and packet.pts * tick - zero > start_s:
                        break  # A coarse index took the seek too far, so the file is read from its start.
                    seek = False
                    if (packet.pts + (packet.duration or 1 / tick)) * tick - zero < start_s:
                        continue
                try:
                    frames = stream.decode(packet)
                except av.FFmpegError:
                    failed += 1
                    continue
                for frame in frames:
                    decoded += 1
                    yield None if frame.pts is None else frame.pts * tick - zero, frame
            else:
                if failed > 10 and not decoded:
                    raise damaged(path)
                return


def _seek(container: InputContainer, stream: av.AudioStream, time_s: float) -> None:
    if container.format.name.startswith("mov") and stream.time_base:
        container.seek(int(time_s / stream.time_base), stream=stream)
    else:  # Other containers index only their picture.
        container.seek(int(time_s * av.time_base))


def _resampled(frames: Iterator[tuple[float | None, av.AudioFrame]], rate: int) -> Iterator[tuple[int, av.AudioFrame]]:
    """Long planar frames, each with the number of its first sample. A gap or a change of format starts a new run."""
    run: _Run | None = None
    for time_s, frame in frames:
        if run is None or not run.continues_with(time_s, frame):
            if run:
                yield from run.take(last=True)
            run = _Run(time_s if time_s is not None else run.end_s if run else 0.0, frame, rate)
        if run.add(frame):
            yield from run.take(last=False)
    if run:
        yield from run.take(last=True)


class _Run:
    """Unbroken sound in one format. Frames are gathered first, as Python's cost is by the call, not by the sample."""

    def __init__(self, start_s: float, frame: av.AudioFrame, rate: int) -> None:
        self.end_s = start_s
        self._shape = (frame.sample_rate, frame.layout, frame.format.name)
        self._position = round(start_s * rate)
        self._due_s = start_s + 2 * _LEAD_S  # The first block is short, so that playback starts promptly.
        self._fifo = av.AudioFifo()
        self._resampler = av.AudioResampler("fltp", rate=rate, threads=1)

    def continues_with(self, time_s: float | None, frame: av.AudioFrame) -> bool:
        on_time = time_s is None or abs(time_s - self.end_s) < _DRIFT_S
        return on_time and self._shape == (frame.sample_rate, frame.layout, frame.format.name)

    def add(self, frame: av.AudioFrame) -> bool:
        """Add a frame, and return whether a block is ready to take."""
        frame.pts = None
        self._fifo.write(frame)
        self.end_s += frame.samples / frame.sample_rate
        return self.end_s >= self._due_s

    def take(self, last: bool) -> Iterator[tuple[int, av.AudioFrame]]:
        self._due_s = self.end_s + _BLOCK_S
        gathered = self._fifo.read()
        frames = self._resampler.resample(gathered) if gathered else []
        for frame in frames + (self._resampler.resample(None) if last else []):
            if frame is not None:
                yield self._position, frame
                self._position += frame.samples
