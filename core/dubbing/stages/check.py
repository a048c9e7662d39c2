"""Listening back. A verdict is kept with its recording, so checking changes nothing in the project."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from core.dubbing.inventory import Inventory
from core.dubbing.stages.base import Handover, Stage, Step, Use, require_language, selected
from core.engines.check.interface import CHECKER, CheckRequest, Finding, Reading
from core.engines.models import catalog
from core.engines.models.whisper_languages import whisper_code
from core.engines.providers.answers import Answers
from core.errors import DubroomError, Notice
from core.events import Events, RecordingsChanged
from core.jobs.run import Run
from core.languages import language_word
from core.messages import tr
from core.model.job import Order
from core.model.project import Project
from core.model.verdict import ENOUGH_RECORDINGS, USUAL_MISMATCH, Verdict, VerdictOutcome, is_unintelligible
from core.store.recordings import Recordings
from core.store.verdicts import RecordedLine, keep_verdict, recorded_lines


@dataclass(frozen=True, slots=True)
class Check(Stage):
    reported_as = "checking"
    share = 45
    fulfils = ("check",)

    recordings: Recordings
    answers: Callable[[str], Answers]
    events: Events

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.check:
            return None
        require_language(project.language, "targetLanguage")
        if unknown := _unknown_language_notice(project.language):
            return Step(project, warnings=(unknown,))
        named = project.settings.model
        is_named = catalog.find_model(named) and inventory.stands(CHECKER, named, order)
        ranked = [named] if is_named else [one.id for one in catalog.recognisers(inventory.engines.models.is_installed)]
        lines = list(recorded_lines(inventory.recordings(project), selected(project, order.check)))
        if order.transcribe or order.voice or any(not line.verdict or line.verdict.is_open for line in lines):
            engine, warnings = inventory.best(CHECKER, ranked, order)
            return Step(project, uses={"": Use(engine)}, warnings=warnings)
        return None

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        if not step.uses:
            return
        project, engine = step.project, step.uses[""].engine
        recordings = self.recordings.of(project)
        lines = list(recorded_lines(recordings, project.segments))
        chosen = {segment.id for segment in selected(project, run.order.check)}
        mismatches: dict[str, list[float]] = defaultdict(list)
        sharing: dict[Reading, list[RecordedLine]] = defaultdict(list)
        for line in lines:
            if line.verdict and line.verdict.recogniser == engine.id:
                mismatches[_reader(line)].append(line.verdict.mismatch)
            elif line.segment.id in chosen and (not line.verdict or line.verdict.is_open):
                sharing[Reading(line.path, line.text)].append(line)

        def keep(finding: Finding) -> None:
            alike = sharing[finding.reading]
            keep_verdict(finding.reading.path, _verdict(finding, engine.id, mismatches[_reader(alike[0])]))
            self.events.publish(RecordingsChanged(project.id, project.language, tuple(one.segment.id for one in alike)))

        # A voice's first flags wait until enough of it has been heard to tell whether it is understood at all.
        waiting: dict[str, list[Finding]] = defaultdict(list)
        request = CheckRequest(engine.id, project.language, tuple(sharing))
        for done, finding in enumerate(engine.run(request, run, self.answers(project.id)) if sharing else (), 1):
            reader = _reader(sharing[finding.reading][0])
            mismatches[reader].append(finding.mismatch)
            if _is_unclear(finding):
                waiting[reader].append(finding)
            else:
                keep(finding)
            for flagged in waiting.pop(reader, ()) if len(mismatches[reader]) >= ENOUGH_RECORDINGS else ():
                keep(flagged)
            run.report(done / len(sharing))
        for flagged in (finding for findings in waiting.values() for finding in findings):
            keep(flagged)
        run.warn(*_notices(project, list(recorded_lines(recordings, selected(project, run.order.check))), engine.name))


def _reader(line: RecordedLine) -> str:
    """Each speaker's own takes count as one voice."""
    return line.voice or str(line.segment.speaker_id)


def _is_unclear(finding: Finding) -> bool:
    """A recording gets the benefit of Whisper's doubt only if Whisper understands its voice."""
    return finding.misread or finding.mismatch > USUAL_MISMATCH


def _verdict(finding: Finding, recogniser: str, mismatches_of_voice: Sequence[float]) -> Verdict:
    text, mismatch = finding.reading.text, round(finding.mismatch, 3)
    if _is_unclear(finding) and is_unintelligible(mismatches_of_voice):
        return Verdict("unintelligible", text, recogniser, mismatch, finding.heard)
    if not finding.misread:
        return Verdict("passed", text, recogniser, mismatch)
    return Verdict("misread", text, recogniser, mismatch, finding.heard, finding.missed)


def _unknown_language_notice(language: str) -> Notice | None:
    try:
        whisper_code(language)
    except DubroomError:
        message = tr(
            "The recogniser doesn't know {language}, so no line was checked. Ask someone who speaks it to listen.",
            language=language_word(language),
        )
        return Notice("languageNotChecked", message)
    return None


def _notices(project: Project, lines: Sequence[RecordedLine], recogniser: str) -> Iterable[Notice]:
    def found(outcome: VerdictOutcome) -> list[RecordedLine]:
        return [line for line in lines if line.verdict and line.verdict.outcome == outcome]

    if misread := found("misread"):
        message = tr("Lines that seem misread: {count} of {total}.", count=len(misread), total=len(lines))
        yield Notice("linesMisread", message, tuple(line.segment.id for line in misread))
    unjudged: dict[str, list[int]] = defaultdict(list)
    for line in found("unintelligible"):
        name = project.speakers[line.segment.speaker_id].name
        unjudged[line.voice or tr("the own takes of {speaker}", speaker=name)].append(line.segment.id)
    for voice, ids in unjudged.items():
        message = tr(
            "{recogniser} understands too little of {voice} to check it. Lines left unchecked: {count}. Choose a "
            "clearer voice or a larger recogniser, or ask someone who speaks the language to listen.",
            recogniser=recogniser,
            voice=voice,
            count=len(ids),
        )
        yield Notice("voiceNotUnderstood", message, tuple(ids))
