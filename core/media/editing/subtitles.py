"""Subtitle tracks: copied where the container takes them, and otherwise turned into its own kind of plain text."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, cast

import av
from av.stream import Stream
from av.subtitles.codeccontext import SubtitleCodecContext
from av.subtitles.subtitle import AssSubtitle

from core.media.editing.output import Output, Track, label
from core.media.editing.parts import SourcePart
from core.media.input_file import open_media, origin, read_only
from core.media.probe import codec_name
from core.media.subtitles.markup import escape

_TEXT_CODECS = {"mp4": "mov_text", "mov": "mov_text", "mkv": "subrip", "webm": "webvtt"}
_TICK = Fraction(1, 1000)
_PLAIN_STYLE = (
    b"[Script Info]\nScriptType: v4.00+\nPlayResX: 384\nPlayResY: 288\n\n[V4+ Styles]\n"
    b"Format: Name, Fontname, Fontsize, PrimaryColour, Alignment\nStyle: Default,Arial,16,&Hffffff,2\n\n[Events]\n"
)


def carry_subtitles(output: Output, parts: Sequence[SourcePart]) -> list[Track]:
    """The nth track of the result is the nth of each part. One pass over a file serves all of its tracks."""
    streams: dict[int, tuple[Stream, bool]] = {}
    for number in range(max(len(part.info.subtitle_tracks) for part in parts)):
        kinds = {part: tracks[number] for part in parts if number < len(tracks := part.info.subtitle_tracks)}
        with open_media(next(iter(kinds)).path) as container:
            source = container.streams.subtitles[number]
            if output.accepts(source) and len({each.codec for each in kinds.values()}) == 1:
                streams[number] = output.copy_of(source), True
            elif output.format in _TEXT_CODECS and all(each.is_text for each in kinds.values()):
                streams[number] = label(text_stream(output), source), False
            else:
                output.leave_out(source)
    return [_carried(streams, parts)] if streams else []


def text_stream(output: Output) -> Stream:
    """Add a subtitle stream for `text_packet`, in the container's own text format."""
    stream = output.container.add_stream(_TEXT_CODECS[output.format], time_base=_TICK)
    cast(SubtitleCodecContext, stream.codec_context).subtitle_header = _PLAIN_STYLE
    return stream


def text_packet(stream: Stream, text: str, start: Fraction, end: Fraction) -> av.Packet[Any]:
    if codec_name(stream) == "mov_text":
        data = text.encode()[:0xFFFF].decode(errors="ignore").encode()  # Its length must fit in two bytes.
        data = len(data).to_bytes(2) + data
    else:
        data = escape(text, "vtt" if codec_name(stream) == "webvtt" else "srt").encode()
    return _timed(av.Packet(data), stream, start, end)


def _timed(packet: av.Packet[Any], stream: Stream, start: Fraction, end: Fraction) -> av.Packet[Any]:
    packet.stream, packet.time_base, packet.is_keyframe = stream, _TICK, True
    packet.pts = packet.dts = round(start / _TICK)
    packet.duration = round((end - start) / _TICK)
    return packet


def _carried(streams: dict[int, tuple[Stream, bool]], parts: Sequence[SourcePart]) -> Track:
    latest: dict[int, int] = {}
    for part in (each for each in parts if each.info.subtitle_tracks):
        with open_media(part.path) as container:
            sources = {each.index: streams[n] for n, each in enumerate(container.streams.subtitles) if n in streams}
            read_only(container, *sources)
            for packet in container.demux([container.streams[index] for index in sources]) if sources else ():
                if packet.pts is None or packet.stream_index not in sources:
                    continue
                stream, as_is = sources[packet.stream_index]
                start = packet.pts * packet.time_base - origin(container)
                span = part.place(start, start + max(_TICK, (packet.duration or 0) * packet.time_base))
                if span is None or not (as_is or (text := _text(packet))):
                    continue
                cue = _timed(packet, stream, *span) if as_is else text_packet(stream, text, *span)
                if codec_name(stream) == "mov_text":  # MP4 has no room for two cues that start together.
                    cue.pts = cue.dts = latest[stream.index] = max(cue.pts or 0, latest.get(stream.index, -1) + 1)
                yield cue


def _text(packet: av.Packet[Any]) -> str:
    lines = (each.dialogue.decode(errors="replace") for each in packet.decode() if isinstance(each, AssSubtitle))
    return "\n".join(lines).strip()
