"""A whole picture track moved into another container, packet for packet."""

import heapq
import math
from collections.abc import Sequence
from itertools import chain, count, islice

import av

from core.errors import Notice
from core.media.editing.output import Output, Track
from core.media.editing.parts import SourcePart
from core.media.input_file import damaged
from core.media.pictures.reader import PictureReader, shown_at
from core.media.probe import Picture
from core.messages import tr

_STATES_ASPECT = {"h264", "hevc", "mpeg4", "mpeg2video"}
_SAMPLE = 120  # This many packets are read to learn how far a stream reorders its frames.


def fits(output: Output, reader: PictureReader) -> bool:
    """Whether the stream's packets would look the same in the new container."""
    picture = reader.picture
    if not output.accepts(reader.stream) or not reader.timed:
        return False
    if output.has_edit_lists or output.is_matroska:
        return True
    # AVI has no rotation, and keeps an aspect and HDR's colour tags only if the bitstream states them.
    if picture.hdr and picture.codec != "h264":
        return False
    stated = reader.stream.codec_context.sample_aspect_ratio if picture.codec in _STATES_ASPECT else None
    return not picture.rotation and not picture.mirrored and picture.sar == (stated or 1)


def picture_copy(output: Output, reader: PictureReader) -> av.VideoStream:
    stream = output.copy_of(reader.stream)
    output.set_aspect(stream, reader.picture.sar)
    stream.codec_context.framerate = reader.rate
    if reader.picture.codec == "hevc" and output.has_edit_lists and reader.stream.codec_tag != "hev1":
        stream.codec_tag = "hvc1"  # Apple's players take no other tag for HEVC.
    if lost := _metadata_without_a_place(output, reader.picture):
        message = tr(
            "{format} has no place for this picture's {lost} data, so it was left out. MKV keeps it.",
            format=output.format.upper(),
            lost=lost,
        )
        output.notices.append(Notice("colourLost", message))
    if reader.picture.alpha_layer and not output.is_matroska:
        message = tr(
            "{format} has no place for this picture's transparency, so it was left out. WebM and MKV keep it.",
            format=output.format.upper(),
        )
        output.notices.append(Notice("colourLost", message))
    return stream


def _metadata_without_a_place(output: Output, picture: Picture) -> str:
    """Dolby Vision needs a record in the container, and VP9 keeps HDR10+ in Matroska's blocks, outside its frames."""
    if picture.dolby_vision and output.format in ("webm", "avi"):
        return "Dolby Vision"
    return "HDR10+" if picture.hdr_metadata.hdr10_plus and picture.codec == "vp9" and not output.is_matroska else ""


def copied(output: Output, stream: av.VideoStream, part: SourcePart, picture: Picture) -> Track:
    """Decoding times are made anew: Matroska has none, and some cameras' come after the frame is shown."""
    with PictureReader(part.path, picture) as reader:
        zero, packets = reader.ticks(0), _needed(reader.packets())
        sample = list(islice(packets, _SAMPLE))
        if not sample:
            raise damaged(part.path)
        delay = max(reader.stream.codec_context.reorder_depth, ranks_of([shown_at(each) for each in sample])[1])
        first = min(map(shown_at, sample)) - zero
        due = [first - ahead * reader.step for ahead in range(delay, 0, -1)]
        latest = first - delay * reader.step - 1
        stated_end = (reader.stream.start_time or 0) + (reader.stream.duration or 0) - zero
        end, hidden = stated_end if reader.hides_frames() else math.inf, count(stated_end)
        for packet in chain(sample, packets):
            time = shown_at(packet) - zero
            if packet.is_discard and time >= end:
                # A frame that others need, but that was cut. It is given next to no time, and then hidden again.
                output.early_ends[stream.index] = stated_end * reader.tick
                time, packet.duration = next(hidden), 1
            elif time < end < time + (packet.duration or 0):
                packet.duration = stated_end - time
            packet.dts = latest = max(latest + 1, heapq.heappushpop(due, time))
            packet.pts, packet.stream = max(time, latest), stream
            yield packet


def _needed(packets: Track) -> Track:
    """Without the hidden packets that follow the last one shown: the new edit list would not hide them."""
    hidden = []
    for packet in packets:
        hidden.append(packet)
        if not packet.is_discard:
            yield from hidden
            hidden.clear()


def ranks_of(times: Sequence[int]) -> tuple[dict[int, int], int]:
    """For frames in decoding order: each one's place on screen, and the most that one is decoded behind its place."""
    ranks = {index: rank for rank, index in enumerate(sorted(range(len(times)), key=times.__getitem__))}
    return ranks, max(index - rank for index, rank in ranks.items())
