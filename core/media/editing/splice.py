"""A picture track made of its sources' own packets, where only the frames at a cut are encoded again.

A part's *body* starts at the first keyframe that a decoder can enter after other material, and runs on, in decoding
order, to the last packet after which no earlier frame is missing. The frames before it are the *head* and those after
it the *tail*; each is encoded as a closed sequence of its own. Decoding times are then made anew for the whole track.
"""

from __future__ import annotations

import zlib
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, islice
from typing import Any, cast

import av
import numpy as np
from av.codec.context import Flags, ThreadType
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType

from core.media.bitstream.nal import Bitstream
from core.media.editing.copying import fits, picture_copy, ranks_of
from core.media.editing.encoders import EDGE_SETTINGS, ENCODERS, Coding, with_hdr_metadata
from core.media.editing.h264_entry import Reentry
from core.media.editing.output import Output, Track
from core.media.editing.parts import SourcePart
from core.media.input_file import damaged
from core.media.pictures.reader import PictureReader, shown_at
from core.media.probe import Picture

_H264_PROFILES = {"Baseline": "baseline", "Constrained Baseline": "baseline", "Main": "main"}
_FIRST_SPARE_SET = 7  # The edges' H.264 parameter sets get ids from here on, clear of the low ones that encoders use.
_PROVING_FRAMES = 40  # This many frames reach well past the last that could refer to one from before the keyframe.
_FINE_TICK = Fraction(1, 90000)
_X265_OUTPUT = Bitstream(hevc=True, length_size=0, parameter_sets=())


@dataclass(frozen=True, slots=True)
class _SourceFormat:
    picture: Picture
    tick: Fraction
    rate: Fraction
    coding: Coding
    profile: str
    extradata: bytes
    bitstream: Bitstream | None

    @staticmethod
    def of(reader: PictureReader) -> _SourceFormat:
        stream, codec = reader.stream, reader.picture.codec
        extradata = stream.codec_context.extradata or b""
        bitstream = Bitstream.of(codec, extradata) if codec in ("h264", "hevc") else None
        profile = stream.profile or ""
        return _SourceFormat(reader.picture, reader.tick, reader.rate, Coding.of(stream), profile, extradata, bitstream)

    @property
    def has_dynamic_metadata(self) -> bool:
        """Whether its frames have Dolby Vision or HDR10+ data that can be moved to the frames of an edge."""
        return self.picture.codec == "hevc" and (self.picture.dolby_vision or self.picture.hdr_metadata.hdr10_plus)

    def matches(self, other: _SourceFormat) -> bool:
        pictures = (self.picture, other.picture)
        looks = {(one.codec, one.rotation, one.mirrored, one.dolby_vision, one.alpha_layer) for one in pictures}
        same_sets = self.bitstream is not None or self.extradata == other.extradata
        return len(looks) == 1 and self.coding == other.coding and same_sets and abs(self.rate / other.rate - 1) < 0.005


@dataclass(frozen=True, slots=True)
class _Cut:
    """What one part contributes. Frames are named by their time in the source's ticks."""

    part: SourcePart
    source: _SourceFormat
    head: list[int]
    body: list[int]
    """The frames that are copied, in decoding order."""
    tail: list[int]
    start: int
    end: int
    """When the last frame leaves the screen."""
    renumbered: bool
    """The body starts at an open-GOP keyframe of H.264."""
    sets_in_band: bool
    """Its packets bring parameter sets of their own, which would linger into the next part."""

    @property
    def order(self) -> list[int]:
        return [*self.head, *self.body, *self.tail]

    def placed(self, time: int) -> Fraction:
        """When the frame at this time of the source is shown, in seconds of the result."""
        return max(0, time - self.start) * self.source.tick + self.part.at


