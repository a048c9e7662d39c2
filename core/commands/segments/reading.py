"""Reading lines."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from core.commands.advice import no_lines_advice, unfinished_advice
from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.envelope import cost, unfinished_json, verdict_json
from core.commands.fields import EXPLAINED, DubLanguage, Milliseconds, Name, ProjectRef, SegmentRef
from core.commands.idempotency import seen_in
from core.commands.paging import MOST_IN_A_PAGE, CursorText, Item, Limit, Pager, more_advice
from core.engines.voice.reading.words import spoken_words
from core.errors import invalid
from core.messages import tr
from core.model.glossary import respeller
from core.model.limits import MAX_TEXT_LENGTH
from core.model.pace import budget_chars, least_chars
from core.model.project import Project
from core.model.review import Voicing, VoicingState, text_to_speak, translation_problem
from core.model.segment import Segment
from core.model.timing import heard_speed, timing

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
_COMPACT_COLUMNS = ["id", "speaker", "minChars", "budgetChars", "sourceText", "targetText", "mark"]
_USUAL_FIELDS: list[FieldName] = list(get_args(FieldName)[:8])


def existing(project: Project, ids: Iterable[int], field: str = "ids") -> list[Segment]:
    rows = {segment_id: project.segments.get(segment_id) for segment_id in ids}
    for segment_id, row in rows.items():
        if row is None:
            message = tr("There is no line {id}. Read the lines again.", id=segment_id)
            raise invalid(field, message, rule="missingRow", operationIndex=None)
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
            "doubtfulWords": doubtful_words(row),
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


def doubtful_words(row: Segment) -> list[str]:
    return [row.source_text[start:end] for start, end in row.doubts]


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
    needs_acceleration: Annotated[Annotated[float, Field(ge=1)] | None, EXPLAINED] = None
    """Lines sped up by more than this, from 1."""
    text_contains: Annotated[str, Field(max_length=1000)] | None = None
    """In the source or the translation, in any letter case."""
    time_ms: Milliseconds | None = None
    """The line with startMs <= timeMs < endMs."""
    approved: bool | None = None
    after_id: Annotated[SegmentRef | None, EXPLAINED] = None
    """Only later lines. Unlike a cursor, it outlasts changes."""

    def rows(
        self, project: Project, start: int, voicing: Callable[[Segment], Voicing]
    ) -> Iterator[tuple[int, Segment]]:
        """With their positions, from `start` on."""
        segments = project.segments
        if self.after_id is not None:
            start = max(start, segments.position(existing(project, [self.after_id], "filter.afterId")[0]) + 1)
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
    """Read a project's lines in time order. To translate, use compact: true, and aim at a length between minChars and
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
    fields: Annotated[Annotated[list[FieldName], Field(min_length=1, max_length=20)] | None, EXPLAINED] = None
    """Left out, the first eight. spoken is when the original was said."""
    compact: Annotated[bool, EXPLAINED] = False
    """In place of fields: short rows, under data.columns, 100 to a page.

    speaker is an index into data.speakers. mark is keepOriginal, approved or outdated. A row ends early when the rest
    of it would be empty.
    """
    filter: Filter = Field(default_factory=Filter)
    limit: Limit = 50
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        if self.compact and self.fields:
            raise invalid("fields", tr("Give {first} or {second}, and not both.", first="compact", second="fields"))
        project = seen_in(context.library.projects.get(self.project_id), self.language)
        fields = [name for name in get_args(FieldName) if name in ("id", *(self.fields or _USUAL_FIELDS))]
        query = project.id, project.language, "compact" if self.compact else fields, self.filter.model_dump()
        pager = Pager(self.cursor, project.revision, "segments", *query)
        voicing = context.library.recordings.of(project).voicing
        rows = self.filter.rows(project, pager.start, voicing)
        data: Item = {"projectId": project.id, "language": project.language or None}
        if self.compact:
            data |= self._compact_page(project, pager, rows)
            ids = [cells[0] for cells in data["segments"]]
        else:
            page, cursor = pager.page(((at, describe(project, row, fields, voicing)) for at, row in rows), self.limit)
            data |= {"segments": page, "nextCursor": cursor}
            ids = [item["id"] for item in page]
        data |= {"total": len(project.segments), **unfinished_json(project.settings)}
        summary = tr("Lines in this page: {count}.", count=len(ids))
        return Reply(
            data, summary, revision=project.revision, next=self._advice(context, project, ids, data["nextCursor"])
        )

    def _compact_page(self, project: Project, pager: Pager, rows: Iterable[tuple[int, Segment]]) -> Item:
        names = [speaker.name for speaker in project.speakers.values()]
        numbers = {key: number for number, key in enumerate(project.speakers)}
        heading = {"columns": _COMPACT_COLUMNS, "speakers": names}
        limit = self.limit if "limit" in self.model_fields_set else MOST_IN_A_PAGE
        cells = ((at, _compact_row(project, row, numbers[row.speaker_id])) for at, row in rows)
        page, cursor = pager.page(cells, limit, reserved_bytes=cost(heading))
        return heading | {"segments": page, "nextCursor": cursor}

    def _advice(self, context: Context, project: Project, ids: list[int], cursor: str | None) -> str:
        library = context.library
        orders = library.dubbing.orders_ahead(project.id)
        if ids and any(order.transcribe or order.translate for order in orders):
            advice = tr(
                "A job is still changing the lines, which ends a cursor. Read on with filter.afterId {id}, and edit "
                "with ifLinesUnchanged: true.",
                id=ids[-1],
            )
            last_ms = existing(project, ids[-1:])[0].start_ms
            if any(start_ms < last_ms for start_ms, _ in project.unfinished_spans):
                advice += " " + tr("Earlier lines are still to come too. Read from the start when the job has ended.")
            return advice
        if project.settings.unfinished and not cursor:
            return unfinished_advice(library, project.id)
        if not ids:
            return tr("No line passes the filter.") if project.segments else no_lines_advice(library, project.id)
        if cursor:
            return more_advice(cursor)
        if any(map(translation_problem, existing(project, ids))):
            return tr("Write the translations that are lacking with edit_segments' set_text and this revision.")
        return tr("To change lines, call edit_segments with this revision.")


def _compact_row(project: Project, row: Segment, speaker: int) -> list[int | str]:
    marks = {
        "keepOriginal": row.keep_original,
        "approved": row.approved,
        "outdated": translation_problem(row) == "outdated",
    }
    first_mark = next((name for name, holds in marks.items() if holds), "")
    budget = least_chars(project, row), budget_chars(project, row, row.available_ms)
    rest = [row.target_text, first_mark] if first_mark else [row.target_text] if row.target_text else []
    return [row.id, speaker, *budget, row.source_text, *rest]
