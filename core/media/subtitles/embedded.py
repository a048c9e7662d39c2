"""The cues of a subtitle track inside a video."""

from collections.abc import Iterator
from pathlib import Path

from av.subtitles.subtitle import AssSubtitle

from core.errors import Code, DubroomError, invalid
from core.media.input_file import open_media, origin, read_only
from core.media.plans import Cue
from core.media.probe import probe
from core.media.subtitles.markup import plain_from_ass
from core.media.subtitles.reading import SubtitleFile, distinct_cues
from core.messages import tr


def read_track(path: Path, track: int) -> SubtitleFile:
    """`track` is counted among the subtitle tracks from 0."""
    tracks = probe(path).subtitle_tracks
    if not 0 <= track < len(tracks):
        message = tr(
            "{name} has no such subtitle track: it has {count}. Choose one of those, or a subtitle file.",
            name=path.name,
            count=len(tracks),
        )
        raise invalid("embeddedSubtitles", message)
    if not tracks[track].is_text:
        message = tr(
            "That subtitle track of {name} holds pictures, not text. Choose a text track or a subtitle file, or have "
            "the speech recognised.",
            name=path.name,
        )
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)
    if (file := SubtitleFile(*distinct_cues(_decoded(path, track)))).shown:
        return file
    message = tr("That subtitle track of {name} is empty. Choose another, or a subtitle file.", name=path.name)
    raise DubroomError(Code.SUBTITLES_UNREADABLE, message)


def _decoded(path: Path, track: int) -> Iterator[Cue]:
    with open_media(path) as container:
        stream = container.streams.subtitles[track]
        read_only(container, stream.index)
        zero = origin(container)
        for packet in container.demux(stream):
            if packet.pts is None or not packet.size or stream.time_base is None:
                continue
            start_ms, end_ms = (
                max(0, round((ticks * stream.time_base - zero) * 1000))
                for ticks in (packet.pts, packet.pts + (packet.duration or 0))
            )
            for subtitle in stream.decode(packet):
                if isinstance(subtitle, AssSubtitle):
                    # FFmpeg gives every text format as an ASS event: order, layer, style, name, margins, effect, text.
                    fields = subtitle.ass.decode(errors="replace").split(",", 8)
                    if len(fields) == 9:
                        yield Cue(start_ms, end_ms, plain_from_ass(fields[8]), fields[3].strip())
