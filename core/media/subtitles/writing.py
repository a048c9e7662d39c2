"""Captions as the text of a subtitle file."""

import pysubs2

from core.media.plans import SubtitleFormat
from core.media.subtitles.ass_style import SECOND_STYLE, styled_file
from core.media.subtitles.markup import escape
from core.model.captions.track import Caption, CaptionTrack


def render_captions(track: CaptionTrack, format: SubtitleFormat) -> str:
    """Only ASS holds the style. Speakers become WebVTT voices or ASS names, which players don't show."""
    file = styled_file(track) if format == "ass" else pysubs2.SSAFile()
    for caption in track.captions:
        if text := _text(caption, format):
            speaker = " ".join(caption.speaker.split())
            if speaker and format == "vtt":
                text = f"<v {escape(speaker, format)}>{text}"
            file.events.append(pysubs2.SSAEvent(*caption[:2], text, name=speaker.replace(",", "，")))
    return file.to_string(format, keep_ssa_tags=True, header_notice="")


def _text(caption: Caption, format: SubtitleFormat) -> str:
    text = escape(caption.text, format)
    if format == "ass" and caption.second_lines:
        # The lines are escaped together, so that a backslash at the end of one can't join the break after it.
        *first, second = text.split(r"\N", len(caption.lines))
        return r"\N".join([*first, rf"{{\r{SECOND_STYLE}}}{second}"])
    return text


def render_cues(cues, format, language):  # type: ignore[no-untyped-def]
    from core.media.subtitles.layout import fit_cues

    fitted = sorted(fit_cues(cues, language), key=lambda cue: cue.start_ms)
    captions = tuple(Caption(one.start_ms, one.end_ms, tuple(one.text.split("\n")), (), one.speaker) for one in fitted)
    return render_captions(CaptionTrack(language, captions), format)
