"""Whether a video plays from start to end."""

from fractions import Fraction
from pathlib import Path

import av

from core.errors import Code, DubroomError
from core.media.editing.parts import all_of, check_brief
from core.media.input_file import open_media, origin
from core.media.pictures.reader import require_picture
from core.media.plans import Progress
from core.media.probe import probe
from core.media.truncation import check_whole
from core.messages import tr

_REPORT_EVERY = 30  # Progress is reported after this many packets.


def check_plays(path: Path, progress: Progress, brief: bool = False) -> None:
    """Decodes all of the picture and sound, and raises at the first fault."""
    picture = require_picture(path)
    check_whole(path)
    if brief:
        check_brief(all_of(path))
    duration = Fraction(probe(path).duration_ms, 1000)
    time, frames = Fraction(0), 0
    with open_media(path) as container:
        streams = [container.streams[picture.index], *(each for each in container.streams.audio if each.codec_context)]
        for stream in streams:
            stream.codec_context.thread_type = av.codec.context.ThreadType.AUTO
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        try:
            for count, packet in enumerate(container.demux(streams)):
                if packet.pts is not None:
                    time = max(time, packet.pts * packet.time_base - origin(container))
                if count % _REPORT_EVERY == 0:
                    progress(min(1.0, float(time / duration)))
                decoded = packet.decode()
                if packet.is_corrupt or any(getattr(frame, "is_corrupt", False) for frame in decoded):
                    raise _corrupt(path, time)
                frames += len(decoded) * (packet.stream is streams[0])
        except av.FFmpegError as error:
            raise _corrupt(path, time) from error
    if not frames:
        raise _corrupt(path, Fraction(0))


def _corrupt(path: Path, time: Fraction) -> DubroomError:
    message = tr(
        "{name} is corrupt near {time} s: its data there does not decode. Copy or download it again.",
        name=path.name,
        time=round(float(time), 1),
    )
    return DubroomError(Code.VIDEO_UNREADABLE, message)
