"""The transcription step. Batches are saved under their input, so a later job takes up where one stopped."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, replace

from pydantic import TypeAdapter

from core.engines.providers.registry import is_remote
from core.engines.transcribe.interface import Heard, TranscribeRequest, no_speech
from core.errors import Code, DubroomError
from core.events import PendingChanged
from core.fingerprint import fingerprint
from core.jobs import casting, choosing, tasks
from core.jobs.run import Run, stale_notice
from core.jobs.sources import unchanged_source
from core.languages import same_language
from core.media.probe import file_identity
from core.messages import tr
from core.model.history import JOB
from core.model.project import Project
from core.model.segment import Segments
from core.model.transcript import TimedLine, with_transcript
from core.store.projects import new_project_id

_HEARD = TypeAdapter(Heard | None)
"""None marks the end of a finished transcript."""


def hear(run: Run, request: TranscribeRequest) -> Iterator[Heard]:
    """The whole transcript, starting with any part that an earlier job saved. It is kept until `forget`."""
    library, key = run.library, _key(request)
    saved = library.results.get(_HEARD, key)
    yield from filter(None, saved)
    if None in saved:
        return
    request = replace(request, resume_ms=max((heard.done_ms for heard in saved if heard), default=0))
    if is_remote(request.model):
        batches = run.own(library.providers.transcribe(request, run.stop))
    else:
        batches = run.stream(tasks.transcribe, request, library.models)
    for heard in batches:
        library.results.add(_HEARD, [(key, heard)])
        run.advance(heard.progress)
        yield heard
    run.check()
    library.results.add(_HEARD, [(key, None)])


def forget(run: Run, request: TranscribeRequest) -> None:
    if not is_remote(request.model):  # what was paid for stays
        run.library.results.clear(_key(request))


def transcribe(run: Run, accepted: Project, on_language: Callable[[str], object]) -> None:
    library, settings = run.library, accepted.settings
    (model,) = choosing.obtain(run, choosing.recognisers(settings), "recogniser")
    run.enter("transcribing")
    lines: list[TimedLine] = []
    language, pitches_hz = "", tuple[float | None, ...]()
    try:
        with unchanged_source(library, settings.source) as path:
            hints = (*settings.terms, *(entry.source for entry in settings.glossary))
            named = settings.source_language or None
            request = TranscribeRequest(path, model, settings.audio_track, named, hints, settings.speaker_count)
            for heard in hear(run, request):
                if not language:
                    on_language(language := named or heard.language)
                pitches_hz = heard.speaker_pitches_hz or pitches_hz
                for line in heard.lines:
                    other = "" if same_language(line.language, language) else line.language
                    lines.append(
                        TimedLine(line.start_ms, line.end_ms, line.text, "", line.speaker, line.doubtful, other)
                    )
                library.events.publish(PendingChanged(accepted.id, lines=tuple(lines)))
        lines = [line for line in lines if line.start_ms < settings.source.duration_ms]
        if not lines:
            forget(run, request)
            raise no_speech(request.source)
        with library.database.transaction():
            _replace_transcript(run, accepted, lines, language, pitches_hz)
            run.narrow(transcribe=False)
            forget(run, request)
    finally:
        library.events.publish(PendingChanged(accepted.id))
    run.advance(1)


def _replace_transcript(
    run: Run, accepted: Project, lines: list[TimedLine], language: str, pitches_hz: tuple[float | None, ...]
) -> None:
    library, project = run.library, run.project()
    if project.settings.source != accepted.settings.source:
        raise DubroomError(Code.SOURCE_CHANGED, tr("The project's source was replaced meanwhile. Transcribe it again."))
    held = library.leases.segment_ids(project.id)
    edited = [row for row in project.segments if row != accepted.segments.get(row.id) or row.id in held]
    deleted = Segments(row for row in accepted.segments if not project.segments.get(row.id))
    lines = [line for line in lines if not deleted.between(line.start_ms, line.end_ms)]
    # Lines that a project had from the start came from subtitles or from another project, and may hold anyone's work.
    worked_on = project.revision == 1 or library.history.entries(project.id, limit=1)
    if len(project.segments) and (worked_on or any(row.target_text for row in project.segments)):
        name = tr("{name} (before transcribing again)", name=project.settings.name)
        copy = replace(project, id=new_project_id(), revision=1, settings=replace(project.settings, name=name))
        library.projects.create(copy, archived=True)
        library.recordings.copy(project, copy)
    change = with_transcript(project, lines, language, pitches_hz=pitches_hz, keep=edited)
    change = casting.with_voices(library, project, change, run.order.named_voice, anew=not len(project.segments))
    library.history.clear(project.id)
    library.projects.save(project, change, JOB)
    run.warn(*stale_notice([row.id for row in (*edited, *deleted)]))


def _key(request: TranscribeRequest) -> str:
    return "heard:" + fingerprint(str(request.source), file_identity(request.source), astuple(request)[1:])
