"""A picture track: copied or spliced where that is safe, and otherwise encoded."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise

import av
from av.filter import Graph
from av.video.frame import PictureType

from core.errors import Notice
from core.media.editing.copying import copied, fits, picture_copy
from core.media.editing.encoders import ENCODERS, WHOLE_SETTINGS, Coding
from core.media.editing.output import Output, Track, label
from core.media.editing.parts import Part
from core.media.editing.reshaping import QUARTER_TURNS, Reshaping, Step, letterboxed, unchanged
from core.media.editing.splice import spliced
from core.media.pictures.colour import BT709, UNSPECIFIED, assumed_matrix, is_hdr, matrix_of, to_rgb
from core.media.pictures.reader import PictureReader, shown_at
from core.media.probe import Picture, damaged, open_media
from core.messages import tr

Source = tuple[Part, Picture]

_HDR_FORMATS = ("mp4", "mov", "mkv")  # AVI takes no HEVC, and the VP9 encoder has only 8 bits
_RGB = 0  # the "matrix" of frames that are not YUV


def carry_main_picture(output: Output, parts: Sequence[Part]) -> Track:
    """Any further picture track is left out, with a warning."""
    for part in parts:
        for other in (each for each in part.info.pictures if each != part.info.picture):
            with open_media(part.path) as container:
                output.leave_out(container.streams[other.index])
    return carry_picture(output, [(part, part.info.picture) for part in parts if part.info.picture])


def carry_picture(output: Output, sources: Sequence[Source]) -> Track:
    """The sources one after another, looking as they did. Later ones are fitted into the first one's frame."""
    part, picture = sources[0]
    if len(sources) == 1 and part.whole and output.format != "avi":
        with PictureReader(part.path, picture) as reader:
            # A transport stream's HEVC may change its parameter sets on the way, which only `spliced` looks for.
            unrecorded = picture.codec == "hevc" and (reader.stream.codec_context.extradata or b"")[:1] != b"\1"
            if fits(output, reader) and not unrecorded and (output.has_edit_lists or not reader.hides_frames()):
                return copied(output, picture_copy(output, reader), part, picture)
    if track := spliced(output, sources):
        return track
    if len(sources) == 1 and output.has_edit_lists:
        stored = (picture.stored_width, picture.stored_height)
        unturned = replace(picture, rotation=0, mirrored=False)
        return encode_picture(output, [(part, unturned)], [Reshaping(stored, stored)], as_stored=True)
    first = unchanged(picture)
    return encode_picture(output, sources, [first, *(letterboxed(other, first.size) for _, other in sources[1:])])


def encode_picture(
    output: Output, sources: Sequence[Source], reshapings: Sequence[Reshaping], as_stored: bool = False
) -> Track:
    """`as_stored` keeps the first source's codec if it can, and its aspect and rotation as tags, as a copy would."""
    part, picture = sources[0]
    transfers = set()
    for each, each_picture in sources:
        if each_picture.hdr:
            with PictureReader(each.path, each_picture) as reader:
                transfers.add(reader.stream.color_trc)
    hdr = all(each.hdr for _, each in sources) and len(transfers) == 1 and output.format in _HDR_FORMATS
    with PictureReader(part.path, picture) as reader:
        as_before = as_stored and picture.codec in ("h264", "hevc")
        codec = "vp9" if output.format == "webm" else picture.codec if as_before else "hevc" if hdr else "h264"
        coding, matrix = _coding(Coding.of(reader.stream), reshapings[0].size, codec, hdr, picture.hdr)
        steady = len(sources) > 1 or output.format == "avi"
        rate, tick = reader.rate, 1 / reader.rate if steady else reader.tick
        stream = label(output.container.add_stream(ENCODERS[codec], rate, time_base=tick), reader.stream)
    assert isinstance(stream, av.VideoStream)
    output.picture_encoded = True
    replace(coding, sar=picture.sar if as_stored else Fraction(1)).apply(stream.codec_context, tick, rate)
    stream.set_display_matrix(picture.display_matrix if as_stored else None)
    stream.codec_context.options = dict(WHOLE_SETTINGS[codec])
    if output.format == "avi":
        stream.codec_context.max_b_frames = 0  # AVI can't say when a reordered frame is shown
    elif codec == "hevc" and output.has_edit_lists:
        stream.codec_tag = "hvc1"
    if "444" in coding.pixels:
        message = tr(
            "The size is odd, so the video is stored as 4:4:4, which some players refuse. Even sizes suit all."
        )
        output.notices.append(Notice("oddSize", message))

    def frames(source: Source, reshaping: Reshaping) -> Iterator[av.VideoFrame]:
        with PictureReader(source[0].path, source[1]) as reader:
            shaped = _reshaped(_placed(reader, source[0]), source[1], reshaping, replace(coding, matrix=matrix), hdr)
            yield from _at_rate(shaped, source[0], rate) if steady else shaped

    return _encoded(stream, chain.from_iterable(map(frames, sources, reshapings)))


