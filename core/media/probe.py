"""Opening a media file, and what it holds.

`open_media` is the only way that input reaches FFmpeg. It reads the one local file that it is given: no URL, no
protocol, and no playlist or pattern that names other files, whatever the extension says.
"""

import math
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from core.errors import Code, DubroomError
from core.media.bitstream.hdr import HdrMetadata
from core.media.bitstream.nal import Bitstream
from core.messages import tr

# Demuxers that hold all of their media themselves. MOV follows references to other files only with `enable_drefs`.
_DEMUXERS = (
    "mov,matroska,avi,flv,asf,mpegts,mpeg,mxf,ogg,dv,nut,ivf,rm,wtv,gif,yuv4mpegpipe,"
    "mp3,aac,ac3,eac3,dts,wav,w64,aiff,caf,au,flac,amr,ape,wv"
)
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": _DEMUXERS, "enable_drefs": "0"}
_MP4_SOUND = "aac,mp3float,mp2,ac3,eac3,dca,truehd,opus,libopus,vorbis,flac,alac,amrnb,amrwb"
_GUESSED_LENGTH = {"mp3", "aac", "ac3", "eac3", "dts", "amr"}  # FFmpeg may work it out from the first frames' bit rate
_UNCHECKED_LENGTH = {"matroska,webm", "flv", "flac", "asf"}  # one figure in the header stands for every stream
_HDR_TRANSFERS = {16, 18}  # PQ and HLG, as numbered in ITU-T H.273
_DOLBY_ONLY_MATRICES = {2, 15}  # Unspecified and IPT, in the same numbering.
_TEXT_SUBTITLES = {"subrip", "ass", "ssa", "webvtt", "mov_text", "text"}


@dataclass(frozen=True, slots=True)
class Picture:
    index: int
    """Among all of the file's streams."""
    width: int
    """As shown: after the sample aspect ratio and the rotation, like `height`."""
    height: int
    stored_width: int
    stored_height: int
    rotation: int
    """0, 90, 180 or 270 degrees clockwise, which a player applies after `mirrored`."""
    mirrored: bool
    """Left to right."""
    display_matrix: tuple[int, ...] | None
    """For `VideoStream.set_display_matrix`."""
    sar: Fraction
    fps: Fraction
    """The average."""
    frame_count: int
    """Estimated where the container does not say."""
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
    """As tagged, usually ISO 639-2. Empty if unknown."""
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
    """The main one."""
    pictures: tuple[Picture, ...]
    audio_tracks: tuple[AudioTrack, ...]
    subtitle_tracks: tuple[EmbeddedSubtitles, ...]

    def audio_track(self, track: int | None) -> AudioTrack | None:
        """The chosen track, or the default one. None if there is no such track."""
        chosen = (each for number, each in enumerate(self.audio_tracks) if number == track)
        return next((each for each in self.audio_tracks if each.default) if track is None else chosen, None)