def spliced(output: Output, sources: Sequence[tuple[SourcePart, Picture]]) -> Track | None:
    """The spliced track. It is None, with `output` untouched, if that is unsafe or the container would not take it."""
    cuts: list[_Cut] = []
    for part, picture in sources:
        with PictureReader(part.path, picture, check=output.check) as reader:
            usable = fits(output, reader) and (not cuts or cuts[0].source.matches(_SourceFormat.of(reader)))
            cut = _plan(part, reader) if usable else None
        if cut is None:
            return None
        cuts.append(cut)
    first = cuts[0].source
    if output.format == "avi" and not _steady_if_reordered(cuts):
        return None
    edged = any(cut.head or cut.tail for cut in cuts)
    try:
        edge_sets = (_edge_encoder(first, global_header=True).extradata or b"") if edged else b""
    except (av.FFmpegError, ValueError):  # The encoder does not take this size or pixel format.
        return None
    with PictureReader(sources[0][0].path, first.picture) as reader:
        stream = picture_copy(output, reader)
    differ = any(cut.source.extradata != first.extradata or cut.sets_in_band for cut in cuts)
    in_band = edged or (differ and len(cuts) > 1) or output.format == "avi"
    packing = first.bitstream
    if packing and in_band:
        # Muxers turn start codes back into lengths, and rebuild the configuration record.
        packing = replace(packing, length_size=0)
        if packing.hevc:
            spare = Bitstream.of("hevc", _X265_OUTPUT.with_spare_ids(edge_sets))
            recorded = not differ and packing.has_room_for(spare)
            edge_sets = packing.packed(each for each in spare.parameter_sets if each not in packing.parameter_sets)
            edge_sets *= recorded
            if output.has_edit_lists:  # For hvc1, the muxer removes the parameter sets from among the frames.
                stream.codec_tag = "hvc1" if recorded else "hev1"
        stream.codec_context.extradata = packing.packed(packing.parameter_sets) + edge_sets
    elif packing and packing.hevc and differ and output.has_edit_lists:
        stream.codec_tag = "hev1"
    tick = first.tick if all(cut.source.tick == first.tick for cut in cuts) else _FINE_TICK
    stream.time_base = tick = 1 / first.rate if output.format == "avi" else tick
    packets = chain.from_iterable(_packets(cut, packing, in_band) for cut in cuts)
    return _timed(packets, cuts, stream, tick, output.format == "avi")


def _steady_if_reordered(cuts: list[_Cut]) -> bool:
    """AVI times frames in decoding order, so reordered ones need one delay throughout, and no gap."""
    if all(cut.body == sorted(cut.body) for cut in cuts):
        return True
    rate = cuts[0].source.rate
    slots = sorted(round(cut.placed(time) * rate) for cut in cuts for time in cut.order)
    return not any(cut.head or cut.tail for cut in cuts) and slots[-1] - slots[0] == len(slots) - 1


def _plan(part: SourcePart, reader: PictureReader) -> _Cut | None:
    start = reader.ticks(part.start)
    end = reader.end() if part.whole else min(reader.end(), reader.ticks(part.end, before=True))
    source = _SourceFormat.of(reader)
    order: list[int | None] = []  # A frame that an edit list hides is None.
    keys: list[tuple[int, bool]] = []
    sets_in_band = False
    for packet in reader.packets(start, end):
        # HEVC's sets may come with any frame, and an hvc1 track would lose them.
        examined = packet.is_keyframe or source.picture.codec == "hevc"
        units = source.bitstream.units(bytes(packet)) if source.bitstream and examined else []
        sets_in_band |= bool(source.bitstream and source.bitstream.has_other_sets(units))
        if packet.is_keyframe and not packet.is_discard:
            keys.append((len(order), not source.bitstream or source.bitstream.is_entry(units)))
        order.append(None if packet.is_discard else shown_at(packet))
    shown = sorted(time for time in order if time is not None)
    wanted = shown[max(0, bisect_right(shown, start) - 1) : bisect_left(shown, end)]
    if not wanted or len(set(shown)) < len(shown):
        return None
    keys = [key for key in keys if wanted[0] <= cast(int, order[key[0]]) <= wanted[-1]]
    for index, ready in (key for key in keys if key[1] or key is keys[0]):
        body = _body(order[index:], wanted)
        head = wanted[: wanted.index(body[0])]
        cut = _Cut(part, source, head, body, wanted[len(head) + len(body) :], start, end, not ready, sets_in_band)
        if ready or _reenters(cut, reader):
            return cut if not (cut.head or cut.tail) or _edges_blend(reader, body[0]) else None
    if source.has_dynamic_metadata and _edges_blend(reader, wanted[0]):  # Only an edge keeps that metadata.
        return _Cut(part, source, wanted, [], [], start, end, False, sets_in_band)
    return None


