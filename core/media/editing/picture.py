"""A picture track: copied or spliced where that is safe, and otherwise encoded."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise

import av
from av.filter import Graph
from av.video.frame import PictureType

from core.errors import Notice
from core.media.editing.copying import copied, fits, picture_copy
from core.media.editing.encoders import ENCODERS, WHOLE_SETTINGS, Coding, with_hdr_metadata
from core.media.editing.encoding_plan import EncodingPlan, plan_encoding
from core.media.editing.hardware import hardware_encoder
from core.media.editing.output import Output, Track, label
from core.media.editing.parts import SourcePart
from core.media.editing.reshaping import QUARTER_TURNS, FilterStep, Reshaping, as_stored, letterboxed, unchanged
from core.media.editing.splice import spliced
from core.media.input_file import damaged, open_media
from core.media.pictures.colour import RGB, UNSPECIFIED, WIDE_GAMUTS, is_hdr, matrix_of, to_rgb
from core.media.pictures.reader import PictureReader, shown_at
from core.media.probe import Picture
from core.messages import tr

PictureSource = tuple[SourcePart, Picture]
FrameFilter = Callable[[Iterator[av.VideoFrame], SourcePart, EncodingPlan], Iterator[av.VideoFrame]]
"""Changes a part's frames just before they are encoded. It may add frames, at any millisecond."""


def carry_main_picture(output: Output, parts: Sequence[SourcePart]) -> Track:
    """Carry each part's main picture track. Any further one is left out, with a warning."""
    leave_out_other_pictures(output, parts)
    return carry_picture(output, [(part, part.info.picture) for part in parts if part.info.picture])


def leave_out_other_pictures(output: Output, parts: Sequence[SourcePart]) -> None:
    for part in parts:
        for other in (each for each in part.info.pictures if each != part.info.picture):
            with open_media(part.path) as container:
                output.leave_out(container.streams[other.index])


def carry_picture(output: Output, sources: Sequence[PictureSource]) -> Track:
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
    if len(sources) == 1 and (output.has_edit_lists or output.format == "mkv"):
        unturned = replace(picture, rotation=0, mirrored=False)
        return encode_picture(output, [(part, unturned)], [as_stored(picture)], like_a_copy=True)
    first = unchanged(picture)
    if any((other.width, other.height) != (picture.width, picture.height) for _, other in sources):
        message = tr(
            "The clips differ in size, so each was fitted into the first one's {width}×{height}.",
            width=first.shown[0],
            height=first.shown[1],
        )
        output.notices.append(Notice("sizeChanged", message))
    return encode_picture(output, sources, [first, *(letterboxed(other, first) for _, other in sources[1:])])


def encode_picture(
    output: Output,
    sources: Sequence[PictureSource],
    reshapings: Sequence[Reshaping],
    like_a_copy: bool = False,
    hardware: bool = False,
    finish: FrameFilter | None = None,
) -> Track:
    """`like_a_copy` keeps the first source's codec if it can, and its rotation as a tag.

    `hardware` prefers a graphics card's encoder. Frames keep their own times, unless they come from several files.
    """
    part, picture = sources[0]
    pictures, codings = [each for _, each in sources], [_coding(output, source) for source in sources]
    plan = plan_encoding(output.format, pictures, codings, reshapings[0], like_a_copy)
    with PictureReader(part.path, picture) as reader:
        steady = any(other.path != part.path for other, _ in sources) or output.format == "avi"
        rate, tick = reader.rate, 1 / reader.rate if steady else reader.tick
        if not steady and (finish or len(sources) > 1):
            tick /= math.ceil(tick * 1000)  # Some frames will fall between the source's own ticks.
        card = hardware_encoder(plan, tick, rate) if hardware else None
        name = card.name if card else ENCODERS[plan.codec]
        stream = label(output.container.add_stream(name, rate, time_base=tick), reader.stream)
    assert isinstance(stream, av.VideoStream)
    # The source's tag would announce transparency that the new frames lack.
    for key in [key for key in stream.metadata if key.lower() == "alpha_mode"]:
        del stream.metadata[key]
    output.picture_encoded = True
    output.notices += plan.notices
    plan.coding.apply(stream.codec_context, tick, rate)
    output.set_aspect(stream, plan.coding.sar)
    stream.set_display_matrix(picture.display_matrix if like_a_copy else None)
    stream.codec_context.options = with_hdr_metadata(WHOLE_SETTINGS[plan.codec], plan.codec, plan.hdr_metadata)
    if card:
        stream.codec_context.pix_fmt, stream.codec_context.options = card.pixels, dict(card.options)
    if output.format == "avi":
        stream.codec_context.max_b_frames = 0  # AVI can't say when a reordered frame is shown.
    elif plan.codec == "hevc" and output.has_edit_lists:
        stream.codec_tag = "hvc1"
    if reshapings[0].rounded:
        message = tr(
            "One side was changed by a pixel, to {width}×{height}, because many players need even sizes.",
            width=plan.coding.width,
            height=plan.coding.height,
        )
        output.notices.append(Notice("sizeChanged", message))

    def frames(source: PictureSource, reshaping: Reshaping) -> Iterator[av.VideoFrame]:
        with PictureReader(source[0].path, source[1]) as reader:
            shaped = _reshaped(_placed(reader, source[0]), source[1], reshaping, plan)
            shaped = finish(shaped, source[0], plan) if finish else shaped
            yield from _at_rate(shaped, source[0], rate) if steady else _in_place(shaped, source[0], tick)

    return _encoded(stream, chain.from_iterable(map(frames, sources, reshapings)))


