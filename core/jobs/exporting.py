"""The export step. It uses the recordings that exist, and never translates or voices."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from core.errors import Code, DubroomError, Notice
from core.jobs import tasks
from core.jobs.run import Run
from core.jobs.sources import unchanged_source
from core.jobs.worker import Relay
from core.media.formats import MIME_TYPES, SUBTITLE_FORMATS, VIDEO_FORMATS, ExportFormat, default_format, format_of
from core.media.plans import Clip, Cue, DubTrack, ExportPlan, MixPlan, Span, SubtitleTrack, VideoFormat
from core.messages import tr
from core.model.history import Actor
from core.model.job import Destination, SubtitleText
from core.model.project import Project, Source
from core.model.review import untranslated
from core.model.segment import Segment
from core.model.speech import speakable
from core.model.timing import timing

if TYPE_CHECKING:
    from core.library import Library

_LISTED_IDS = 2000
_OTHER_MEDIA = {".avi", ".flv", ".m4v", ".mpeg", ".mpg", ".ts", ".wmv", ".3gp", ".ogv", ".gif", ".aac", ".opus", ".wma"}


def export_format(source: Source, path: Path) -> ExportFormat:
    named = format_of(path)
    if named and (source.has_picture or named not in VIDEO_FORMATS):
        return named
    return "mp4" if source.has_picture else default_format(Path(source.path), has_picture=False)


def final_path(library: Library, source: Source, path: str, actor: Actor) -> Path:
    """Where an export goes: the name takes the format's extension if it lacks it."""
    resolved = library.outputs.permitted(path, actor)
    chosen = export_format(source, resolved)
    if format_of(resolved) == chosen or resolved.is_dir() or str(resolved) == source.path:
        return resolved
    if format_of(resolved) or resolved.suffix.lower() in _OTHER_MEDIA:
        return resolved.with_suffix(f".{chosen}")
    return resolved.with_name(f"{resolved.name}.{chosen}")


def included(library: Library, project: Project) -> list[Segment]:
    """The segments that an export dubs: all, unless this edition has an allowance."""
    return project.segments.rows(0, library.settings.read().dub_allowance)


def allowance_notice(library: Library, project: Project, require_full_dub: bool) -> tuple[Notice, ...]:
    allowance = library.settings.read().dub_allowance
    if allowance is None or len(project.segments) <= allowance:
        return ()
    counts = {"allowance": allowance, "count": len(project.segments)}
    if require_full_dub:
        message = tr("A full dub was required, but this edition dubs only {allowance} of the {count} lines.", **counts)
        raise DubroomError(Code.FREE_TIER_LIMITED, message)
    message = tr("This edition dubs only the first {allowance} of the {count} lines.", **counts)
    return (Notice(Code.FREE_TIER_LIMITED.value, message),)


def blocked_ids(library: Library, project: Project, destination: Destination) -> list[int]:
    if format_of(Path(destination.path)) in SUBTITLE_FORMATS:
        return [row.id for row in project.segments if untranslated(row) and destination.subtitle_text != "source"]
    voicing = library.recordings.of(project).voicing
    return [row.id for row in included(library, project) if untranslated(row) or voicing(row).state == "needsVoice"]


def check_unblocked(library: Library, project: Project, destination: Destination) -> None:
    if not len(project.segments):
        raise DubroomError(Code.EXPORT_BLOCKED, tr("There are no lines yet. Transcribe first."), blockedSegmentIds=[])
    if blocked := blocked_ids(library, project, destination):
        message = tr("Lines that lack a translation or a voice: {count}. Translate and voice them.", count=len(blocked))
        raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=blocked[:_LISTED_IDS])


def mix_plan(library: Library, project: Project, source: Path) -> MixPlan:
    """For the export and for the preview. A line without a recording keeps its original sound in `duck`."""
    recordings, settings = library.recordings.of(project), project.settings
    clips, speech, kept = [], [], []
    for row in included(library, project):
        spoken = Span(row.spoken_start_ms, row.spoken_end_ms)
        utterance = recordings.utterance(row)
        if utterance and (duration_ms := recordings.measure(utterance.key).duration_ms):
            acceleration = timing(row, duration_ms).applied_acceleration
            clips.append(Clip(recordings.path(utterance.key), row.start_ms, duration_ms, acceleration))
            speech.append(spoken)
        elif row.keep_original:
            kept.append(spoken)
        elif row.target_text.strip() and not utterance and speakable(row.source_text):
            speech.append(spoken)  # translated as something unspoken, such as "(sighs)"
    return MixPlan(
        source,
        settings.audio_track,
        settings.source.duration_ms,
        settings.audio_mode,
        tuple(clips),
        tuple(sorted(speech, key=lambda span: span.start_ms)),
        tuple(sorted(kept, key=lambda span: span.start_ms)),
        library.recordings.cache(project.id),
        settings.duck_db,
        settings.dub_gain_db,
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
    language = project.settings.source_language if text == "source" else project.settings.target_language
    return SubtitleTrack(language, tuple(sorted(cues, key=lambda cue: cue.start_ms)))


def export(run: Run, project: Project, destination: Destination) -> dict[str, Any]:
    library, path = run.library, Path(destination.path)
    check_unblocked(library, project, destination)
    chosen = export_format(project.settings.source, path)
    run.enter("exporting")
    with library.outputs.writing(path, run.job.actor, destination.overwrite) as partial:
        if chosen in SUBTITLE_FORMATS:
            from core.media.subtitles import render_cues  # deferred: most dubs write no subtitles

            track = subtitle_track(project, destination.subtitle_text)
            partial.write_text(render_cues(track.cues, chosen, track.language), encoding="utf-8")
        else:
            _export_dub(run, project, cast(VideoFormat, chosen), partial)
        run.check()
    if chosen not in SUBTITLE_FORMATS:
        library.projects.mark(project.id, completed=True)
    return {"path": str(path), "mimeType": MIME_TYPES[chosen], "sizeBytes": path.stat().st_size}


def _export_dub(run: Run, project: Project, chosen: VideoFormat, partial: Path) -> None:
    library, settings = run.library, project.settings
    run.warn(*allowance_notice(library, project, run.order.require_full_dub))
    texts: list[SubtitleText] = ["translated", "source"]
    tracks = tuple(subtitle_track(project, text) for text in texts if settings.subtitle_tracks in (text, "both"))
    with unchanged_source(library, settings.source) as source:
        dub = DubTrack(settings.target_language, mix_plan(library, project, source))
        plan = ExportPlan((dub,), chosen, settings.source_language, settings.keep_original_track, tracks)
        run.warn(*run.call(tasks.export, plan, partial, Relay(run.report)))
    voicing = library.recordings.of(project).voicing
    lengths = ((row, voicing(row).duration_ms) for row in included(library, project))
    if late := tuple(row.id for row, length in lengths if length and timing(row, length).overrun_ms):
        message = tr("Some lines are too long for their time, and run over what follows. Shorten their translations.")
        run.warn(Notice("linesOverrun", message, late))