def _body(order: list[int | None], wanted: list[int]) -> list[int]:
    """The longest start of `order` that shows every wanted frame from its keyframe up to its latest."""
    key = latest = cast(int, order[0])
    before = bisect_left(wanted, key)
    body: list[int] = []
    complete = 0
    for time in order:
        if time is None or time > wanted[-1]:
            break
        if time >= key:  # Earlier frames lead an open GOP, and need the GOP before it.
            body.append(time)
            latest = max(latest, time)
            complete = len(body) if wanted[before + len(body) - 1] == latest else complete
    return body[:complete]


def _edges_blend(reader: PictureReader, key: int) -> bool:
    """The encoders make no fields and no second layer, and only HEVC's edges get their frames' own HDR metadata."""
    picture, source = reader.picture, _SourceFormat.of(reader)
    if picture.codec not in EDGE_SETTINGS or picture.alpha_layer or next(reader.frames_at([key])).interlaced_frame:
        return False
    if source.bitstream and source.has_dynamic_metadata:
        return not source.bitstream.has_enhancement_layer(source.bitstream.units(bytes(next(reader.packets(key)))))
    return not picture.dolby_vision and not picture.hdr_metadata.hdr10_plus


def _reenters(cut: _Cut, reader: PictureReader) -> bool:
    """Whether the whole body can be renumbered, and its first frames then decode to the very same pixels."""
    if cut.source.picture.codec != "h264" or cut.source.bitstream is None:
        return False
    decoder = av.CodecContext.create("h264", "r")
    decoder.options = {"err_detect": "explode"}
    decoder.thread_type = ThreadType.AUTO
    try:
        packets = _copies(cut, reader, replace(cut.source.bitstream, length_size=0), in_band=True)
        frames = chain.from_iterable(map(decoder.decode, chain(islice(packets, _PROVING_FRAMES), [None])))
        digests = {shown_at(frame): _digest(frame) for frame in frames}
        deque(packets, maxlen=0)
    except (ValueError, av.FFmpegError):
        return False
    times = sorted(cut.body[:_PROVING_FRAMES])
    # The originals are decoded from the GOP before, as a player would reach them.
    originals = islice(reader.frames_at([times[0] - 1, *times]), 1, None)
    return digests == {time: _digest(frame) for time, frame in zip(times, originals, strict=True)}


def _digest(frame: av.VideoFrame) -> int:
    """A checksum of the frame's luma, without the padding at the end of each row."""
    plane = frame.planes[0]
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    return zlib.crc32(rows[:, : plane.width * (1 + (frame.format.components[0].bits > 8))].tobytes())


def _edge_encoder(source: _SourceFormat, global_header: bool = False) -> VideoCodecContext:
    codec = source.picture.codec
    encoder = cast(VideoCodecContext, av.CodecContext.create(ENCODERS[codec], "w"))
    source.coding.apply(encoder, source.tick, source.rate)
    settings = dict(EDGE_SETTINGS[codec])
    if codec == "h264" and source.bitstream:
        settings["x264-params"] = f"sps-id={(_FIRST_SPARE_SET + source.bitstream.sequence_count) % 32}"
        if source.profile in _H264_PROFILES:
            settings["profile"] = _H264_PROFILES[source.profile]
    encoder.options = with_hdr_metadata(settings, codec, source.picture.hdr_metadata)
    if global_header:
        encoder.flags |= Flags.global_header
    encoder.open()
    return encoder


