"""Translation. Results are staged as they arrive, and become one history entry however the step ends.

A line that can't be translated is marked as failed. It keeps its original sound, and the next Dub tries it again.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from pydantic import TypeAdapter

from core.access.leases import Leases
from core.dubbing.inventory import Inventory
from core.dubbing.source_lines import by_language, characters_sent, in_same_sentences, joins_lines, source_lines
from core.dubbing.stages.base import Download, Handover, Stage, Step, Use, require_language, selected, stale_notice
from core.engines.models import catalog
from core.engines.providers.answers import Answers
from core.engines.translate.echoes import WORD, may_be_untranslated, names_in
from core.engines.translate.interface import TranslateRequest, Translation
from core.errors import Code, DubroomError, Notice
from core.events import Events, PendingChanged
from core.fingerprint import fingerprint
from core.jobs.run import Run
from core.languages import language_name, language_word, same_language
from core.messages import tr
from core.model.change import Change, with_rows
from core.model.fitting import room_ms
from core.model.history import JOB
from core.model.job import MODELS, Order
from core.model.lyrics import UNKNOWN_LYRICS
from core.model.pace import budget_chars, least_chars
from core.model.project import Project
from core.model.review import awaits_translator, translation_problem
from core.model.segment import Segment
from core.model.speech import speakable
from core.store.database import Database
from core.store.history import History
from core.store.projects import Projects
from core.store.results import Results

_NO_TRANSLATOR = (Code.UNSUPPORTED_LANGUAGE, Code.MODEL_NOT_INSTALLED, Code.DOWNLOAD_FAILED)


@dataclass(frozen=True, slots=True)
class _Staged:
    """A result, with the texts that its line had when it was asked for."""

    id: int
    source_text: str
    target_text: str
    spoken_text: str
    language: str
    text: str
    """This is empty if the translator failed, or if the source text is."""
    translated_from: str | None = None
    """This changes if somebody confirms the line. It is None in a result that an earlier Dubroom staged."""

    def still_fits(self, segment: Segment) -> bool:
        is_confirmed = self.translated_from not in (None, segment.translated_from)
        return not is_confirmed and _texts(segment) == (self.source_text, self.target_text, self.spoken_text)


_STAGED = TypeAdapter(_Staged)


@dataclass(frozen=True, slots=True)
class Translate(Stage):
    reported_as = "translating"
    share = 14
    fulfils = ("translate", "again", "replaceable")

    database: Database
    projects: Projects
    history: History
    results: Results
    answers: Callable[[str], Answers]
    leases: Leases
    events: Events

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.translate:
            return None
        require_language(project.language, "targetLanguage")
        if order.transcribe:
            return _before_recognition(project, order, inventory)
        if not (segments := segments_to_translate(project, order)):
            return None
        main, named = project.settings.source_language, project.dub.translator
        uses: dict[str, Use] = {}
        warnings: tuple[Notice, ...] = ()
        for source, group in by_language(project, segments):
            if same_language(source, project.language):
                continue
            require_language(source, "sourceLanguage")
            # A named model has its own pairs, so lines in a third language get the best one for theirs.
            own = named if source == main or not catalog.find_model(named) else ""
            try:
                engine, notices = inventory.translator(own, source, project.language, order)
            except DubroomError as error:
                if source == main or error.code not in _NO_TRANSLATOR:
                    raise
                notices = (_no_translator_notice(source, group),)
            else:
                uses[source] = Use(engine, characters_sent(project, group, source, engine.id))
            warnings += notices
        return Step(project, tuple(segments), uses, warnings)

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        project, staging = step.project, self.results.of(step.project.id)
        rewritten = _rewritten(step.segments, run.order)
        segments: dict[int, Segment] = {segment.id: segment for segment in step.segments if segment.id not in rewritten}
        pending: dict[int, str] = {}
        try:
            for batch in self._results(run, step, list(segments.values())):
                found = ((segments.get(one.id), one.text) for one in batch)
                staged = (
                    _Staged(one.id, *_texts(one), project.language, text, one.translated_from)
                    for one, text in found
                    if one
                )
                staging.append(_STAGED, _staging_key(run), staged)
                pending |= {one.id: one.text for one in batch}
                self.events.publish(PendingChanged(project.id, (), tuple(pending.items()), project.language))
                run.advance(len(pending) / len(segments))
                if project.language not in self.projects.get(project.id).dubs:
                    return
            run.check()
        finally:
            self.apply_staged(run)
            self.events.publish(PendingChanged(project.id))
        run.warn(*stale_notice(rewritten))

    def in_draft(self, run: Run, step: Step) -> tuple[Change, tuple[Notice, ...]]:
        """A line that fails is tried again, and warned of, when the stage runs on the whole project."""
        texts: dict[int, str] = {}
        for batch in self._results(run, step, list(step.segments)):
            texts |= {one.id: one.text for one in batch}
            run.advance(len(texts) / len(step.segments))
        run.check()
        translated = [_with_translation(one, texts[one.id]) for one in step.segments if one.id in texts]
        return with_rows(step.project, translated), _unchanged_notice(step.project, translated)

    def apply_staged(self, run: Run) -> None:
        """Apply what the job has staged, except to lines whose text was edited meanwhile."""
        staging = self.results.of(run.job.project_id or "")
        with self.database.transaction():
            staged = staging.appended(_STAGED, _staging_key(run))
            for language, results in groupby(staged, key=lambda one: one.language):
                self._apply(run, language, list(results))
            staging.clear(_staging_key(run))
            if staged and run.order.translate != "missing":
                done = {one.id for one in staged}
                run.narrow(translate=tuple(key for key in run.order.translate if key not in done))

    def _apply(self, run: Run, language: str, staged: list[_Staged]) -> None:
        project = self.projects.get(run.job.project_id or "")
        if language not in project.dubs:
            return
        project = project.in_language(language)
        held, translated, failed, stale = self.leases.segment_ids(project), [], [], []
        for one in staged:
            segment = project.segments.get(one.id)
            if not (segment and one.still_fits(segment)) or segment.approved or one.id in held:
                stale.append(one.id)
                continue
            if not one.text and speakable(one.source_text):
                failed.append(one.id)
                if segment.has_words and not awaits_translator(segment):
                    continue  # A failure never takes the place of a translation that can be used or confirmed.
            translated.append(_with_translation(segment, one.text))
        count = len(translated)
        label = tr("Translate one line") if count == 1 else tr("Translate {count} lines", count=count)
        label += f" ({language_name(language)})" if len(project.dubs) > 1 else ""
        self.history.commit(project, with_rows(project, translated), JOB, label)
        run.warn(*stale_notice(stale), *([failure_notice(tuple(failed))] if failed else []))
        run.warn(*_unchanged_notice(project, translated))

    def _results(self, run: Run, step: Step, segments: list[Segment]) -> Iterator[list[Translation]]:
        project = step.project
        for source, group in by_language(project, segments):
            if use := step.uses.get(source):
                request = _request(project, group, source, use.engine.id, run.order)
                yield from use.engine.run(request, run, self.answers(project.id))
            else:
                is_copy = same_language(source, project.language)
                yield [Translation(one.id, one.source_text if is_copy else "") for one in group]


def segments_to_translate(project: Project, order: Order) -> list[Segment]:
    """The lines that the order asks for, and the engine's other shares of their sentences, which must change too."""
    segments = (
        one for one in selected(project, order.translate) if one.source_text != UNKNOWN_LYRICS and not one.approved
    )
    asked = [one for one in segments if awaits_translator(one) or (order.again and one.source_text.strip())]
    shares: dict[int, Segment] = {one.id: one for one in project.segments if _is_engines_share(one)} if asked else {}
    for one in asked:
        shares.pop(one.id, None)
    if not (shares and joins_lines(project.dub.translator)):
        return asked
    return asked + [shares[key] for key in sorted(in_same_sentences(project, asked)) if key in shares]


