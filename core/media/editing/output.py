"""A file being written. Add every stream first, each with its track of packets; then `write` interleaves them."""

from __future__ import annotations

import heapq
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self, TypeVar

import av
from av.stream import Disposition, Stream

from core.errors import Code, DubroomError, Notice, is_disk_full
from core.media.editing.display_size import reserve_display_size, write_display_size
from core.media.editing.encoders import keeping_priority
from core.media.editing.mp4_boxes import disable_track, end_track
from core.media.editing.parts import SourcePart
from core.media.input_file import open_media, origin
from core.media.pictures.reader import CancelCheck, go_on
from core.media.plans import Progress
from core.media.probe import Picture, codec_name
from core.messages import tr

Track = Iterator["av.Packet[Any]"]
"""Packets in decoding order, each with its output stream and a time base."""
AnyStream = TypeVar("AnyStream", bound=Stream)

_MUXERS = {"mkv": "matroska", "m4a": "ipod", "aac": "adts"}
# FFmpeg would write these, and then either fail or make a file that few players take.
_UNWELCOME = {
    "mp4": {"vorbis", "truehd", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_f32le"},
    "mov": {"vp8", "vp9", "av1", "opus", "flac", "vorbis", "truehd"},
    "avi": {"av1", "vorbis", "flac"},
}
# Tags that describe the old file's bytes, and would be false of the new one.
_STALE = re.compile(
    r"(?i)major_brand|minor_version|compatible_brands|vendor_id|encoder|iTunSMPB"
    r"|(duration|bps|number_of_\w+|_statistics_\w+)(-\w+)?"
)
_REPORT_EVERY_S = 0.1


class Output:
    def __init__(self, destination: Path, file_format: str, check: CancelCheck = go_on) -> None:
        """`file_format` is the usual extension, which `destination` need not have."""
        self.format = file_format
        self.check = check
        """It is called while the sources are examined, before any progress is reported, and may raise to cancel."""
        self.has_edit_lists = file_format in ("mp4", "mov", "m4a")
        """Whether packets before time zero are decoded but not played."""
        self.is_matroska = file_format in ("mkv", "webm")
        self.notices: list[Notice] = []
        self.picture_encoded = False
        """Whether a whole picture track had to be encoded."""
        self.early_ends: dict[int, Fraction] = {}
        """For each stream that stores hidden frames after its end, by index, the second at which it must stop."""
        self._aspects: dict[int, Fraction] = {}
        self._disabled: list[int] = []
        self._destination = destination
        # Dolby Vision's record is written only as an "unofficial" extension.
        options = {"movflags": "+faststart", "strict": "unofficial"} if self.has_edit_lists else {}
        if file_format == "avi":
            options["avoid_negative_ts"] = "disabled"  # Shifted timestamps would show as empty frames.
        muxer = _MUXERS.get(file_format, file_format)
        self.container = av.open(f"file:{destination.absolute()}", "w", format=muxer, container_options=options)
        self._codecs = self.container.supported_codecs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is None:
            try:
                self.container.close()
            except av.FFmpegError as failure:
                raise self._failed(failure) from failure
            for number, end_s in self.early_ends.items():
                end_track(self._destination, number, end_s)
            for number in self._disabled:
                disable_track(self._destination, number)
            for number, sar in self._aspects.items():
                write_display_size(self._destination, number, sar, self.format == "webm")
            return
        with suppress(av.FFmpegError):
            self.container.close()
        if isinstance(error, av.FFmpegError):
            raise self._failed(error) from error

    def accepts(self, stream: Stream) -> bool:
        return (
            stream.codec_context is not None
            and stream.codec_context.name in self._codecs
            and codec_name(stream) not in _UNWELCOME.get(self.format, ())
        )

    def copy_of(self, source: AnyStream) -> AnyStream:
        """A stream for `source`'s own packets."""
        return label(self.container.add_stream_from_template(source, opaque=True), source)

    def set_aspect(self, stream: av.VideoStream, sar: Fraction) -> None:
        """The sample aspect ratio, which overrides any that a copied bitstream states. Call it after `label`."""
        if self.is_matroska and {sar, stream.codec_context.sample_aspect_ratio or 1} != {1}:
            reserve_display_size(stream)
            self._aspects[stream.index] = sar
        stream.codec_context.sample_aspect_ratio = sar

    def switch_subtitles_off(self) -> None:
        """A player then shows none of the subtitle tracks added so far until somebody chooses it."""
        for stream in self.container.streams.subtitles:
            stream.disposition &= ~(Disposition.default | Disposition.forced)
            if self.has_edit_lists:
                self._disabled.append(stream.index)

    def leave_out(self, stream: Stream) -> None:
        message = tr(
            "Track {number} ({codec}) was left out: it can't be carried over into this {format} file.",
            number=stream.index,
            codec=codec_name(stream) if stream.codec_context else stream.type,
            format=self.format.upper(),
        )
        self.notices.append(Notice("trackLeftOut", message))

    def describe_as(self, parts: Sequence[SourcePart]) -> list[Track]:
        """Take the first part's tags, cover and fonts, and the chapters of all. Call it after adding the streams."""
        chapters: list[Any] = []
        tracks: list[Track] = []
        for part in parts:
            with open_media(part.path, quick=part is not parts[0]) as source:
                if part is parts[0]:
                    tracks = self._take_tags(source)
                for chapter in source.chapters():
                    tick = chapter["time_base"] or Fraction(1, 1000)
                    if span := part.place(
                        *(each * tick - origin(source) for each in (chapter["start"], chapter["end"]))
                    ):
                        times = {"start": round(span[0] * 1000), "end": round(span[1] * 1000)}
                        chapters.append({**chapter, **times, "id": len(chapters) + 1, "time_base": Fraction(1, 1000)})
        self.container.set_chapters(chapters)
        if parts[0].start:
            for tags in (self.container.metadata, *(stream.metadata for stream in self.container.streams)):
                tags.pop("timecode", None)  # The timecode is that of a frame that was cut.
        return tracks

    def write(self, tracks: Sequence[Track], duration_s: float | Fraction, progress: Progress) -> None:
        progress(0.0)
        with keeping_priority():
            self.container.start_encoding()
        reported = time.monotonic()
        try:
            for packet in heapq.merge(*tracks, key=_due):
                if time.monotonic() - reported > _REPORT_EVERY_S:
                    progress(min(1.0, max(0.0, _due(packet) / float(duration_s))))
                    reported = time.monotonic()
                self.container.mux_one(packet)
        finally:
            for track in tracks:
                # This closes the sources now, which Windows would otherwise keep locked.
                getattr(track, "close", lambda: None)()
        progress(1.0)

    def _take_tags(self, source: av.container.InputContainer) -> list[Track]:
        self.container.metadata.update(_lasting(source.metadata))
        if self.has_edit_lists and any("." in key for key in self.container.metadata):
            # Such keys hold a phone's location, make and model.
            self.container.container_options["movflags"] += "+use_metadata_tags"
        tracks: list[Track] = []
        for stream in source.streams:
            if stream.disposition & Disposition.attached_pic:
                tracks += self._take_cover(source, stream)
            elif stream.type == "attachment" and self.format == "mkv":
                self.container.add_stream_from_template(stream)
            elif stream.type == "data" and (stream.name == "bin_data" or "timecode" in stream.metadata):
                continue  # These hold chapters and the timecode, which the muxer writes anew.
            elif stream.type == "data":
                message = tr("Data tracks, such as a camera's motion data, were left out.")
                if (notice := Notice("trackLeftOut", message)) not in self.notices:
                    self.notices.append(notice)
            elif stream.type == "attachment":
                self.leave_out(stream)
        return tracks

    def _take_cover(self, source: av.container.InputContainer, stream: Stream) -> list[Track]:
        packet = next(source.demux(stream), None)
        kind = {"mjpeg": "jpeg", "png": "png"}.get(codec_name(stream))
        if packet and kind and self.format == "mkv":
            self.container.add_attachment(
                stream.metadata.get("filename", f"cover.{kind}"), f"image/{kind}", bytes(packet)
            )
        elif packet and kind and self.format == "mp4":
            packet.stream, packet.pts, packet.dts = self.copy_of(stream), 0, 0
            return [iter([packet])]
        else:
            self.leave_out(stream)
        return []

    def _failed(self, error: av.FFmpegError) -> DubroomError:
        if is_disk_full(error):
            message = tr("The disk is full, so the file was not saved. Free some space and try again.")
            return DubroomError(Code.DISK_FULL, message)
        message = tr(
            "The {format} file could not be made: {reason}. Try another output format.",
            format=self.format.upper(),
            reason=error.strerror,
        )
        return DubroomError(Code.MEDIA_FAILED, message)


def muxed_as(file_format: str, picture: Picture | None) -> str:
    """FFmpeg writes Dolby Vision's record only in its MP4 dialect, which a reader of MOV takes as well."""
    return "mp4" if file_format == "mov" and picture and picture.dolby_vision else file_format


def label(stream: AnyStream, source: Stream) -> AnyStream:
    """Give `stream` the language, title and default flag of `source`."""
    stream.metadata.update(_lasting(source.metadata))
    if "name" in stream.metadata:  # MP4 reads a track's title under one key and writes it from another.
        stream.metadata.setdefault("title", stream.metadata.pop("name"))
    stream.disposition = source.disposition
    return stream


def _lasting(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _STALE.fullmatch(key)}


def _due(packet: av.Packet[Any]) -> float:
    return (packet.dts or 0) * float(packet.time_base)