def _packets(cut: _Cut, packing: Bitstream | None, in_band: bool) -> Track:
    with PictureReader(cut.part.path, cut.source.picture, quick=True) as reader:
        yield from _edge(cut, reader, cut.head)
        yield from _copies(cut, reader, packing, in_band) if cut.body else ()
        yield from _edge(cut, reader, cut.tail)


def _copies(cut: _Cut, reader: PictureReader, packing: Bitstream | None, in_band: bool) -> Track:
    bitstream, key = cut.source.bitstream, cut.body[0]
    reentry = Reentry(bitstream.parameter_sets) if bitstream and cut.renumbered else None
    following = (each for each in reader.packets(key) if shown_at(each) >= key and not each.is_discard)
    for packet in islice(following, len(cut.body)):
        if bitstream is None or packing is None or not (in_band or reentry or shown_at(packet) == key):
            yield packet
            continue
        units = bitstream.units(bytes(packet))
        units = reentry.rewritten(units) if reentry else bitstream.closed(units) if shown_at(packet) == key else units
        units = bitstream.self_contained(units) if in_band and packet.is_keyframe else units
        yield _refilled(packet, packing.packed(units))


def _refilled(packet: av.Packet[Any], data: bytes) -> av.Packet[Any]:
    copy = av.Packet(data)
    copy.pts, copy.is_keyframe = packet.pts, packet.is_keyframe
    return copy


def _edge(cut: _Cut, reader: PictureReader, times: list[int]) -> Track:
    bitstream = cut.source.bitstream
    if not (bitstream and bitstream.hevc and times):
        yield from _encoded(cut, reader, times)
        return
    originals = reader.packets(times[0], times[-1]) if cut.source.has_dynamic_metadata else ()
    metadata = {shown_at(each): bitstream.dynamic_metadata(bitstream.units(bytes(each))) for each in originals}
    for packet in _encoded(cut, reader, times):
        units = _X265_OUTPUT.units(_X265_OUTPUT.with_spare_ids(bytes(packet)))
        units = _X265_OUTPUT.with_dynamic_metadata(units, metadata.get(shown_at(packet), []))
        yield _refilled(packet, _X265_OUTPUT.packed(units))


def _encoded(cut: _Cut, reader: PictureReader, times: list[int]) -> Track:
    if times:
        encoder = _edge_encoder(cut.source)
        # Asking by time keeps the count right even where a damaged frame does not decode.
        for time, frame in zip(times, reader.frames_at(times), strict=True):
            frame.pts, frame.pict_type = time, PictureType.NONE
            yield from encoder.encode(frame)
        yield from encoder.encode(None)


def _timed(packets: Track, cuts: list[_Cut], stream: av.VideoStream, tick: Fraction, numbered: bool) -> Track:
    """`numbered` is for AVI, which has a slot for each frame and no notion of their order on screen."""
    order = [round(cut.placed(time) / tick) for cut in cuts for time in cut.order]
    ranks, delay = ranks_of(order)
    slots = [*sorted(order), round(cuts[-1].placed(cuts[-1].end) / tick)]
    for rank in range(1, len(slots)):
        slots[rank] = max(slots[rank], slots[rank - 1] + 1)
    step = max(1, round(1 / cuts[0].source.rate / tick))
    for index in range(len(order)):
        packet: av.Packet[Any] | None = next(packets, None)
        if packet is None:
            raise damaged(cuts[0].part.path)
        rank = index if numbered else ranks[index]
        packet.stream, packet.time_base = stream, tick
        packet.pts, packet.duration = slots[rank], slots[rank + 1] - slots[rank]
        lead = index if numbered else index - delay
        packet.dts = slots[lead] if lead >= 0 else slots[0] + lead * step
        yield packet
