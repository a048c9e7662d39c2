"""The voice step, and the fitting that follows it. Making a recording changes nothing in the project."""

from collections.abc import Iterable

from core.engines.providers.registry import is_remote
from core.engines.voice.interface import Utterance
from core.engines.voice.matching import cast_voices
from core.events import RecordingsChanged
from core.jobs import casting, choosing, tasks
from core.jobs.run import Run, stale_notice
from core.messages import tr
from core.model.fitting import even_out
from core.model.history import JOB
from core.model.job import Selection
from core.model.project import Project
from core.model.segment import Segment
from core.store.recordings import ProjectRecordings

MOST_DOWNLOADED_VOICES = 5


def selected(project: Project, selection: Selection) -> list[Segment]:
    return list(project.segments if selection == "missing" else filter(None, map(project.segments.get, selection)))


def missing(recordings: ProjectRecordings, rows: Iterable[Segment]) -> dict[int, Utterance]:
    """What is still to be said, by segment id."""
    utterances = ((row.id, recordings.utterance(row)) for row in rows)
    return {key: one for key, one in utterances if one and recordings.measure(one.key).state != "voiced"}


def improve_cast(run: Run) -> None:
    """Fetch the best voices for the parts that are still open."""
    library, project = run.library, run.project()
    open_parts = casting.open_parts(library, project)
    if not open_parts:
        return
    language = project.settings.target_language
    ranked = choosing.voices(language)
    alike = cast_voices(ranked, [speaker.pitch_hz for speaker in open_parts])
    choosing.obtain(run, list(dict.fromkeys([*alike, *ranked])), "voice", min(len(open_parts), MOST_DOWNLOADED_VOICES))
    with library.database.transaction():
        project = run.project()
        untouched = [speaker for speaker in open_parts if project.speakers.get(speaker.id) == speaker]
        change = casting.cast(project, untouched, casting.installed_voices(library, project.settings.target_language))
        library.history.commit(project, change, JOB, tr("Choose voices"))


def voice(run: Run, project: Project) -> set[int]:
    """Returns the ids of the lines that got a recording."""
    library = run.library
    rows = selected(project, run.order.voice)
    recordings = library.recordings.of(project)
    wanted = missing(recordings, rows)
    for name in {one.voice for one in wanted.values()}:
        choosing.obtain(run, [name] if name else choosing.voices(project.settings.target_language), "voice")
    speaking = {row.speaker_id for row in rows if row.id in wanted}
    run.warn(*casting.basic_voice_notice([project.speakers[key] for key in speaking], project.settings.target_language))
    run.enter("voicing")
    lines: dict[str, list[int]] = {}
    for segment_id, utterance in wanted.items():
        lines.setdefault(utterance.key, []).append(segment_id)
    utterances = [wanted[segment_ids[0]] for segment_ids in lines.values()]
    done = 0
    for remote in (False, True):
        if batch := [one for one in utterances if is_remote(one.voice) == remote]:
            if remote:
                spoken = run.own(library.providers.speak(batch, run.stop))
            else:
                spoken = run.stream(tasks.speak, batch, library.models)
            for one in spoken:
                recordings.save(one.key, one.wav)
                library.events.publish(RecordingsChanged(project.id, tuple(lines[one.key])))
                run.advance((done := done + 1) / len(utterances))
            run.check()
    now = run.project()
    current = library.recordings.of(now)
    stale = [key for key, one in wanted.items() if not (row := now.segments.get(key)) or current.utterance(row) != one]
    run.warn(*stale_notice(stale))
    run.advance(1)
    return set(wanted)


def fit(run: Run, voiced: set[int]) -> None:
    """Stretch the lines that were just voiced, and any that nobody has timed. A person's timing stays."""
    library = run.library
    with library.database.transaction():
        project = run.project()
        recordings, held = library.recordings.of(project), library.leases.segment_ids(project.id)
        rows = [row for row in project.segments if (row.untimed or row.id in voiced) and row.id not in held]
        durations_ms = {row.id: length for row in rows if (length := recordings.voicing(row).duration_ms)}
        library.history.commit(project, even_out(project, durations_ms, share=True), JOB, tr("Fit the voices"))
        run.narrow(fit=False)
