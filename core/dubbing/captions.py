"""A project's lines as captions, for the preview and the export alike.

A line that was joined from several cues of a subtitle file is shown as those cues again, at their own times.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from core.media.plans import Cue, SubtitleTrack
from core.media.subtitles.layout import fit_cues
from core.model.caption_style import WIDESCREEN, CaptionStyle
from core.model.captions.track import Caption, CaptionTrack
from core.model.job import SubtitleText
from core.model.lyrics import UNKNOWN_LYRICS
from core.model.phrases import share_out
from core.model.project import Project
from core.model.review import Voicing
from core.model.segment import Segment
from core.scripts import is_chinese_or_japanese


def caption_track(
    project: Project,
    text: SubtitleText,
    voicing: Callable[[Segment], Voicing] | None = None,
    aspect: float = WIDESCREEN,
    style: CaptionStyle | None = None,
) -> CaptionTrack:
    track = subtitle_track(project, text)
    cues = sorted(fit_cues(track.cues, track.language), key=lambda cue: cue.start_ms)
    captions = (Caption(cue.start_ms, cue.end_ms, tuple(cue.text.split("\n")), (), cue.speaker) for cue in cues)
    return CaptionTrack(track.language, tuple(captions), style or CaptionStyle(), aspect)


def subtitle_track(project: Project, text: SubtitleText) -> SubtitleTrack:
    names = {key: speaker.name for key, speaker in project.speakers.items()} if len(project.speakers) > 1 else {}
    cues = [cue for row in project.segments for cue in _cues(project, row, text, names.get(row.speaker_id, ""))]
    language = project.settings.source_language if text == "source" else project.language
    return SubtitleTrack(language, tuple(sorted(cues, key=lambda cue: cue.start_ms)))


def _cues(project: Project, row: Segment, text: SubtitleText, speaker: str) -> Iterator[Cue]:
    source = row.source_text, row.language or project.settings.source_language
    target = (row.target_text, project.language) if row.target_text.strip() else source
    chosen = {"source": [source], "translated": [target], "bilingual": [target, source]}[text]
    edges = [pause for pause in row.pauses if pause.ends_cue]
    shares = [pause.share for pause in edges]
    imported = row.target_text if row.source_text in ("", UNKNOWN_LYRICS) else row.source_text
    columns = [
        (words == imported and _as_joined(words, shares)) or _shared_out(words, shares, language)
        for words, language in chosen
        if words.strip()
    ]
    starts = [row.spoken_start_ms, *(pause.end_ms for pause in edges)]
    ends = [*(pause.start_ms for pause in edges), row.spoken_end_ms]
    shown: list[Cue] = []
    for start_ms, end_ms, *parts in zip(starts, ends, *columns, strict=True):
        caption = "\n".join(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))
        if caption:
            shown.append(Cue(start_ms, end_ms, caption, speaker))
        elif shown:  # The text has fewer words than the line had cues, so its last words stay up.
            shown[-1] = Cue(shown[-1].start_ms, end_ms, shown[-1].text, speaker)
    yield from shown


def _as_joined(text: str, shares: Sequence[float]) -> list[str]:
    """The cues that were joined into `text`, or none if an edit has moved their edges."""
    cuts = [round(share * len(text)) for share in shares]
    for cut, share in zip(cuts, shares, strict=True):
        is_exact = 0 < cut < len(text) and abs(cut - share * len(text)) < 1e-6
        if not (is_exact and (text[cut] == " " or is_chinese_or_japanese(text[cut]))):
            return []
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _shared_out(text: str, shares: Sequence[float], language: str) -> list[str]:
    return share_out(text, shares, language) if shares else [text]
