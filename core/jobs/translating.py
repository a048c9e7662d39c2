"""The translation step. Results are staged as they arrive, and become one history entry however the step ends."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from itertools import groupby

from pydantic import TypeAdapter

from core.engines.providers.registry import is_remote
from core.engines.translate.interface import SourceLine, TranslateRequest, Translation
from core.engines.voice.pace import chars_per_second
from core.errors import Code, DubroomError, Notice
from core.events import PendingChanged
from core.fingerprint import fingerprint
from core.jobs import choosing, tasks
from core.jobs.run import Run, stale_notice
from core.languages import language_word, same_language
from core.messages import tr
from core.model.change import change_to
from core.model.fitting import room_ms
from core.model.history import JOB
from core.model.project import Project
from core.model.segment import Segment
from core.model.speech import speakable

_UNNOTICED_ACCELERATION = 1.15


@dataclass(frozen=True, slots=True)
class _Staged:
    before: Segment
    text: str
    language: str
    keep_original: bool = False


_STAGED = TypeAdapter(_Staged)
_TEXT = TypeAdapter(str)


def budget_chars(project: Project, segment: Segment, window_ms: int) -> int:
    """How long a translation can be and still fit this time at a natural pace."""
    pace = chars_per_second(project.settings.target_language) * project.speakers[segment.speaker_id].speed
    return max(1, round(window_ms / 1000 * pace * _UNNOTICED_ACCELERATION))


def lacks_translation(segment: Segment) -> bool:
    return bool(segment.source_text.strip()) and not segment.target_text.strip() and not segment.keep_original


def translate(run: Run, project: Project, chosen: dict[str, str]) -> None:
    """`chosen` holds the translators already settled on, by source language."""
    library, selection, target = run.library, run.order.translate, project.settings.target_language
    if selection == "missing":
        rows = list(filter(lacks_translation, project.segments))
    else:
        rows = [row for row in map(project.segments.get, selection) if row and row.source_text.strip()]
    run.enter("translating")
    pending: dict[int, str] = {}
    try:
        for batch, keep_original in _results(run, project, rows, chosen):
            found = [(project.segments.get(one.id), one.text) for one in batch]
            staged = [_Staged(row, text, target, keep_original) for row, text in found if row]
            library.results.add(_STAGED, [(_staging_key(run), one) for one in staged])
            pending |= {one.id: one.text for one in batch}
            library.events.publish(PendingChanged(project.id, translations=tuple(pending.items())))
            run.advance(len(pending) / len(rows))
        run.check()
    finally:
        apply_translations(run)
        library.events.publish(PendingChanged(project.id))
    run.narrow(translate=())
    run.advance(1)


def apply_translations(run: Run) -> None:
    """Apply what the job has staged, except to lines whose text was edited meanwhile."""
    library = run.library
    with library.database.transaction():
        staged = {one.before.id: one for one in library.results.get(_STAGED, _staging_key(run))}
        if not staged:
            return
        project = run.project()
        held = library.leases.segment_ids(project.id)
        rows: dict[int, Segment] = {}
        for segment_id, one in staged.items():
            row = project.segments.get(segment_id)
            current = row and _texts(row) == _texts(one.before) and one.language == project.settings.target_language
            if row and current and segment_id not in held:
                spoken = row.spoken_text if one.text == row.target_text else ""
                keep = row.keep_original or one.keep_original
                rows[segment_id] = replace(row, target_text=one.text, spoken_text=spoken, keep_original=keep)
        change = change_to(project, segments={row.id: row for row in rows.values()})
        label = tr("Translate one line") if len(rows) == 1 else tr("Translate {count} lines", count=len(rows))
        library.history.commit(project, change, JOB, label)
        library.results.clear(_staging_key(run))
        run.warn(*stale_notice([segment_id for segment_id in staged if segment_id not in rows]))
        if run.order.translate != "missing":
            run.narrow(translate=tuple(segment_id for segment_id in run.order.translate if segment_id not in staged))


def _results(
    run: Run, project: Project, rows: list[Segment], chosen: dict[str, str]
) -> Iterator[tuple[list[Translation], bool]]:
    """Batches, each with whether its lines must keep their original sound."""
    settings = project.settings

    def language_of(row: Segment) -> str:
        # A cue such as "(music)" is copied: a translator might drop its brackets, and then it would be read aloud.
        return (row.language or settings.source_language) if speakable(row.source_text) else settings.target_language

    for language, group in groupby(sorted(rows, key=language_of), key=language_of):
        wanted = list(group)
        copies = [Translation(row.id, row.source_text) for row in wanted]
        if same_language(language, settings.target_language):
            yield copies, False
            continue
        try:
            if language not in chosen:
                own = settings if language == settings.source_language or is_remote(settings.translator) else None
                ranked = choosing.translators(own or replace(settings, translator=""), language)
                (chosen[language],) = choosing.obtain(run, ranked, "translator")
        except DubroomError as error:
            lacking = error.code in (Code.UNSUPPORTED_LANGUAGE, Code.MODEL_NOT_INSTALLED, Code.DOWNLOAD_FAILED)
            if language == settings.source_language or not lacking:
                raise
            message = tr(
                "Some lines are in {language}, for which no translator is installed. They keep their original sound.",
                language=language_word(language),
            )
            run.warn(Notice("otherLanguageKept", message, tuple(row.id for row in wanted)))
            yield copies, True
            continue
        request = _request(project, wanted, language, chosen[language], stretched=run.order.fit)
        remote = is_remote(request.translator)
        for batch in _paid(run, request) if remote else run.stream(tasks.translate, request, run.library.models):
            yield batch, False


def _request(
    project: Project, wanted: list[Segment], language: str, translator: str, stretched: bool
) -> TranslateRequest:
    ids, settings = {row.id for row in wanted}, project.settings
    lines = tuple(
        SourceLine(
            row.id,
            row.source_text,
            project.speakers[row.speaker_id].name,
            budget_chars(project, row, room_ms(project, row) if stretched else row.window_ms),
            row.id in ids,
        )
        for row in project.segments
        if row.source_text.strip()
    )
    target = settings.target_language
    return TranslateRequest(translator, language, target, lines, settings.notes, settings.glossary, settings.terms)


def _paid(run: Run, request: TranslateRequest) -> Iterator[list[Translation]]:
    """A provider's results are kept by their input, so that none is paid for twice."""
    results, lines = run.library.results, request.lines
    shared = fingerprint(astuple(replace(request, lines=())))
    keys = {
        line.id: "paid:"
        + fingerprint(
            shared, line.text, line.speaker, line.budget_chars, [one.text for one in lines[max(0, at - 1) : at + 2]]
        )
        for at, line in enumerate(lines)
        if line.wanted
    }
    known = {line_id: texts[0] for line_id, key in keys.items() if (texts := results.get(_TEXT, key))}
    yield [Translation(line_id, text) for line_id, text in known.items()]
    if len(known) < len(keys):
        rest = tuple(replace(line, wanted=False) if line.id in known else line for line in lines)
        for batch in run.own(run.library.providers.translate(replace(request, lines=rest), run.stop)):
            results.add(_TEXT, [(keys[one.id], one.text) for one in batch])
            yield batch


def _texts(segment: Segment) -> tuple[str, str, str]:
    return segment.source_text, segment.target_text, segment.spoken_text


def _staging_key(run: Run) -> str:
    return f"staged:{run.job.id}"