def _with_translation(segment: Segment, text: str) -> Segment:
    """Somebody's spoken text stays for as long as the translation that it was written for."""
    spoken = segment.spoken_text if text == segment.target_text else ""
    author = segment.author if spoken else "engine"
    return segment._replace(target_text=text, spoken_text=spoken, translated_from=segment.source_text, author=author)


def _is_engines_share(segment: Segment) -> bool:
    """Words that somebody has approved, or recorded in their own voice, are no longer the engine's to change."""
    return segment.author == "engine" and segment.has_words and not (segment.own_take or segment.approved)


def failure_notice(segment_ids: tuple[int, ...]) -> Notice:
    message = tr("Some lines could not be translated. Those with no translation keep their original sound.")
    return Notice("translationFailed", message, segment_ids)


def _unchanged_notice(project: Project, translated: list[Segment]) -> tuple[Notice, ...]:
    kept = (*project.settings.terms, *(entry.target for entry in project.dub.glossary))
    names = names_in(line.source_text for line in project.transcript.values())
    names.update(WORD.findall(" ".join((*kept, *(speaker.name for speaker in project.speakers.values()))).lower()))
    ids = sorted(
        one.id
        for source, group in by_language(project, translated)
        for one in group
        if not same_language(source, project.language) and may_be_untranslated(one.target_text, one.source_text, names)
    )
    message = tr("Some short lines came back from the translator unchanged. Correct those that are not names.")
    return (Notice("translationUnchanged", message, tuple(ids)),) if ids else ()


