"""Cues to the text of a subtitle file."""

from collections.abc import Iterable

import pysubs2

from core.media.plans import Cue, SubtitleFormat
from core.media.subtitles.layout import fit_cues
from core.media.subtitles.markup import escape
from core.model.captions.track import CaptionTrack


def render_captions(track: CaptionTrack, format: SubtitleFormat) -> str:
    cues = (Cue(one.start_ms, one.end_ms, one.text, one.speaker) for one in track.captions)
    return render_cues(cues, format, track.language)


def render_cues(cues: Iterable[Cue], format: SubtitleFormat, language: str) -> str:
    """Speakers become WebVTT voices or ASS names, which players don't show. SRT has no place for them."""
    file = pysubs2.SSAFile()
    for cue in sorted(fit_cues(cues, language), key=lambda cue: cue.start_ms):
        text = escape(cue.text, format)
        speaker = " ".join(cue.speaker.split())
        if speaker and format == "vtt":
            text = f"<v {escape(speaker, format)}>{text}"
        file.append(pysubs2.SSAEvent(cue.start_ms, cue.end_ms, text, name=speaker.replace(",", "，")))
    return file.to_string(format, keep_ssa_tags=True, header_notice="")