def _coding(output: Output, source: PictureSource) -> Coding:
    output.check()
    with PictureReader(source[0].path, source[1]) as reader:
        coding = Coding.of(reader.stream)
    return coding if coding.pixels else replace(coding, pixels="yuv420p")  # Its first frames did not decode.


def _placed(reader: PictureReader, part: SourcePart) -> Iterator[av.VideoFrame]:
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
    frames: Iterator[av.VideoFrame], picture: Picture, reshaping: Reshaping, plan: EncodingPlan
) -> Iterator[av.VideoFrame]:
    graph = None
    for frame in frames:
        if is_hdr(frame) and not plan.hdr:
            mapped = to_rgb(frame, *_stored(picture, reshaping))
            mapped.pts, mapped.duration, mapped.time_base = frame.pts, frame.duration, frame.time_base
            frame = mapped
        frame.colorspace = RGB if frame.format.is_rgb else matrix_of(frame)
        if graph is None and not _is_ready(frame, picture, reshaping, plan):
            graph = _graph(frame, picture, reshaping, plan)
        # The encoder has these tags already, and the scaler refuses some.
        frame.color_trc = frame.color_primaries = UNSPECIFIED
        if graph:
            graph.vpush(frame)
        yield from _ready(graph) if graph else [frame]
    if graph:
        graph.vpush(None)
        yield from _ready(graph)


def _is_ready(frame: av.VideoFrame, picture: Picture, reshaping: Reshaping, plan: EncodingPlan) -> bool:
    """Whether the frame is already what the encoder takes, so that a filter graph would only cost time."""
    coding = plan.coding
    return (
        not (reshaping.steps or picture.rotation or picture.mirrored or frame.interlaced_frame)
        and (frame.width, frame.height, frame.format.name) == (coding.width, coding.height, coding.pixels)
        and (frame.colorspace, frame.color_range == 2) == (plan.matrix, coding.full_range)
        and (frame.color_primaries not in WIDE_GAMUTS or frame.color_primaries == coding.primaries)
    )


def _stored(picture: Picture, reshaping: Reshaping) -> tuple[int, int]:
    width, height = reshaping.scaled
    return (height, width) if picture.rotation % 180 else (width, height)


def _graph(frame: av.VideoFrame, picture: Picture, reshaping: Reshaping, plan: EncodingPlan) -> Graph:
    width, height = _stored(picture, reshaping)
    target = working = f"out_color_matrix={plan.matrix}:out_range={'pc' if plan.coding.full_range else 'tv'}"
    if any(name == "lutyuv" for name, _ in reshaping.steps):  # It takes black and white to be those of limited range.
        working = f"out_color_matrix={plan.matrix}:out_range=tv"
    if frame.color_primaries in WIDE_GAMUTS and frame.color_primaries != plan.coding.primaries:
        working += f":in_primaries={frame.color_primaries}:out_primaries=bt709:in_transfer=bt709:out_transfer=bt709"
    pixels = ("format", plan.coding.pixels)
    steps: list[FilterStep] = [
        *([("bwdif", "mode=send_frame")] if frame.interlaced_frame else []),
        *(("scale", f"{width}:{height}:{working}"), pixels),
        *([("hflip", "")] if picture.mirrored else []),
        *QUARTER_TURNS[picture.rotation],
        *reshaping.steps,
        *(("scale", target), pixels),  # This does nothing unless a step left YUV or its range.
        ("setsar", f"{reshaping.sar.numerator}/{reshaping.sar.denominator}:max=65535"),
    ]
    if any(name == "vflip" for name, _ in steps):
        steps.append(("copy", ""))  # vflip only makes the rows' stride negative, which crashes x265.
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


def _in_place(frames: Iterator[av.VideoFrame], part: SourcePart, tick: Fraction) -> Iterator[av.VideoFrame]:
    """The part's frames, timed from the result's start."""
    start = round(part.at / tick)
    for frame in frames:
        if start:
            scale = (frame.time_base or 1) / tick
            frame.pts, frame.duration = start + round(shown_at(frame) * scale), round(frame.duration * scale)
            frame.time_base = tick
        yield frame


def _at_rate(frames: Iterator[av.VideoFrame], part: SourcePart, rate: Fraction) -> Iterator[av.VideoFrame]:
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
    latest, count, tick = -1, 0, stream.codec_context.time_base
    for frame in chain(frames, [None]):
        if frame is not None:
            scale = 1 if frame.time_base == tick else (frame.time_base or 1) / tick
            latest, count = max(latest + 1, round(shown_at(frame) * scale)), count + 1
            durations[latest] = max(1, round((frame.duration or 0) * scale))
            frame.pts, frame.time_base = latest, tick
            frame.pict_type = PictureType.NONE  # Otherwise the encoder would copy the source's choice of frame types.
        for packet in stream.encode(frame):
            packet.duration = durations.pop(shown_at(packet), 0)
            if frame is None and count <= 2:
                packet.dts = packet.pts  # x265 leaves it unset when it has fewer frames than it would reorder.
            yield packet