def _coding(source: Coding, size: tuple[int, int], codec: str, hdr: bool, from_hdr: bool) -> tuple[Coding, int]:
    """Also gives the matrix that the pixels are in, which the tag leaves open where players would guess it."""
    odd = codec != "vp9" and (size[0] % 2 or size[1] % 2)
    coding = Coding(*size, ("yuv444p" if odd else "yuv420p") + ("10le" if hdr else ""))
    if (from_hdr and not hdr) or source.matrix == _RGB:
        return replace(coding, matrix=BT709, primaries=BT709, transfer=BT709), BT709
    matrix = assumed_matrix(source.width, source.height) if source.matrix == UNSPECIFIED else source.matrix
    tag = source.matrix if matrix == assumed_matrix(*size) else matrix
    return replace(coding, matrix=tag, primaries=source.primaries, transfer=source.transfer), matrix


def _placed(reader: PictureReader, part: Part) -> Iterator[av.VideoFrame]:
    """The part's frames, timed from its start."""
    start = reader.ticks(part.start)
    end = reader.end() if part.whole else min(reader.end(), reader.ticks(part.end, before=True))
    frame = None
    for frame, following in pairwise(chain(reader.frames(start, None if part.whole else end), [None])):
        assert frame is not None
        frame.pts = max(0, shown_at(frame) - start)
        frame.duration = max(1, (shown_at(following) if following else end) - start - frame.pts)
        yield frame
    if frame is None:
        raise damaged(part.path)


def _reshaped(
    frames: Iterator[av.VideoFrame], picture: Picture, reshaping: Reshaping, coding: Coding, hdr: bool
) -> Iterator[av.VideoFrame]:
    graph = None
    for frame in frames:
        if is_hdr(frame) and not hdr:
            mapped = to_rgb(frame, *_stored(picture, reshaping))
            mapped.pts, mapped.duration, mapped.time_base = frame.pts, frame.duration, frame.time_base
            frame = mapped
        frame.colorspace = _RGB if frame.format.is_rgb else matrix_of(frame)
        frame.color_trc = frame.color_primaries = UNSPECIFIED  # the encoder has them, and the scaler refuses some
        graph = graph or _graph(frame, picture, reshaping, coding)
        graph.vpush(frame)
        yield from _ready(graph)
    if graph:
        graph.vpush(None)
        yield from _ready(graph)


def _stored(picture: Picture, reshaping: Reshaping) -> tuple[int, int]:
    width, height = reshaping.scaled
    return (height, width) if picture.rotation % 180 else (width, height)


def _graph(frame: av.VideoFrame, picture: Picture, reshaping: Reshaping, coding: Coding) -> Graph:
    width, height = _stored(picture, reshaping)
    target = f"out_color_matrix={coding.matrix}:out_range=tv"
    pixels = ("format", coding.pixels)
    steps: list[Step] = [
        *([("bwdif", "mode=send_frame")] if frame.interlaced_frame else []),
        *(("scale", f"{width}:{height}:{target}"), pixels),
        *([("hflip", "")] if picture.mirrored else []),
        *QUARTER_TURNS[picture.rotation],
        *reshaping.steps,
        *(("scale", target), pixels, ("setsar", "1")),  # does nothing unless a step left YUV
    ]
    graph = Graph()
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={frame.time_base}"
        f":pixel_aspect=1:colorspace={frame.colorspace}:range={frame.color_range}",
    )
    graph.link_nodes(
        source, *(graph.add(name, arguments or None) for name, arguments in steps), graph.add("buffersink")
    )
    graph.configure()
    return graph


def _ready(graph: Graph) -> Iterator[av.VideoFrame]:
    with suppress(BlockingIOError, EOFError):
        while True:
            yield graph.vpull()


def _at_rate(frames: Iterator[av.VideoFrame], part: Part, rate: Fraction) -> Iterator[av.VideoFrame]:
    """One frame for each slot that falls in the part. Slots count from the result's start, so nothing drifts."""
    slot, held = round(part.at * rate), None
    last = max(slot + 1, round(part.until * rate))
    for frame in chain(frames, [None]):
        taken = last if frame is None else round((part.at + shown_at(frame) * (frame.time_base or 0)) * rate)
        while held is not None and slot < min(taken, last):
            held.pts, held.duration, held.time_base = slot, 1, 1 / rate
            yield held
            slot += 1
        held = frame


def _encoded(stream: av.VideoStream, frames: Iterator[av.VideoFrame]) -> Track:
    durations: dict[int, int] = {}
    latest, count = -1, 0
    for frame in chain(frames, [None]):
        if frame is not None:
            scale = (frame.time_base or 1) / stream.codec_context.time_base
            latest, count = max(latest + 1, round(shown_at(frame) * scale)), count + 1
            durations[latest] = max(1, round((frame.duration or 0) * scale))
            frame.pts, frame.time_base = latest, stream.codec_context.time_base
            frame.pict_type = PictureType.NONE  # or the encoder would copy the source's choice of frame types
        for packet in stream.encode(frame):
            packet.duration = durations.pop(shown_at(packet), 0)
            if frame is None and count <= 2:
                packet.dts = packet.pts  # x265 leaves it unset when it has fewer frames than it would reorder
            yield packet