def outdated_notice(project: Project, order: Order) -> Notice | None:
    """Names the outdated lines that the order leaves: what somebody wrote, and what changed after it was translated."""
    left = (one for one in project.segments if one.author != "engine" or not order.translate)
    ids = tuple(one.id for one in left if translation_problem(one) == "outdated")
    message = tr(
        "The source text of some lines changed after they were translated. Correct, confirm or translate them."
    )
    return Notice("translationsOutdated", message, ids) if ids else None


def _before_recognition(project: Project, order: Order, inventory: Inventory) -> Step:
    source, named = project.settings.source_language, project.dub.translator
    if same_language(source, project.language):
        message = tr(
            "The video is already in {language}, so its lines are only voiced.", language=language_word(source)
        )
        return Step(project, warnings=(Notice("sameLanguage", message),))
    engine, warnings = inventory.translator(named, source, project.language, order)
    if source or named == engine.id:
        return Step(project, uses={source: Use(engine)}, warnings=warnings)
    name, model = tr("A translator for the detected language, if needed"), engine.download
    return Step(
        project, resources=(MODELS,), possible_downloads=(Download(name, model.size_bytes, False),) if model else ()
    )


def written_by_hand(segments: Iterable[Segment]) -> dict[int, str]:
    """A fingerprint of the words of each line that a person or an assistant wrote."""
    written = (segment for segment in segments if segment.has_words and segment.author != "engine")
    return {segment.id: fingerprint(segment.target_text, segment.spoken_text)[:8] for segment in written}


def _rewritten(segments: Iterable[Segment], order: Order) -> set[int]:
    """The lines whose translation somebody wrote after the order was given."""
    if order.replaceable is None:
        return set()
    return {key for key, words in written_by_hand(segments).items() if order.replaceable.get(key) != words}


def _request(project: Project, wanted: list[Segment], source: str, translator: str, order: Order) -> TranslateRequest:
    ids, settings = {segment.id for segment in wanted}, project.settings
    lines = tuple(
        replace(
            line,
            budget_chars=budget_chars(project, segment, room_ms(project, segment) if order.fit else segment.window_ms),
            wanted=segment.id in ids,
            least_chars=least_chars(project, segment) if order.fit else 0,
        )
        for segment, line in source_lines(project)
    )
    guidance = settings.notes, project.dub.glossary, settings.terms
    return TranslateRequest(translator, source, project.language, lines, *guidance, order.again)


def _no_translator_notice(language: str, segments: list[Segment]) -> Notice:
    message = tr(
        "Some lines are in {language}, for which no translator is installed. They keep their original sound.",
        language=language_word(language),
    )
    return Notice("otherLanguageKept", message, tuple(segment.id for segment in segments))


def _texts(segment: Segment) -> tuple[str, str, str]:
    return segment.source_text, segment.target_text, segment.spoken_text


def _staging_key(run: Run) -> str:
    return f"staged:{run.job.id}"
