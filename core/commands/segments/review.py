"""Listing the lines that need attention."""

from collections import Counter

from core.commands.advice import TRANSLATE_ADVICE, no_lines_advice, unfinished_advice, unfinished_notices
from core.commands.base import Command, Context, Reply, Tool
from core.commands.envelope import unfinished_json, verdict_json
from core.commands.fields import DubLanguage, ProjectRef
from core.commands.idempotency import seen_in
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.segments.reading import FieldName, describe, doubtful_words
from core.messages import mark, tr
from core.model.review import Problem, Voicing, remedy
from core.model.segment import Segment
from core.model.verdict import is_judged
from core.model.whole_review import reviewed_lines

_HOW_TO_SLOW = mark("Shorten a fast line to its budgetChars, unless even_out_acceleration finds it a pause.")
_HINTS: dict[Problem, str] = {
    "overrunning": _HOW_TO_SLOW,
    "tooFast": _HOW_TO_SLOW,
    "doubtful": mark("To confirm a doubtful line, set its sourceText as it is."),
    "misread": mark("To accept a misread line, call check_segments with its id and accept: true."),
}


class ReviewProject(Command[Item]):
    """List one language's lines that need attention, with their problems and remedies. tooFast is over 1.25x, endsEarly
    is by over 1 s, and doubtful is perhaps misheard.

    outdated means that the source text is no longer translatedFrom, and takeOutdated that an own take's text has
    changed. A misread line has what was heard in check, and hardToRead is about its caption. counts covers the whole
    language, and so does unchecked: the recordings that check_segments has not judged.
    """

    tool = Tool("review_project", "Review a project", read_only=True)
    exclusive = False

    project_id: ProjectRef
    language: DubLanguage = None
    problem: Problem | None = None
    """Only the lines with this problem."""
    limit: Limit = 50
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        project = seen_in(context.library.projects.get(self.project_id), self.language)
        pager = Pager(self.cursor, project.revision, "review", project.id, project.language, self.problem)
        voicing = context.library.recordings.of(project).voicing
        lines = reviewed_lines(project, voicing)
        found = [(position, line) for position, line in enumerate(lines) if line.problems]
        fields: list[FieldName] = ["id", "window", "sourceText", "targetText", "timing"]
        items = (
            (position, describe(project, line.segment, fields, voicing) | _problems(*line))
            for position, line in found
            if position >= pager.start and self.problem in (None, *line.problems)
        )
        segments, cursor = pager.page(items, self.limit)
        counts = Counter(problem for _, line in found for problem in line.problems)
        verdicts = [one.verdict for _, one, _ in lines if one.state == "voiced"]
        data = {
            "projectId": project.id,
            "language": project.language or None,
            "segments": segments,
            "nextCursor": cursor,
            "counts": dict(counts),
            "unchecked": sum(not is_judged(verdict) for verdict in verdicts),
            **unfinished_json(project.settings),
        }
        summary = tr("Lines that need attention: {count}.", count=len(found))
        if self.problem:
            summary += " " + tr("With {problem}: {count}.", problem=self.problem, count=counts[self.problem])
        if any(verdict and not is_judged(verdict) for verdict in verdicts):
            summary += " " + tr("Some stay unchecked, because the recogniser can't follow their voice.")
        advice = _advice(counts, None in verdicts) if lines else no_lines_advice(context.library, project.id)
        warnings = unfinished_notices(project)
        if project.settings.unfinished:
            advice = unfinished_advice(context.library, project.id)
        return Reply(data, summary, revision=project.revision, warnings=warnings, next=more_advice(cursor) or advice)


def _advice(counts: Counter[Problem], can_listen_back: bool) -> str:
    """It names the earliest step that is lacking, since each of them makes work for the next."""
    if counts["untranslated"]:
        return tr(TRANSLATE_ADVICE)
    if counts["outdated"] or counts["takeMissing"] or counts["takeOutdated"]:
        return tr("Apply the remedies with edit_segments before you export.")
    if counts["unvoiced"]:
        return tr("If the user asks, call revoice_segments with missing: true. Then review again, for the timing.")
    if counts:
        advice = tr("Apply the remedies with edit_segments, as the user wishes. None of this blocks export_project.")
        hints = dict.fromkeys(tr(text) for problem, text in _HINTS.items() if counts[problem])
        return " ".join([advice, *hints])
    ready = tr("The project is ready for export_project.")
    return f"{ready} {tr('To listen back first, call check_segments.')}" if can_listen_back else ready


def _problems(segment: Segment, voicing: Voicing, problems: tuple[Problem, ...]) -> Item:
    origin: Item = {"translatedFrom": segment.translated_from} if "outdated" in problems else {}
    origin |= {"takeText": segment.take_text} if "takeOutdated" in problems else {}
    origin |= {"doubtfulWords": doubtful_words(segment)} if "doubtful" in problems and segment.doubts else {}
    origin |= {"check": verdict_json(voicing.verdict)} if "misread" in problems else {}
    return {"problems": [{"code": problem, "remedy": remedy(problem, segment)} for problem in problems], **origin}
