"""Sound tracks: copied where they can be cut and joined without drift, and otherwise encoded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from fractions import Fraction
from functools import cache, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.audio.codeccontext import AudioCodecContext

from core.media.decode import audio_frame, downmixed_blocks, stereo
from core.media.editing.output import Output, Track, label
from core.media.editing.parts import SourcePart
from core.media.editing.sound_encoding import encode_sound, sound_stream
from core.media.fades import faded
from core.media.input_file import open_media, origin, read_only
from core.media.probe import AudioTrack, channel_names, codec_name
from core.media.samples import Samples

_ENCODABLE = {"aac", "ac3", "eac3", "mp3", "opus", "flac", "alac", "pcm_s16le", "pcm_s24le", "pcm_s16be", "pcm_s24be"}
_JOINABLE = {"aac", "ac3", "eac3"}
"""These codecs have frames of one size and no bit reservoir, so their packets can be joined."""
_RUN_IN = Fraction(1, 10)  # These seconds before a cut are decoded but not played, so that the decoder settles.


def carry_sound(
    output: Output, parts: Sequence[SourcePart], only: int | None = None, fades: bool = False
) -> list[Track]:
    """The nth track of the result is the nth of each part, or silence where a part has none.

    With `fades`, each part fades in and out, and so nothing is copied.
    """
    tracks: list[Track] = []
    for number in range(max(len(part.info.audio_tracks) for part in parts)) if only is None else [only]:
        having = [part for part in parts if number < len(part.info.audio_tracks)]
        known = [track for part in having if (track := _usable(part, number))]
        with open_media(having[0].path, quick=True) as container:
            source = container.streams.audio[number]
            may_copy = output.accepts(source) and not fades
            if source.codec_context is None:
                output.leave_out(source)
            elif may_copy and _can_cut(output, parts, source, origin(container)):
                tracks.append(_copied(_copy_of(output, source), parts[0], number, output.has_edit_lists))
            elif may_copy and len(parts) > 1 and (filler := _filler(source, having, number)):
                tracks.append(_joined(_copy_of(output, source), parts, number, filler))
            else:
                stream = label(_stream_for(output, source, known), source)
                tracks.append(encoded_sound(stream, parts, number, fades))
    return tracks


def encoded_sound(
    stream: av.AudioStream, parts: Sequence[SourcePart], number: int | None, fades: bool = False
) -> Track:
    """The parts' audio track `number`, or their default one, decoded and encoded again for `stream`."""
    return encode_sound(stream, _decoded(parts, number, stream.sample_rate, channel_names(stream.layout), fades))


def _decoded(
    parts: Sequence[SourcePart], number: int | None, rate: int, names: tuple[str, ...], fades: bool
) -> Iterator[Samples]:
    """The parts' sound in a row, with the channels `names`. Silence makes each part up to its exact length."""
    position = 0
    for part in parts:
        end = round(part.until * rate)
        start_ms = round(part.start * 1000)
        end_ms = start_ms + round((part.end - part.start) * 1000) + 2
        silence = repeat(np.zeros((rate, len(names)), np.float32))
        sound = downmixed_blocks(part.path, number, rate, partial(_mix, names), start_ms, end_ms)
        blocks: Iterator[Samples] = chain(sound if _usable(part, number) else (), silence)
        if fades:
            blocks = faded(blocks, rate, 0, end - position)
        while position < end:
            block = next(blocks)[: end - position]
            position += len(block)
            yield block


@cache
def _mix(target: tuple[str, ...], source: tuple[str, ...]) -> Samples:
    if len(source) == len(target):
        return np.eye(len(source), dtype=np.float32)
    if len(source) > 2 and set(source) <= set(target):
        return np.array([[name == other for other in target] for name in source], np.float32)
    pair = stereo(source) / max(1.0, float(stereo(source).sum(axis=0).max()))  # The sum of the channels must not clip.
    if len(target) == 1:
        return np.asarray(pair.mean(axis=1, keepdims=True))
    return np.pad(pair, ((0, 0), (0, len(target) - 2)))


def _stream_for(output: Output, source: av.AudioStream, tracks: Sequence[AudioTrack]) -> av.AudioStream:
    """A stream with the tracks' most channels and highest rate, in their own codec if they share a usable one."""
    codec = codec_name(source)
    if codec not in _ENCODABLE or not output.accepts(source) or any(each.codec != codec for each in tracks):
        codec = {"webm": "opus", "avi": "ac3"}.get(output.format, "aac")
    return sound_stream(output, codec, max(each.channels for each in tracks), max(each.sample_rate for each in tracks))


def _copy_of(output: Output, source: av.AudioStream) -> av.AudioStream:
    stream = output.copy_of(source)
    stream.time_base = Fraction(1, source.sample_rate)
    return stream


