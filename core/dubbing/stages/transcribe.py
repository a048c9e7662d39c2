"""Recognition. A new transcript replaces an old one only when it is whole. A first one may arrive in portions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from core.access.grants import Grants
from core.access.leases import Leases
from core.access.sources import source_path, unchanged_source
from core.dubbing.casting import with_voices
from core.dubbing.heard_lines import forget, hear, timed_line
from core.dubbing.inventory import Inventory
from core.dubbing.orders import replaces_transcript
from core.dubbing.stages.base import Handover, Stage, Step, Use, stale_notice
from core.dubbing.stages.portions import Portions, check_same_source, is_partly_there
from core.dubbing.stages.series import voiceprints_of
from core.engines.engine import Engines
from core.engines.models.whisper_languages import whisper_code
from core.engines.providers.answers import Answers
from core.engines.transcribe.interface import TranscribeRequest, no_speech
from core.errors import Code, DubroomError
from core.events import Events, PendingChanged
from core.jobs.run import Run
from core.media.probe import probe
from core.messages import tr
from core.model.change import difference
from core.model.history import JOB
from core.model.job import Order
from core.model.limits import MAX_TERMS
from core.model.project import Project, ProjectId, derived_name
from core.model.segment import DubRows, Segments, SpeakerId
from core.model.transcript import TimedLine, with_transcript
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects, new_project_id
from core.store.recordings import Recordings
from core.store.results import Results
from core.store.series import SeriesStore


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
    inventory: Callable[[], Inventory]
    portions: Portions | None
    """This is None where nobody could listen to a dub that is under way."""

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
        project = step.project
        try:
            path = source_path(self.grants, project.settings.source)
            request = _request(project, path, step.uses[""].engine.id)
            portions = self.portions if self._may_come_in_portions(run, project) else None
            request = _as_begun(request, project) if portions else request
            if not (portions and portions.take(run, step, request, handover)):
                self._take_whole(run, step, request, handover)
        finally:
            self.events.publish(PendingChanged(project.id))

    def _may_come_in_portions(self, run: Run, project: Project) -> bool:
        """An episode's speakers are named from all their lines, and a dub that must be full needs them counted."""
        if replaces_transcript(run.job):
            return False
        is_counted = run.order.require_full_dub and self.inventory().allowance is not None
        return bool(project.settings.unfinished) or not (project.transcript or is_counted or self.series.of(project.id))

    def _take_whole(self, run: Run, step: Step, request: TranscribeRequest, handover: Handover) -> None:
        before, engine = step.project, step.uses[""].engine
        settings, results = before.settings, self.results.of(before.id)
        lines: list[TimedLine] = []
        language, pitches_hz = "", tuple[float | None, ...]()
        with unchanged_source(self.grants, settings.source):
            for heard in hear(run, engine, request, results, self.answers(before.id)):
                if not language:
                    handover.language_heard(language := request.language or heard.language)
                pitches_hz = heard.speaker_pitches_hz or pitches_hz
                lines += (timed_line(one, language) for one in heard.lines)
                self.events.publish(PendingChanged(before.id, lines=tuple(lines)))
        if not (lines := [line for line in lines if line.start_ms < settings.source.duration_ms]):
            forget(request, results)
            raise no_speech(request.source)
        same, archive_id = self._same_in_another_file(run, before, lines), new_project_id()
        with self.recordings.arriving(archive_id):
            if before.transcript:  # Linking thousands of recordings is slow, so edits go on meanwhile.
                self.recordings.copy(before, replace(before, id=archive_id))
            with self.database.transaction():
                forget(request, results)
                is_archived = self._archive(before, archive_id)
                self._replace_transcript(run, before, lines, language, pitches_hz, same)
                run.narrow(transcribe=False, name_speakers=self.series.of(before.id) is not None)
            if before.transcript and not is_archived:
                self.recordings.delete(archive_id)

    def _archive(self, before: Project, archive_id: ProjectId) -> bool:
        """Keep a copy of the project, if its lines may hold anyone's work."""
        project = self.projects.get(before.id)
        check_same_source(before, project)
        # Lines that a project had from the start came from subtitles or another project.
        worked_on = project.revision == 1 or self.history.entries(project.id, limit=1)
        is_translated = any(row.target_text for dub in project.dubs.values() for row in dub.rows.ordered)
        if not (project.transcript and (worked_on or is_translated)):
            return False
        name = derived_name(lambda name: tr("{name} (before transcribing again)", name=name), project.settings.name)
        copy = replace(project, id=archive_id, revision=1, settings=replace(project.settings, name=name))
        self.projects.create(copy, archived=True)
        self.recordings.copy(project, copy)
        return True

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
        meanwhile = difference(before, project)
        while_waiting = self.history.edited_since(project.id, run.job.created_at)
        touched = {*meanwhile.edited_ids, *while_waiting, *self.leases.segment_ids(project)}
        edited = {key for key in project.transcript if key in touched}
        deleted = Segments(
            before.transcript, DubRows(one.row for one in before.segments if one.id not in project.transcript)
        )
        lines = [line for line in lines if not deleted.between(line.start_ms, line.end_ms)]
        same = same and {number: key for number, key in same.items() if key in project.speakers}
        change = with_transcript(project, lines, language, pitches_hz=pitches_hz, keep=edited, same=same)
        installed, is_first = self.engines.installed_voices, not project.transcript
        self.history.clear(project.id)
        self.projects.save(project, with_voices(project, change, installed, run.order.named_voice, anew=is_first), JOB)
        run.warn(*stale_notice([*edited, *meanwhile.deleted_ids]))


def _request(project: Project, path: Path, model: str) -> TranscribeRequest:
    settings = project.settings
    phrases = (entry.source for dub in project.dubs.values() for entry in dub.settings.glossary)
    hints = tuple(dict.fromkeys((*settings.terms, *phrases)))[:MAX_TERMS]
    return TranscribeRequest(
        path, model, settings.audio_track, settings.source_language or None, hints, settings.speaker_count
    )


def _as_begun(request: TranscribeRequest, project: Project) -> TranscribeRequest:
    """The rest of a transcript is asked for as its start was, so that it has the same speakers and languages."""
    if not (unfinished := project.settings.unfinished):
        return request
    language = None if request.language == unfinished.detected_language else request.language
    speaker_count = unfinished.speaker_count if is_partly_there(project) else request.speaker_count
    return replace(request, language=language, speaker_count=speaker_count)
