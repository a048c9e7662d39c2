"""What a media file holds: its length, and its picture, audio and subtitle tracks."""

import math
import struct
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from core.media.bitstream.hdr import HDR_TRANSFERS, HdrMetadata
from core.media.bitstream.nal import Bitstream
from core.media.input_file import file_identity, open_media, origin, unreadable

_GUESSED_LENGTH = {"mp3", "aac", "ac3", "eac3", "dts", "amr"}
"""FFmpeg may guess the length of these formats from the bit rate of their first frames."""
_UNCHECKED_LENGTH = {"matroska,webm", "flv", "flac", "asf"}
"""In these formats, one length in the header stands for every stream."""
_DOLBY_ONLY_MATRICES = {2, 15}  # These are unspecified and IPT, as numbered in ITU-T H.273.
_TEXT_SUBTITLES = {"subrip", "ass", "ssa", "webvtt", "mov_text", "text"}


@dataclass(frozen=True, slots=True)
class Picture:
    index: int
    """Its index among all of the file's streams."""
    width: int
    """The width and the height are as shown, after the sample aspect ratio and the rotation."""
    height: int
    stored_width: int
    stored_height: int
    rotation: int
    """0, 90, 180 or 270 degrees clockwise, which a player applies after `mirrored`."""
    mirrored: bool
    """Whether a player flips it from left to right."""
    display_matrix: tuple[int, ...] | None
    """The rotation and mirroring as `VideoStream.set_display_matrix` takes them."""
    sar: Fraction
    fps: Fraction
    """The average frame rate."""
    frame_count: int
    """It is estimated where the container does not state it."""
    codec: str
    hdr: bool
    dolby_vision: bool
    dolby_vision_only: bool
    """True of profile 5, whose colours only Dolby's own processing can turn into ordinary ones."""
    hdr_metadata: HdrMetadata
    alpha_layer: bool
    """Whether it is VP8 or VP9 with transparency, which Matroska keeps beside the frames, unseen by the decoder."""


@dataclass(frozen=True, slots=True)
class AudioTrack:
    language: str
    """The track's own tag, which is usually ISO 639-2, or empty if it has none."""
    title: str
    channels: int
    sample_rate: int
    codec: str
    default: bool
    """True of exactly one track: the one used when none is chosen."""
    channel_names: tuple[str, ...]

    @property
    def has_centre(self) -> bool:
        """Whether it is a surround track with a centre channel, where films put their dialogue."""
        return self.channels > 2 and "FC" in self.channel_names


@dataclass(frozen=True, slots=True)
class EmbeddedSubtitles:
    language: str
    title: str
    codec: str
    default: bool
    is_text: bool


@dataclass(frozen=True, slots=True)
class MediaInfo:
    duration_ms: int
    """From time zero to the end of picture or sound, whichever is later."""
    start_ms: int
    """The container's first timestamp, which is time zero everywhere else."""
    format: str
    """FFmpeg's name for the demuxer, such as `matroska,webm`."""
    picture: Picture | None
    """The main picture track."""
    pictures: tuple[Picture, ...]
    audio_tracks: tuple[AudioTrack, ...]
    subtitle_tracks: tuple[EmbeddedSubtitles, ...]

    def audio_track(self, track: int | None) -> AudioTrack | None:
        """The chosen track, or the default one. None if there is no such track."""
        chosen = (each for number, each in enumerate(self.audio_tracks) if number == track)
        return next((each for each in self.audio_tracks if each.default) if track is None else chosen, None)


def probe(path: Path) -> MediaInfo:
    """Describe a media file. The answer is cached until the file changes."""
    return _probe(path.absolute(), file_identity(path))


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    return max(_moving_pictures(container), key=_is_default, default=None)


def audio_stream(container: InputContainer, track: int | None) -> av.AudioStream | None:
    """`track` counts audio tracks from 0, and None takes the default one. None if there is no such track."""
    streams = container.streams.audio
    if track is None:
        return max(streams, key=lambda stream: (stream.codec_context is not None, _is_default(stream)), default=None)
    return streams[track] if 0 <= track < len(streams) else None


def channel_names(layout: av.AudioLayout) -> tuple[str, ...]:
    """The channels' names, such as FL and FC. Unnamed channels are taken to be in the usual order."""
    names = tuple(channel.name for channel in layout.channels)
    if "NONE" in names and len(names) <= 8:
        return tuple(channel.name for channel in av.AudioLayout(f"{len(names)}c").channels)
    return names


def codec_name(stream: Stream) -> str:
    """The name of the stream's format, such as `av1`, and not that of its decoder, such as `libdav1d`."""
    return stream.codec_context.codec.canonical_name if stream.codec_context else "unknown"


@lru_cache(maxsize=32)
def _probe(path: Path, _identity: tuple[int, int]) -> MediaInfo:
    with open_media(path, quick=True) as container:
        video, default = picture_stream(container), audio_stream(container, None)
        streams: list[Stream] = [*container.streams.audio, *([video] if video else [])]
        duration = _end(path, container, streams) - origin(container) if streams else 0
        if duration <= 0:
            raise unreadable(path)
        pictures = tuple(_picture(path, stream, Fraction(duration)) for stream in _moving_pictures(container))
        return MediaInfo(
            duration_ms=max(1, round(duration * 1000)),
            start_ms=round(origin(container) * 1000),
            format=container.format.name,
            picture=next((each for each in pictures if video and each.index == video.index), None),
            pictures=pictures,
            audio_tracks=tuple(_audio_track(stream, stream is default) for stream in container.streams.audio),
            subtitle_tracks=tuple(
                EmbeddedSubtitles(
                    *_labels(each), codec_name(each), _is_default(each), codec_name(each) in _TEXT_SUBTITLES
                )
                for each in container.streams.subtitles
            ),
        )


