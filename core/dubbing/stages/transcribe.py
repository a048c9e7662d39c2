"""Recognition. Batches are saved under their input, so a later job takes up where one stopped.

The new transcript replaces the old one only when it is whole.
"""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from core.access.grants import Grants
from core.access.leases import Leases
from core.access.sources import source_path, unchanged_source
from core.dubbing.casting import with_voices
from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step, Use, stale_notice
from core.dubbing.stages.series import voiceprints_of
from core.engines.engine import Engine, Engines
from core.engines.models.whisper_languages import whisper_code
from core.engines.providers.answers import Answers
from core.engines.transcribe.interface import Heard, HeardLine, TranscribeRequest, no_speech
from core.errors import Code, DubroomError
from core.events import Events, PendingChanged
from core.fingerprint import fingerprint
from core.jobs.run import Run
from core.languages import same_language
from core.media.probe import file_identity, probe
from core.messages import tr
from core.model.change import difference
from core.model.history import JOB
from core.model.job import Order
from core.model.limits import MAX_TERMS
from core.model.project import Project, derived_name
from core.model.segment import DubRows, Segments, SpeakerId
from core.model.transcript import TimedLine, with_transcript
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects, new_project_id
from core.store.recordings import Recordings
from core.store.results import OwnedResults, Results
from core.store.series import SeriesStore

_HEARD = TypeAdapter(Heard | None)
"""None marks the end of a finished transcript."""


@dataclass(frozen=True, slots=True)
class Transcribe(Stage):
    reported_as = "transcribing"
    share = 60
    per_language = False
    fulfils = ("transcribe",)

    database: Database
    projects: Projects
    history: History
    series: SeriesStore
    recordings: Recordings
    results: Results
    answers: Callable[[str], Answers]
    grants: Grants
    leases: Leases
    engines: Engines
    events: Events

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.transcribe:
            return None
        settings = project.settings
        engine, warnings = inventory.recogniser(settings.model, order)
        if settings.source_language:
            whisper_code(settings.source_language)
        return Step(project, uses={"": Use(engine, duration_ms=settings.source.duration_ms)}, warnings=warnings)

    def check(self, step: Step, order: Order) -> None:
        settings = step.project.settings
        if probe(source_path(self.grants, settings.source)).audio_track(settings.audio_track) is None:
            raise DubroomError(Code.NO_AUDIO, tr("The video has no sound. Give its lines as a subtitle file."))

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        before, engine = step.project, step.uses[""].engine
        settings, results = before.settings, self.results.of(before.id)
        phrases = (entry.source for dub in before.dubs.values() for entry in dub.settings.glossary)
        hints, named = tuple(dict.fromkeys((*settings.terms, *phrases)))[:MAX_TERMS], settings.source_language or None
        lines: list[TimedLine] = []
        language, pitches_hz = "", tuple[float | None, ...]()
        try:
            with unchanged_source(self.grants, settings.source) as path:
                request = TranscribeRequest(path, engine.id, settings.audio_track, named, hints, settings.speaker_count)
                for heard in hear(run, engine, request, results, self.answers(before.id)):
                    if not language:
                        handover.language_heard(language := named or heard.language)
                    pitches_hz = heard.speaker_pitches_hz or pitches_hz
                    lines += (_timed(one, language) for one in heard.lines)
                    self.events.publish(PendingChanged(before.id, lines=tuple(lines)))
            lines = [line for line in lines if line.start_ms < settings.source.duration_ms]
            same = self._same_in_another_file(run, before, lines) if lines else None
            with self.database.transaction():
                forget(request, results)
                if lines:
                    self._replace_transcript(run, before, lines, language, pitches_hz, same)
                    run.narrow(transcribe=False, name_speakers=self.series.of(before.id) is not None)
            if not lines:
                raise no_speech(request.source)
        finally:
            self.events.publish(PendingChanged(before.id))

    def _same_in_another_file(self, run: Run, project: Project, lines: list[TimedLine]) -> dict[int, SpeakerId] | None:
        """The old speaker of each new one, if the source was replaced and the file that it replaced is still there."""
        former = project
        for undoing in self.history.steps(project.id, 0) if project.transcript else ():
            if (former := undoing.apply(former)).settings.source.digest not in ("", project.settings.source.digest):
                from core.dubbing.former_speakers import same_by_voice  # deferred: it loads NumPy

                try:
                    return same_by_voice(project, former, lines, partial(voiceprints_of, run, self.grants))
                except DubroomError:
                    run.check()
                    return None
        return None

    def _replace_transcript(
        self,
        run: Run,
        before: Project,
        lines: list[TimedLine],
        language: str,
        pitches_hz: tuple[float | None, ...],
        same: dict[int, SpeakerId] | None,
    ) -> None:
        project = self.projects.get(before.id)
        if project.settings.source != before.settings.source:
            message = tr("The project's source was replaced meanwhile. Transcribe it again.")
            raise DubroomError(Code.SOURCE_CHANGED, message)
        meanwhile = difference(before, project)
        while_waiting = self.history.edited_since(project.id, run.job.created_at)
        touched = {*meanwhile.edited_ids, *while_waiting, *self.leases.segment_ids(project)}
        edited = {key for key in project.transcript if key in touched}
        deleted = Segments(
            before.transcript, DubRows(one.row for one in before.segments if one.id not in project.transcript)
        )
        lines = [line for line in lines if not deleted.between(line.start_ms, line.end_ms)]
        # Lines that a project had from the start came from subtitles or another project, and may hold anyone's work.
        worked_on = project.revision == 1 or self.history.entries(project.id, limit=1)
        is_translated = any(row.target_text for dub in project.dubs.values() for row in dub.rows.ordered)
        if project.transcript and (worked_on or is_translated):
            name = derived_name(lambda name: tr("{name} (before transcribing again)", name=name), project.settings.name)
            copy = replace(project, id=new_project_id(), revision=1, settings=replace(project.settings, name=name))
            self.projects.create(copy, archived=True)
            self.recordings.copy(project, copy)
        same = same and {number: key for number, key in same.items() if key in project.speakers}
        change = with_transcript(project, lines, language, pitches_hz=pitches_hz, keep=edited, same=same)
        installed, is_first = self.engines.installed_voices, not project.transcript
        self.history.clear(project.id)
        self.projects.save(project, with_voices(project, change, installed, run.order.named_voice, anew=is_first), JOB)
        run.warn(*stale_notice([*edited, *meanwhile.deleted_ids]))


