"""Reading lines."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.envelope import verdict_json
from core.commands.fields import DubLanguage, Milliseconds, Name, ProjectRef, SegmentRef
from core.commands.idempotency import seen_in
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.engines.voice.reading.words import spoken_words
from core.errors import invalid
from core.messages import mark, tr
from core.model.limits import MAX_TEXT_LENGTH
from core.model.pace import budget_chars, least_chars
from core.model.project import Project
from core.model.review import Problem, Voicing, VoicingState, remedy, text_to_speak, translation_problem
from core.model.segment import Segment
from core.model.terms import respeller
from core.model.timing import heard_speed, timing
from core.model.verdict import is_judged
from core.model.whole_review import reviewed_lines

FieldName = Literal[
    "id",
    "window",
    "speakerName",
    "sourceText",
    "targetText",
    "configuredVoice",
    "voicing",
    "timing",
    "spokenText",
    "spoken",
    "flags",
    "delivery",
    "check",
]
_NO_LINES = mark("The project has no lines yet. See list_jobs for its transcription.")
_USUAL_FIELDS: list[FieldName] = list(get_args(FieldName)[:8])


def existing(project: Project, ids: Iterable[int]) -> list[Segment]:
    rows = {segment_id: project.segments.get(segment_id) for segment_id in ids}
    for segment_id, row in rows.items():
        if row is None:
            message = tr("There is no line {id}. Read the lines again.", id=segment_id)
            raise invalid("ids", message, rule="missingRow", operationIndex=None)
    return list(filter(None, rows.values()))


def describe(
    project: Project, row: Segment, fields: Iterable[FieldName], voicing: Callable[[Segment], Voicing]
) -> Item:
    speaker = project.speakers[row.speaker_id]
    values: dict[FieldName, Callable[[], Any]] = {
        "id": lambda: row.id,
        "window": lambda: {"startMs": row.start_ms, "endMs": row.end_ms},
        "speakerName": lambda: speaker.name,
        "sourceText": lambda: row.source_text,
        "targetText": lambda: row.target_text,
        "configuredVoice": lambda: project.dub.part(row.speaker_id).voice or None,
        "voicing": lambda: {"state": (found := voicing(row)).state, "durationMs": found.duration_ms},
        "timing": lambda: _timing(project, row, voicing(row).duration_ms),
        "spokenText": lambda: row.spoken_text,
        "spoken": lambda: {"startMs": row.spoken_start_ms, "endMs": row.spoken_end_ms},
        "flags": lambda: {
            "keepOriginal": row.keep_original,
            "doubtful": row.doubtful,
            "take": row.take,
            "ownTake": bool(row.own_take),
            "translatedBy": row.author if row.has_words else None,
            "outdated": translation_problem(row) == "outdated",
            "approved": row.approved,
            "language": row.language or project.settings.source_language or None,
            "doubtfulWords": [row.source_text[start:end] for start, end in row.doubts],
        },
        "delivery": lambda: _delivery(project, row, voicing(row)),
        "check": lambda: verdict_json(voicing(row).verdict),
    }
    asked: Item = {name: values[name]() for name in fields}
    if "targetText" not in asked:
        return asked
    marks = {
        "approved": row.approved,
        "comment": row.comment[:MAX_TEXT_LENGTH],
        "targetBreaks": row.target_breaks,
        "sourceBreaks": row.source_breaks,
    }
    return asked | {name: value for name, value in marks.items() if value}


def _delivery(project: Project, row: Segment, voicing: Voicing) -> Item:
    text = text_to_speak(row, respeller(project.dub.glossary))
    return {
        "says": text and spoken_words(text, project.language, project.dub.part(row.speaker_id).voice),
        "speed": voicing.delivery and round(heard_speed(row, voicing.delivery), 3),
        "speedSet": row.speed,
        "volumeDb": row.gain_db,
        "overlapMs": row.overlap_ms,
        "pauses": [{"startMs": one.start_ms, "endMs": one.end_ms} for one in row.pauses if one.end_ms > one.start_ms],
    }


def _timing(project: Project, row: Segment, duration_ms: int | None) -> Item:
    fit = timing(row, duration_ms) if duration_ms else None
    return {
        "requiredAcceleration": fit and round(fit.required_acceleration, 6),
        "appliedAcceleration": fit and round(fit.applied_acceleration, 6),
        "plannedEndMs": fit and fit.planned_end_ms,
        "overrunMs": fit and fit.overrun_ms,
        "budgetChars": budget_chars(project, row, row.available_ms),
        "minChars": least_chars(project, row),
    }


class Filter(Data):
    """A line must pass every filter that is given."""

    ids: Annotated[list[SegmentRef], Field(max_length=1000)] | None = None
    speaker: Name | None = None
    """The exact name."""
    voicing_state: VoicingState | None = None
    needs_acceleration: Annotated[float, Field(ge=1)] | None = None
    """Lines whose requiredAcceleration is above this. 1 finds every line that is sped up."""
    text_contains: Annotated[str, Field(max_length=1000)] | None = None
    """In the source or the translation, in any letter case."""
    time_ms: Milliseconds | None = None
    """The line with startMs <= timeMs < endMs."""
    approved: bool | None = None

    def rows(
        self, project: Project, start: int, voicing: Callable[[Segment], Voicing]
    ) -> Iterator[tuple[int, Segment]]:
        """With their positions, from `start` on."""
        segments = project.segments
        candidates: Iterable[tuple[int, Segment]] = enumerate(segments.onwards(start), start)
        if self.ids is not None or self.time_ms is not None:
            few = set(filter(None, map(segments.get, self.ids or ())))
            if self.time_ms is not None:
                playing = set(segments.between(self.time_ms, self.time_ms + 1))
                few = playing if self.ids is None else playing & few
            candidates = sorted((position, row) for row in few if (position := segments.position(row)) >= start)
        text = (self.text_contains or "").casefold()
        return (
            (position, row)
            for position, row in candidates
            if self.speaker in (None, project.speakers[row.speaker_id].name)
            and self.approved in (None, row.approved)
            and (not text or text in row.source_text.casefold() or text in row.target_text.casefold())
            and (not self.voicing_state or voicing(row).state == self.voicing_state)
            and (
                not self.needs_acceleration
                or (voicing(row).duration_ms or 0) > self.needs_acceleration * row.available_ms
            )
        )


class ListSegments(Command[Item]):
    """Read a project's lines in time order. To translate, use compact: true, and keep each text between minChars and
    budgetChars. timing.requiredAcceleration is a recording's length over its window's; at most 3 is applied, and
    overrunMs is the rest. The user's "line 4" is the fourth row, not an id.

    Voicing and timing are measured from the recordings, and their numbers are null where there is none. For a recording
    of length D in a window W, requiredAcceleration is max(1, D/W). D includes any slowing and the pauses that keep the
    line in step. Where two people spoke at once, W includes delivery.overlapMs. budgetChars is the longest translation
    that fits at a natural pace, and minChars the shortest that lasts as long as the speaker. delivery.says is the text
    as the voice reads it, with numbers in words. check is null until check_segments has heard the recording. With
    targetText come approved, comment and caption breaks, on the lines that have them.
    """

    tool = Tool("list_segments", "Read lines", read_only=True)
    exclusive = False

    project_id: ProjectRef
    language: DubLanguage = None
    fields: Annotated[list[FieldName], Field(min_length=1, max_length=20)] | None = None
    """Left out, all but spokenText, spoken (when the original was said), flags, delivery and check. id always comes."""
    filter: Filter = Field(default_factory=Filter)
    limit: Limit = 50
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        project = seen_in(context.library.projects.get(self.project_id), self.language)
        fields = [name for name in get_args(FieldName) if name in ("id", *(self.fields or _USUAL_FIELDS))]
        pager = Pager(
            self.cursor, project.revision, "segments", project.id, project.language, fields, self.filter.model_dump()
        )
        voicing = context.library.recordings.of(project).voicing
        rows = self.filter.rows(project, pager.start, voicing)
        segments, cursor = pager.page(((at, describe(project, row, fields, voicing)) for at, row in rows), self.limit)
        data = {
            "projectId": project.id,
            "language": project.language or None,
            "segments": segments,
            "nextCursor": cursor,
            "total": len(project.segments),
        }
        summary = tr("Lines in this page: {count}.", count=len(segments))
        advice = tr("To change lines, call edit_segments with this revision.") if project.segments else tr(_NO_LINES)
        return Reply(data, summary, revision=project.revision, next=more_advice(cursor) or advice)


class ReviewProject(Command[Item]):
    """List one language's lines that need attention, with their problems and remedies.

    The problems are untranslated, translationFailed, outdated (the source text is no longer translatedFrom), unvoiced,
    takeMissing, takeOutdated (an own take's text has changed), misread (see check), overrunning, tooFast (over 1.25x),
    endsEarly (by over 1 s), doubtful (perhaps misheard), glossaryMissed, commented and hardToRead (a caption). counts
    covers the whole language, and so does unchecked: the recordings that check_segments has not judged.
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
        data = {
            "projectId": project.id,
            "language": project.language or None,
            "segments": segments,
            "nextCursor": cursor,
            "counts": dict(counts),
            "unchecked": sum(one.state == "voiced" and not is_judged(one.verdict) for _, one, _ in lines),
        }
        advice = tr("Fix them with edit_segments, even_out_acceleration or revoice_segments, as the user wishes.")
        if not len(project.segments):
            advice = tr(_NO_LINES)
        elif not found:
            advice = tr("The project is ready for export_project.")
        summary = tr("Lines that need attention: {count}.", count=len(found))
        return Reply(data, summary, revision=project.revision, next=more_advice(cursor) or advice)


def _problems(segment: Segment, voicing: Voicing, problems: tuple[Problem, ...]) -> Item:
    origin: Item = {"translatedFrom": segment.translated_from} if "outdated" in problems else {}
    origin |= {"takeText": segment.take_text} if "takeOutdated" in problems else {}
    origin |= {"check": verdict_json(voicing.verdict)} if "misread" in problems else {}
    return {"problems": [{"code": problem, "remedy": remedy(problem, segment)} for problem in problems], **origin}