@contextmanager
def open_media(path: Path, quick: bool = False) -> Iterator[InputContainer]:
    """Use it in a `with` block. An FFmpeg error that leaves the block becomes videoUnreadable, so catch a writer's.

    FFmpeg decodes some pictures as it opens a file. `quick` spares an MP4 that: its picture's pixel format, colours and
    aspect may then be unknown until a frame is decoded.
    """
    file_identity(path)
    try:
        options = _OPTIONS | {"codec_whitelist": _MP4_SOUND} if quick and file_head(path)[4:8] == b"ftyp" else _OPTIONS
        container = av.open(f"file:{path.absolute()}", "r", container_options=options, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        raise read_error(path, error) from error
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        raise damaged(path) from error


def file_identity(path: Path) -> tuple[int, int]:
    """The size and the time of the last change. Refuses anything but a regular file that holds something."""
    try:
        status = path.stat()
    except PermissionError as error:
        raise _forbidden(path) from error
    except (OSError, ValueError) as error:
        message = tr("{name} was not found. Check the path, or put the file back where it was.", name=path.name)
        raise DubroomError(Code.VIDEO_NOT_FOUND, message) from error
    if not stat.S_ISREG(status.st_mode):
        message = tr("{name} is a folder or a device, not a file. Choose a video or sound file.", name=path.name)
        raise DubroomError(Code.VIDEO_UNREADABLE, message)
    if not status.st_size:
        raise DubroomError(Code.VIDEO_UNREADABLE, tr("{name} is empty. Copy or download it again.", name=path.name))
    return status.st_size, status.st_mtime_ns


def file_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def probe(path: Path) -> MediaInfo:
    """Remembered until the file changes."""
    return _probe(path.absolute(), file_identity(path))


def origin(container: InputContainer) -> Fraction:
    """Time zero, in seconds of the container's own timestamps."""
    return Fraction(container.start_time or 0, av.time_base)


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    return max(_moving_pictures(container), key=_is_default, default=None)


def audio_stream(container: InputContainer, track: int | None) -> av.AudioStream | None:
    """`track` counts audio tracks from 0, and None takes the default one. None if there is no such track."""
    streams = container.streams.audio
    if track is None:
        return max(streams, key=lambda stream: (stream.codec_context is not None, _is_default(stream)), default=None)
    return streams[track] if 0 <= track < len(streams) else None


def channel_names(layout: av.AudioLayout) -> tuple[str, ...]:
    """Such as FL, FR and FC. Channels that the file leaves unnamed are taken to be in the usual order."""
    names = tuple(channel.name for channel in layout.channels)
    if "NONE" in names and len(names) <= 8:
        return tuple(channel.name for channel in av.AudioLayout(f"{len(names)}c").channels)
    return names


def codec_name(stream: Stream) -> str:
    """Of the format, not of the decoder: `av1`, not `libdav1d`."""
    return stream.codec_context.codec.canonical_name if stream.codec_context else "unknown"


def damaged(path: Path) -> DubroomError:
    message = tr("{name} is damaged and can't be read. Copy or download it again, or convert it.", name=path.name)
    return DubroomError(Code.VIDEO_UNREADABLE, message)


def read_error(path: Path, error: Exception) -> DubroomError:
    """What to tell the user about a file that exists but could not be opened."""
    return _forbidden(path) if isinstance(error, PermissionError) else _unreadable(path)


def _unreadable(path: Path) -> DubroomError:
    message = tr(
        "{name} is not a video or sound file, or it is incomplete. Choose a whole file, such as an MP4 or MKV.",
        name=path.name,
    )
    return DubroomError(Code.VIDEO_UNREADABLE, message)


def _forbidden(path: Path) -> DubroomError:
    message = tr("You don't have permission to read {name}. Change its permissions, or use a copy.", name=path.name)
    return DubroomError(Code.VIDEO_UNREADABLE, message)


@lru_cache(maxsize=32)
def _probe(path: Path, _identity: tuple[int, int]) -> MediaInfo:
    with open_media(path, quick=True) as container:
        video, default = picture_stream(container), audio_stream(container, None)
        streams: list[Stream] = [*container.streams.audio, *([video] if video else [])]
        duration = _end(path, container, streams) - origin(container) if streams else 0
        if duration <= 0:
            raise _unreadable(path)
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
    """Cover art is no picture."""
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
                data = bytes(packet)  # a copy, as the decoder drops a packet from before an edit list's start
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
        hdr=frame is not None and frame.color_trc in _HDR_TRANSFERS,
        dolby_vision=dolby_vision,
        dolby_vision_only=dolby_vision and frame is not None and frame.colorspace in _DOLBY_ONLY_MATRICES,
        hdr_metadata=HdrMetadata.of(frame) if frame else HdrMetadata(),
        alpha_layer=codec_name(stream) in ("vp8", "vp9") and tags.get("alpha_mode") == "1",
    )


def _end(path: Path, container: InputContainer, streams: list[Stream]) -> Fraction:
    """The container's own duration won't do: it may be missing, count subtitles, or count from before its start."""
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