def _usable(part: SourcePart, number: int | None) -> AudioTrack | None:
    track = part.info.audio_track(number)
    return track if track and track.channels else None


def _can_cut(output: Output, parts: Sequence[SourcePart], source: av.AudioStream, zero: Fraction) -> bool:
    """Only an edit list can start sound within a packet. AVI can't start it late either."""
    if len(parts) > 1 or not (parts[0].whole or output.has_edit_lists):
        return False
    return output.format != "avi" or abs((source.start_time or 0) * (source.time_base or 0) - zero) < 0.03


@contextmanager
def _packets(path: Path, number: int, start: Fraction) -> Iterator[Iterator[tuple[Fraction, av.Packet[Any]]]]:
    """Each packet with its time from `start`. Some may come before it."""
    with open_media(path, quick=True) as container:
        stream = container.streams.audio[number]
        zero = origin(container) + start
        # Only MP4 indexes its sound. Elsewhere a seek may land late, and reading on is what is sure.
        if start > 1 and container.format.name.startswith("mov") and stream.time_base:
            container.seek(int((zero - 1) / stream.time_base), stream=stream)
        read_only(container, stream.index)
        yield ((each.pts * each.time_base - zero, each) for each in container.demux(stream) if each.pts is not None)


def _copied(stream: av.AudioStream, part: SourcePart, number: int, edit_list: bool) -> Track:
    tick, run_in = Fraction(1, stream.sample_rate), _RUN_IN * edit_list
    end, latest = round(part.until / tick), None
    with _packets(part.path, number, part.start) as packets:
        for time, packet in packets:
            pts, duration = round(time / tick), round((packet.duration or 0) * packet.time_base / tick)
            if pts >= end and (not part.whole or packet.is_discard):
                return
            if pts + duration >= -run_in / tick:
                packet.pts = packet.dts = latest = pts if latest is None else max(pts, latest + 1)
                packet.duration = duration if part.whole else min(duration, end - pts)
                packet.stream, packet.time_base = stream, tick
                yield packet


def _filler(source: av.AudioStream, parts: Sequence[SourcePart], number: int) -> bytes | None:
    """A silent packet that can stand among those of all the parts. None if they don't match each other or it."""
    if codec_name(source) not in _JOINABLE:
        return None
    for part in parts[1:]:
        with open_media(part.path, quick=True) as container:
            if _format(container.streams.audio[number].codec_context) != _format(source.codec_context):
                return None
    encoder = cast(AudioCodecContext, av.CodecContext.create(codec_name(source), "w"))
    encoder.sample_rate, encoder.layout, encoder.format = source.sample_rate, source.layout, av.AudioFormat("fltp")
    encoder.bit_rate = source.bit_rate or 0
    frame = audio_frame(np.zeros((8192, source.channels), np.float32), source.sample_rate, 0, source.layout.name)
    try:
        packets = encoder.encode(frame)
    except av.FFmpegError:
        return None
    return bytes(packets[-1]) if _format(encoder) == _format(source.codec_context) else None


def _format(codec: AudioCodecContext | None) -> tuple[object, ...]:
    if codec is None:
        return ()
    # The first two bytes of AAC's configuration give its profile, rate and channels.
    return codec.name, codec.sample_rate, codec.layout.name, codec.frame_size, (codec.extradata or b"")[:2]


def _joined(stream: av.AudioStream, parts: Sequence[SourcePart], number: int, filler: bytes) -> Track:
    size, tick = stream.codec_context.frame_size, Fraction(1, stream.sample_rate)
    for slot, payload in enumerate(_slots(parts, number, filler, size * tick)):
        packet = av.Packet(payload)
        packet.pts = packet.dts = slot * size
        packet.stream, packet.time_base, packet.duration, packet.is_keyframe = stream, tick, size, True
        yield packet


def _slots(parts: Sequence[SourcePart], number: int, filler: bytes, length: Fraction) -> Iterator[bytes]:
    """An unbroken run of packets, each in the slot nearest to its true time: never more than half a packet out."""
    slot = 0
    for part in parts:
        last, under_way = round(part.until / length), False
        with _packets(part.path, number, part.start) if _usable(part, number) else nullcontext(()) as packets:
            for time, packet in packets:
                exact = (part.at + time) / length
                # Timestamps that were rounded must not drop or add a packet within a part.
                due = slot if under_way and abs(exact - slot) < 0.9 else round(exact)
                if due >= last:
                    break
                if due >= slot:
                    yield from [*[filler] * (due - slot), bytes(packet)]
                    slot, under_way = due + 1, True
        yield from [filler] * (last - slot)
        slot = max(slot, last)
