"""A project's first dub, made in portions that can be heard and edited while the rest goes on.

A portion is translated, voiced and fitted in a draft, which is a project that is never stored. Its lines then join the
real project together, beneath its history, so no edit is overwritten and none of this is ever undone. The project's
`unfinished` says what is left. A video that is heard whole at the first go has no use for portions.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from core.access.grants import Grants
from core.access.sources import unchanged_source
from core.dubbing.casting import with_voices
from core.dubbing.frontier import Finish, Hear, front_ms, next_work
from core.dubbing.heard_lines import HeardStretches, forget
from core.dubbing.source_lines import source_lines
from core.dubbing.stages.base import Handover, Step, stale_notice
from core.engines.engine import Engines
from core.engines.providers.answers import Answers
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.translate.passages import passages
from core.errors import Code, DubroomError, Notice
from core.events import Events, PendingChanged
from core.jobs.run import Run
from core.languages import language_word, same_language
from core.messages import tr
from core.model.change import Change, with_rows
from core.model.history import JOB
from core.model.job import MODELS
from core.model.portions import Portion, numbered, with_portion
from core.model.project import Dub, Project, Unfinished
from core.model.segment import DubRows
from core.model.spans import Span
from core.model.transcript import TimedLine, with_transcript
from core.model.windows import blank_rows
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects
from core.store.results import Results
from core.store.series import SeriesStore

_CONTEXT_LINES = 4
"""A draft has this many lines on each side of its portion, for the translator to read and for fitting to respect."""
_FIRST_DRAFT_ID = 2**30
"""A draft's ids are far above any real line's, so that no event about them is taken for one about the project."""


@dataclass(slots=True)
class _Listener:
    time_ms: int = 0
    hearing: tuple[Run, int] | None = None
    """The job that is recognising, and the front that it is working from."""


@dataclass(frozen=True, slots=True)
class Portions:
    database: Database
    projects: Projects
    history: History
    series: SeriesStore
    results: Results
    answers: Callable[[str], Answers]
    grants: Grants
    engines: Engines
    events: Events
    _listeners: dict[str, _Listener] = field(default_factory=dict, init=False)
    _steering: threading.Lock = field(default_factory=threading.Lock, init=False)

    def jump(self, project: Project, time_ms: int) -> None:
        """Dub from this time onwards next. Recognition that is under way elsewhere breaks off."""
        with self._steering:
            if (listener := self._listeners.get(project.id)) and (unfinished := project.settings.unfinished):
                listener.time_ms = time_ms
                if listener.hearing and front_ms(unfinished.spans, time_ms) != listener.hearing[1]:
                    listener.hearing[0].enough.set()

    def take(self, run: Run, step: Step, request: TranscribeRequest, handover: Handover) -> bool:
        """Whether it has finished the transcript. If not, what it has heard is saved for the ordinary way."""
        project = step.project
        heard = HeardStretches(request, self.results.of(project.id), project.settings.source.duration_ms)
        listener = self._listeners[project.id] = _Listener()
        try:
            if heard.language:
                handover.language_heard(heard.language)
            if not (is_partly_there(project) or self._begin(run, step, heard, handover)):
                return False
            project = self._now(step)
            # Once the project has lines, casting must see their recordings, so that a voice that was heard stays.
            so_far = heard.within((0, project.settings.source.duration_ms))
            handover.cast(project if project.transcript else self._draft(project, so_far))
            while (project := self._now(step)).settings.unfinished:
                run.check()
                run.warn(*_language_notice(project, heard))
                self._announce(project, heard)
                work = self._next(project, heard, listener.time_ms)
                if isinstance(work, Finish):
                    self._finish(run, project, heard, work, handover)
                else:
                    handover.resume_hearing(project)
                    self._hear(run, step, heard, work, handover)
            with self.database.transaction():
                forget(request, self.results.of(project.id))
                run.narrow(transcribe=False, name_speakers=self.series.of(project.id) is not None)
            return True
        finally:
            del self._listeners[project.id]

    def _begin(self, run: Run, step: Step, heard: HeardStretches, handover: Handover) -> bool:
        """Hear the first lines. If there is more to come, the project gets its speakers and becomes unfinished."""
        whole = (0, step.project.settings.source.duration_ms)
        while heard.spans != [whole] and not heard.within(whole):
            # With no sentences to finish, the work is always to hear what follows.
            work = next_work([whole], heard.spans, lambda _: [], 0)
            assert isinstance(work, Hear)
            self._hear(run, step, heard, work, handover)
        with self.database.transaction():
            project = self._now(step)
            if heard.spans == [whole] or project.transcript:
                heard.hand_over()
                return False
            detected = "" if heard.request.language else heard.language
            unfinished = Unfinished((whole,), heard.request.speaker_count, detected)
            change = with_transcript(
                project, heard.within(whole), heard.language, pitches_hz=heard.pitches_hz, unfinished=unfinished
            )
            # The lines only tell casting how fast each speaker is. They come later, with their portions.
            change = with_voices(project, change, self.engines.installed_voices, run.order.named_voice, anew=True)
            self.history.clear(project.id)
            self.projects.save(project, replace(change, lines={}, rows={}), JOB)
        return True

    def _next(self, project: Project, heard: HeardStretches, listener_ms: int) -> Hear | Finish:
        def sentences(span: Span) -> list[list[TimedLine]]:
            lines = {_draft_id(line): line for line in heard.within(span)}
            said = [line for _, line in source_lines(self._draft(project, list(lines.values())))]
            return [[lines[one.id] for one in group] for group in passages(said, heard.language)]

        return next_work(project.unfinished_spans, heard.spans, sentences, listener_ms)

    def _hear(self, run: Run, step: Step, heard: HeardStretches, work: Hear, handover: Handover) -> None:
        project, engine = self._now(step), step.uses[""].engine
        listener, duration_ms = self._listeners[project.id], project.settings.source.duration_ms
        request = replace(heard.request, resume_ms=work.resume_ms, stretch=work.stretch)
        run.work_on("", 0, 1)
        run.enter("transcribing")
        with self._steering:
            if project.settings.unfinished:
                listener.hearing = run, front_ms(project.unfinished_spans, listener.time_ms)
        try:
            with unchanged_source(self.grants, project.settings.source):
                for batch in engine.run(request, run, self.answers(project.id)):
                    is_first = not heard.language
                    heard.add(replace(batch, from_ms=max(batch.from_ms, work.resume_ms)))
                    if is_first:
                        handover.language_heard(heard.language)
                    self._announce(project, heard)
                    run.advance(max(heard.heard_ms, _finished_ms(project)) / duration_ms)
            run.check()
        finally:
            with self._steering:
                listener.hearing = None
                run.enough.clear()
        if engine.resource != MODELS:  # A provider hears all the rest, and says nothing of the silence at the end.
            heard.add(Heard(heard.language, (), duration_ms, 1, from_ms=work.resume_ms))

    def _finish(self, run: Run, project: Project, heard: HeardStretches, work: Finish, handover: Handover) -> None:
        indexes = {_draft_id(line): index for index, line in enumerate(work.lines)}
        draft, notices = self._dubbed(project, heard, work, handover)
        rows = {indexes[row.id]: row for row in draft.dubs[draft.language].rows.ordered if row.id in indexes}
        portion = Portion(work.span, work.lines, draft.language, rows)

        def arrival(state: Project) -> Change:
            # Undo may bring back a source that has been replaced, in which these lines were never said.
            return with_portion(state, portion, real_id) if _sound_of(state) == _sound_of(draft) else Change()

        with self.database.transaction():
            project = self.projects.get(project.id)
            real_id = self.history.unused_id(project)
            check_same_source(draft, project)
            project = self.history.commit_beneath(project, arrival, portion.span, JOB)
        if dub := project.dubs.get(draft.language):
            landed = filter(None, map(dub.rows.get, range(real_id, real_id + len(indexes))))
            handover.fitted.setdefault(draft.language, {}).update((row.id, row) for row in landed)
        displaced = (line for key, line in enumerate(work.lines, real_id) if key not in project.transcript)
        in_the_way = (one for line in displaced for one in project.segments.between(line.start_ms, line.end_ms))
        run.warn(*stale_notice({one.id for one in in_the_way}))
        for notice in notices:
            own = tuple(real_id + indexes[key] for key in notice.segment_ids if key in indexes)
            run.warn(replace(notice, segment_ids=own))

    def _dubbed(
        self, project: Project, heard: HeardStretches, work: Finish, handover: Handover
    ) -> tuple[Project, list[Notice]]:
        """The portion's draft, once dubbed. If its voices change meanwhile, the same words are voiced again."""
        around, ids = heard.within(work.span, _CONTEXT_LINES), tuple(map(_draft_id, work.lines))
        length_ms = work.span[1] - work.span[0]
        place = _finished_ms(project) / length_ms, project.settings.source.duration_ms / length_ms
        draft, notices = self._draft(project, around), list[Notice]()
        while True:
            dubbed, found = handover.dub(draft, ids, place)
            notices += found
            now = self.projects.get(project.id)
            check_same_source(project, now)
            if dubbed.language not in now.dubs:
                return dubbed, notices
            draft = self._draft(now, around).in_language(dubbed.language)
            if (draft.dub, draft.transcript) == (dubbed.dub, dubbed.transcript):
                return dubbed, notices
            draft = _with_words(draft, dubbed)

    def _draft(self, project: Project, lines: list[TimedLine]) -> Project:
        """The project with only these lines, which are blank in every language."""
        transcript = numbered(project, lines, map(_draft_id, lines))
        rows = DubRows(blank_rows(transcript.values(), project.settings.source.duration_ms))
        dubs = {language: Dub(dub.settings, rows) for language, dub in project.dubs.items()}
        return replace(project, transcript=transcript, dubs=dubs)

    def _now(self, step: Step) -> Project:
        project = self.projects.get(step.project.id)
        check_same_source(step.project, project)
        return project

    def _announce(self, project: Project, heard: HeardStretches) -> None:
        spans = project.unfinished_spans or [(0, project.settings.source.duration_ms)]
        self.events.publish(PendingChanged(project.id, tuple(line for span in spans for line in heard.within(span))))


