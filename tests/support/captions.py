"""Projects and subtitle files for tests of captions."""

from dataclasses import replace

from core.media.subtitles.caption_files import render_captions
from core.model.captions.track import Caption, CaptionTrack
from core.model.project import Dub, Speaker
from core.model.segment import DubRows, Line
from core.model.windows import blank_rows
from tests.support.projects import project_value


def written(cues, format="srt"):
    """The text of a subtitle file with these cues, as they are."""
    captions = (Caption(cue.start_ms, cue.end_ms, tuple(cue.text.split("\n")), (), cue.speaker) for cue in cues)
    return render_captions(CaptionTrack("", tuple(captions)), format)


def said(start_ms, end_ms, text, speaker=1, source="", breaks="", **line):
    return Line(0, start_ms, end_ms, speaker, source, **line), text, breaks


def project_saying(*lines, language="en", **settings):
    """Its dub has the translations given by `said`, in windows as a new project gets them."""
    project = project_value(0, duration_ms=max(line.spoken_end_ms for line, *_ in lines) + 9000, **settings)
    transcript = {number: line._replace(id=number) for number, (line, *_) in enumerate(lines, 1)}
    rows = (
        row._replace(target_text=text, target_breaks=breaks, translated_from=line.source_text, author="person")
        for row in blank_rows(transcript.values(), project.settings.source.duration_ms)
        for line, text, breaks in [lines[row.id - 1]]
    )
    return replace(
        project,
        settings=replace(project.settings, target_language=language),
        speakers={key: Speaker(key, f"Speaker {key}") for key in sorted({line.speaker_id for line, *_ in lines})},
        transcript=transcript,
        dubs={language: Dub(project.dub, DubRows(rows))},
    )