def hear(
    run: Run,
    engine: Engine[TranscribeRequest, Heard],
    request: TranscribeRequest,
    results: OwnedResults,
    answers: Answers,
) -> Iterator[Heard]:
    """The whole transcript, starting with any part that an earlier job saved. It is kept until `forget`.

    Only one job at a time may hear a file for one owner of results, which the job's resources must see to.
    """
    key = _key(request)
    saved = results.appended(_HEARD, key)
    yield from filter(None, saved)
    if None in saved:
        return
    rest = replace(request, resume_ms=max((heard.done_ms for heard in saved if heard), default=0))
    for heard in engine.run(rest, run, answers):
        results.append(_HEARD, key, [heard])
        run.advance(heard.progress)
        yield heard
    run.check()
    results.append(_HEARD, key, [None])


def forget(request: TranscribeRequest, results: OwnedResults) -> None:
    """A provider's own answers stay, so hearing the file again costs nothing."""
    results.clear(_key(request))


def _timed(line: HeardLine, language: str) -> TimedLine:
    return TimedLine(
        line.start_ms,
        line.end_ms,
        line.text,
        speaker=line.speaker,
        doubtful=line.doubtful,
        language="" if same_language(line.language, language) else line.language,
        pauses=line.pauses,
        doubts=line.doubts,
    )


def _key(request: TranscribeRequest) -> str:
    return "heard:" + fingerprint(str(request.source), file_identity(request.source), astuple(request)[1:])
