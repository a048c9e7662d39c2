"""A dub as the sound and the subtitles that the media code makes of it, for the preview and the export alike."""

from pathlib import Path

from core.media.plans import Clip, Cue, MixPlan, Span, SubtitleTrack
from core.model.job import SubtitleText
from core.model.project import Project
from core.model.review import translation_problem
from core.model.segment import Segment
from core.model.speech import speakable
from core.model.timing import timing
from core.store.recordings import Recordings


def mix_plan(project: Project, source: Path, store: Recordings, allowance: int | None) -> MixPlan:
    """A line without a recording keeps its original sound in `duck`."""
    recordings, settings = store.of(project), project.settings
    clips, speech, kept = [], [], []
    for row in project.segments.rows(0, allowance):
        spoken = Span(row.spoken_start_ms, row.spoken_end_ms)
        utterance = recordings.utterance(row)
        if utterance and (duration_ms := recordings.measure(utterance.key).duration_ms):
            acceleration = timing(row, duration_ms).applied_acceleration
            clips.append(Clip(recordings.path(utterance.key), row.start_ms, duration_ms, acceleration))
            speech.append(spoken)
        elif row.keep_original or translation_problem(row) == "translationFailed":
            kept.append(spoken)
        elif row.target_text.strip() and not utterance and speakable(row.source_text):
            speech.append(spoken)  # It is translated as something unspoken, such as "(sighs)"
    return MixPlan(
        source,
        settings.audio_track,
        settings.source.duration_ms,
        settings.audio_mode,
        tuple(clips),
        tuple(sorted(speech, key=lambda span: span.start_ms)),
        tuple(sorted(kept, key=lambda span: span.start_ms)),
        store.cache(project.id),
        settings.duck_db,
        settings.dub_gain_db,
        settings.background,
    )


def subtitle_track(project: Project, text: SubtitleText) -> SubtitleTrack:
    def lines(row: Segment) -> list[str]:
        target = row.target_text if row.target_text.strip() else row.source_text
        chosen = {"source": [row.source_text], "translated": [target], "bilingual": [target, row.source_text]}[text]
        return list(dict.fromkeys(" ".join(line.split()) for line in chosen if line.strip()))

    names = {key: speaker.name for key, speaker in project.speakers.items()} if len(project.speakers) > 1 else {}
    cues = [
        Cue(row.spoken_start_ms, row.spoken_end_ms, "\n".join(shown), names.get(row.speaker_id, ""))
        for row in project.segments
        if (shown := lines(row))
    ]
    language = project.settings.source_language if text == "source" else project.language
    return SubtitleTrack(language, tuple(sorted(cues, key=lambda cue: cue.start_ms)))