def is_partly_there(project: Project) -> bool:
    """Whether the rest of a transcript has a start to agree with. One that stopped before any portion begins anew."""
    return bool(project.settings.unfinished and (project.transcript or _finished_ms(project)))


def check_same_source(before: Project, now: Project) -> None:
    if now.settings.source == before.settings.source:
        return
    if now.settings.unfinished:  # Transcribing again would erase the work that has been done on its lines.
        message = tr("The project's source was replaced meanwhile. Its lines are kept, and Dub finishes it.")
    else:
        message = tr("The project's source was replaced meanwhile. Transcribe it again.")
    raise DubroomError(Code.SOURCE_CHANGED, message)


def _draft_id(line: TimedLine) -> int:
    """It is the same however the portions are cut, because an answer that comes after a cancel is kept under it."""
    return _FIRST_DRAFT_ID + line.start_ms


def _with_words(blank: Project, dubbed: Project) -> Project:
    """A draft that has the other's translations, and is yet to be fitted."""
    pairs = ((one, said) for one in blank.segments if (said := dubbed.segments.get(one.id)))
    worded = (
        one._replace(target_text=said.target_text, translated_from=said.translated_from, author=said.author)
        for one, said in pairs
    )
    return with_rows(blank, worded).apply(blank)


def _sound_of(project: Project) -> tuple[str, int]:
    """What tells one source from another, wherever its file lies."""
    return project.settings.source.digest, project.settings.source.duration_ms


def _language_notice(project: Project, heard: HeardStretches) -> tuple[Notice, ...]:
    if not heard.language or same_language(heard.language, project.settings.source_language):
        return ()
    message = tr(
        "The source language was changed while the job ran, and its lines were still heard as {language}. To hear "
        "them in the new language, transcribe again.",
        language=language_word(heard.language),
    )
    return (Notice("sourceLanguageChanged", message),)


def _finished_ms(project: Project) -> int:
    left_ms = sum(end_ms - start_ms for start_ms, end_ms in project.unfinished_spans)
    return project.settings.source.duration_ms - left_ms if left_ms else 0
