"""Captions as the text of a subtitle file."""

import pysubs2
from pysubs2.formats.substation import MAX_REPRESENTABLE_TIME

from core.errors import Code, DubroomError
from core.media.plans import SubtitleFormat
from core.media.subtitles.ass_style import SECOND_STYLE, styled_file, with_direction
from core.media.subtitles.markup import escape
from core.media.timestamps import timestamp
from core.messages import tr
from core.model.captions.track import Caption, CaptionTrack


def render_captions(track: CaptionTrack, format: SubtitleFormat, line_height: float | None = None) -> str:
    """Speakers become WebVTT voices or ASS names, which players don't show.

    Only ASS holds the style, and it needs the `line_height` of a font that the style names, in ems.
    """
    captions = map(with_direction, track.captions) if format == "ass" else track.captions
    cues = [(caption, text) for caption in captions if (text := escape(caption.text, format))]
    if format == "ass":
        if any(caption.end_ms > MAX_REPRESENTABLE_TIME for caption, _ in cues):
            message = tr("An ASS file can't time captions past 10 hours. Export SRT or WebVTT, or a shorter part.")
            raise DubroomError(Code.UNSUPPORTED_FORMAT, message)
        file = styled_file(track, line_height)
        file.events += (_event(caption, text) for caption, text in cues)
        return file.to_string(format, header_notice="")
    # These two formats are only a number, two times and the text, and pysubs2 takes five times as long over them.
    blocks, separator = (["WEBVTT\n\n"], ".") if format == "vtt" else ([], ",")
    for number, (caption, text) in enumerate(cues, 1):
        voice = f"<v {escape(speaker, format)}>" if format == "vtt" and (speaker := _name(caption)) else ""
        start, end = timestamp(caption.start_ms, separator), timestamp(caption.end_ms, separator)
        blocks.append(f"{number}\n{start} --> {end}\n{voice}{text}\n\n")
    return "".join(blocks)


def _event(caption: Caption, text: str) -> pysubs2.SSAEvent:
    if caption.second_lines:
        # The lines were escaped together, so that a backslash at the end of one can't join the break after it.
        *first, second = text.split(r"\N", len(caption.lines))
        text = r"\N".join([*first, rf"{{\r{SECOND_STYLE}}}{second}"])
    return pysubs2.SSAEvent(caption.start_ms, caption.end_ms, text, name=_name(caption).replace(",", "，"))


def _name(caption: Caption) -> str:
    return " ".join(caption.speaker.split())