def _moving_pictures(container: InputContainer) -> list[av.VideoStream]:
    """The video streams other than cover art and thumbnails."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    return [stream for stream in container.streams.video if not stream.disposition & stills]


def _is_default(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.default)


def _labels(stream: Stream) -> tuple[str, str]:
    language = "" if stream.language in (None, "und") else str(stream.language)
    return language, stream.metadata.get("title") or stream.metadata.get("name", "")


def _audio_track(stream: av.AudioStream, default: bool) -> AudioTrack:
    names = channel_names(stream.layout) if stream.codec_context else ()
    rate = stream.sample_rate if names else 0
    return AudioTrack(*_labels(stream), len(names), rate, codec_name(stream), default, names)


def _first_frame(stream: av.VideoStream) -> av.VideoFrame | None:
    """PyAV shows a display matrix only on a decoded frame. Draining the decoder gets it without decoding any more."""
    container, decoder = cast(InputContainer, stream.container), stream.codec_context
    decoder.options = {"skip_loop_filter": "all", "ec": "0"}
    with suppress(av.FFmpegError):
        for packet in islice(container.demux(stream), 1000):
            if packet.is_keyframe:
                data = bytes(packet)  # It is copied, as the decoder drops a packet from before an edit list's start.
                if codec_name(stream) == "h264" and decoder.extradata:
                    # No pixel is looked at, so the slices' headers will do.
                    bits = Bitstream.of("h264", decoder.extradata)
                    data = bits.packed(unit[:256] if bits.kind(unit) in (1, 5) else unit for unit in bits.units(data))
                copy = av.Packet(data)
                for side_data in packet.iter_sidedata():  # VP9's HDR10+ is there.
                    copy.set_sidedata(side_data)
                if frames := stream.decode(copy) or stream.decode(None):
                    return frames[0]
                decoder.flush_buffers()
    return None


def _frame_rate(path: Path, stream: av.VideoStream) -> Fraction:
    stated = stream.average_rate or stream.guessed_rate
    if stated and stated < 1000:
        return stated
    # With no rate in the header, FFmpeg may offer that of the timestamps' clock.
    with open_media(path) as container:
        packets = islice(container.demux(container.streams[stream.index]), 300)
        times = [packet.pts * packet.time_base for packet in packets if packet.pts is not None]
    return (len(times) - 1) / (max(times) - min(times)) if len(set(times)) > 1 else Fraction(25)


def _picture(path: Path, stream: av.VideoStream, duration: Fraction) -> Picture:
    frame, fps = _first_frame(stream) if stream.codec_context else None, _frame_rate(path, stream)
    side_data = frame.side_data.get("DISPLAYMATRIX") if frame else None
    matrix = struct.unpack("9i", bytes(side_data)) if side_data else None
    a, b, _, c, d = matrix[:5] if matrix else (1, 0, 0, 0, 1)
    mirrored = a * d < b * c
    rotation = round(math.degrees(math.atan2(-b, -a) if mirrored else math.atan2(b, a)) / 90) % 4 * 90
    sized = frame or stream.codec_context
    stored = (sized.width, sized.height) if sized else (0, 0)
    sar = stream.sample_aspect_ratio or (stream.codec_context.sample_aspect_ratio if frame else None) or Fraction(1)
    shown = (round(stored[0] * sar), stored[1])
    dolby_vision = frame is not None and any(kind.name.startswith("DOVI") for kind in frame.side_data)
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    return Picture(
        index=stream.index,
        width=shown[rotation % 180 != 0],
        height=shown[rotation % 180 == 0],
        stored_width=stored[0],
        stored_height=stored[1],
        rotation=rotation,
        mirrored=mirrored,
        display_matrix=matrix,
        sar=sar,
        fps=fps,
        frame_count=stream.frames or round(((stream.duration or 0) * (stream.time_base or 0) or duration) * fps),
        codec=codec_name(stream),
        hdr=frame is not None and frame.color_trc in HDR_TRANSFERS,
        dolby_vision=dolby_vision,
        dolby_vision_only=dolby_vision and frame is not None and frame.colorspace in _DOLBY_ONLY_MATRICES,
        hdr_metadata=HdrMetadata.of(frame) if frame else HdrMetadata(),
        alpha_layer=codec_name(stream) in ("vp8", "vp9") and tags.get("alpha_mode") == "1",
    )


def _end(path: Path, container: InputContainer, streams: list[Stream]) -> Fraction:
    """When the streams end. The container's duration may be missing, or count subtitles or time before its start."""
    guessed = container.format.name in _GUESSED_LENGTH
    ends = [((s.start_time or 0) + s.duration) * s.time_base for s in streams if s.duration and s.time_base]
    if len(ends) == len(streams) and not guessed and container.format.name not in _UNCHECKED_LENGTH:
        return max(ends)
    indexes = [stream.index for stream in streams]
    near_end = 0 if guessed else (container.duration or 0) - 2 * av.time_base
    return (near_end > 0 and _last_packet_end(path, indexes, near_end)) or _last_packet_end(path, indexes, 0)


def _last_packet_end(path: Path, indexes: list[int], start_us: int) -> Fraction:
    ends: dict[Fraction, int] = {}
    with open_media(path) as container, suppress(av.FFmpegError):
        if start_us:
            container.seek(start_us)
        for packet in container.demux([container.streams[index] for index in indexes]):
            if packet.pts is not None:
                time_base = packet.time_base
                ends[time_base] = max(ends.get(time_base, 0), packet.pts + (packet.duration or 0))
    return max((end * time_base for time_base, end in ends.items()), default=Fraction(0))
