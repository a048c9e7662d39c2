"""The edits themselves. Each writes `destination` in the given format, and returns what the user should be told.

With `brief`, one that would encode for long raises `LongWork` instead.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

from core.errors import Notice
from core.media.decode import require_sound
from core.media.editing.output import Output, Track, muxed_as
from core.media.editing.parts import LongWork, SourcePart, all_of, check_brief
from core.media.editing.picture import carry_main_picture, carry_picture, encode_picture
from core.media.editing.reshaping import Reshaping
from core.media.editing.sound import carry_sound, encoded_sound
from core.media.editing.sound_encoding import sound_stream
from core.media.editing.subtitles import carry_subtitles
from core.media.input_file import open_media, origin
from core.media.pictures.reader import PictureReader, require_picture, shown_at
from core.media.plans import Progress
from core.media.probe import Picture, probe
from core.media.truncation import check_whole

_OVERHANG_S = Fraction(1, 20)  # Sound that outlasts the picture by less than this is its encoder's padding.
_BRIEF_SOUND_S = 600
_SOUND_CODECS = {"mp3": "mp3", "wav": "pcm_s16le", "aac": "aac", "m4a": "aac"}


def convert(source: Path, destination: Path, file_format: str, progress: Progress, brief: bool = False) -> list[Notice]:
    _whole_picture(source)
    return _write(all_of(source), destination, file_format, progress, brief)


def trim(
    source: Path,
    start_s: float,
    end_s: float,
    destination: Path,
    file_format: str,
    progress: Progress,
    brief: bool = False,
) -> list[Notice]:
    """Starts with the frame on screen at `start_s`, and has as many whole frames as cover the length asked for."""
    start, length = Fraction(str(start_s)), Fraction(str(end_s)) - Fraction(str(start_s))
    with PictureReader(source, _whole_picture(source), quick=True) as reader:
        first = _boundary(reader, start, after=False)
        end = _boundary(reader, min(first + length, Fraction(probe(source).duration_ms, 1000)), after=True)
    return _write(
        [SourcePart(source, first, max(end, first + Fraction(1, 1000)))], destination, file_format, progress, brief
    )


def merge(
    sources: Sequence[Path], destination: Path, file_format: str, progress: Progress, brief: bool = False
) -> list[Notice]:
    parts: list[SourcePart] = []
    for source in sources:
        progress(0.0)
        parts.append(SourcePart(source, Fraction(0), _clip_length(source), parts[-1].until if parts else Fraction(0)))
    return _write(parts, destination, file_format, progress, brief)


def reshape(
    source: Path, reshaping: Reshaping, destination: Path, file_format: str, progress: Progress, brief: bool = False
) -> list[Notice]:
    """Further picture tracks get the same treatment, so that none keeps what a crop or a blur was meant to remove."""

    def pictures(output: Output, parts: Sequence[SourcePart]) -> list[Track]:
        return [encode_picture(output, [(parts[0], each)], [reshaping]) for each in probe(source).pictures]

    _whole_picture(source)
    return _write(all_of(source), destination, file_format, progress, brief, pictures)


def extract_sound(
    source: Path, bit_rate: int, destination: Path, file_format: str, progress: Progress, brief: bool = False
) -> list[Notice]:
    """The default track, from time zero, so that a time in the result is the same time in the video."""
    check_whole(source)
    [part] = all_of(source)
    if brief and part.end > _BRIEF_SOUND_S:
        raise LongWork
    with open_media(source) as container:
        sound = require_sound(source, container, None)
        channels, rate, tags = sound.channels, sound.sample_rate, dict(container.metadata)
        if sound.duration and sound.time_base and probe(source).picture:
            end = ((sound.start_time or 0) + sound.duration) * sound.time_base - origin(container)
            part = SourcePart(source, part.start, min(part.end, end))
    with Output(destination, file_format) as output:
        output.container.metadata.update({key: tags[key] for key in ("title", "artist", "album") if key in tags})
        # MPEG's lower sampling rates stop at 160 kbit/s.
        rate = max(rate, 32000) if file_format == "mp3" and bit_rate > 64_000 else rate
        stream = sound_stream(output, _SOUND_CODECS[file_format], channels, rate, bit_rate)
        output.write([encoded_sound(stream, [part], None)], part.end, progress)
    return output.notices


def _whole_picture(path: Path) -> Picture:
    check_whole(path)
    return require_picture(path)


def _carry_pictures(output: Output, parts: Sequence[SourcePart]) -> list[Track]:
    if len(parts) == 1:
        return [carry_picture(output, [(parts[0], each)]) for each in parts[0].info.pictures]
    return [carry_main_picture(output, parts)]


def _write(
    parts: Sequence[SourcePart],
    destination: Path,
    file_format: str,
    progress: Progress,
    brief: bool,
    pictures: Callable[[Output, Sequence[SourcePart]], list[Track]] = _carry_pictures,
) -> list[Notice]:
    with Output(destination, muxed_as(file_format, parts[0].info.picture), lambda: progress(0.0)) as output:
        tracks = [*pictures(output, parts), *carry_sound(output, parts), *carry_subtitles(output, parts)]
        if brief and output.picture_encoded:
            check_brief(parts)
        output.write([*tracks, *output.describe_as(parts)], parts[-1].until, progress)
    return list(dict.fromkeys(output.notices))


def _boundary(reader: PictureReader, time: Fraction, after: bool) -> Fraction:
    """The change of frames at or just before `time`, or just after it. A frame that is held for long is cut short."""
    at = reader.ticks(time, before=after)
    reach = max(round(1 / reader.rate / reader.tick), reader.step if reader.step * reader.tick < 0.2 else 0)
    packets = [each for each in reader.packets(at, at + reach) if not each.is_discard]
    changes = [shown_at(each) for each in packets]
    changes += [max((shown_at(each) + (each.duration or reader.step) for each in packets), default=at)] * after
    near = [each for each in changes if 0 <= (each - at if after else at - each) <= reach]
    return max(Fraction(0), reader.seconds(min(near) if after else max(near))) if near else time


def _clip_length(source: Path) -> Fraction:
    with PictureReader(source, _whole_picture(source), quick=True) as reader:
        length, rate = reader.seconds(reader.end()), reader.rate
    duration = Fraction(probe(source).duration_ms, 1000)
    if length < duration - _OVERHANG_S:  # The last frame stays until the sound ends.
        return math.ceil(duration * rate) / rate
    on_grid = round(length * rate) / rate  # This undoes Matroska's rounding to milliseconds.
    return on_grid if abs(on_grid - length) < 0.0015 else length
