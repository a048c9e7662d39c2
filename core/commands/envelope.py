"""A reply as assistants get it, and the budget that it must fit."""

import json
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_jsonable_python

from core.commands.base import Reply
from core.errors import Code, DubroomError, Notice
from core.messages import mark, tr
from core.model.glossary import GlossaryEntry
from core.model.project import ProjectSettings
from core.model.verdict import Verdict

REPLY_BUDGET_BYTES = 65_536
_FRAMING_BYTES = 512
_LISTED_SPANS = 8

_ASK_THE_PERSON = mark("Tell the user this message. Only they can fix it, in Dubroom. Then try again.")
_NEXT = {
    Code.INVALID_INPUT: mark("Correct the named field and send the request again."),
    Code.UNSUPPORTED_LANGUAGE: mark("Call list_capabilities to see the languages and engines."),
    Code.REVISION_CONFLICT: mark("Read the project again, without a cursor, and use its new revision."),
    Code.REQUEST_CONFLICT: mark("Use a new requestKey, or repeat the first request's input exactly."),
    Code.EDIT_BUSY: mark("Wait a few seconds, read the project again, then repeat the edit."),
    Code.BUSY: mark("Wait for the running job with get_job_status, or send the request again with queue: true."),
    Code.PROJECT_NOT_FOUND: mark("Call list_projects."),
    Code.SERIES_NOT_FOUND: mark("Call list_series."),
    Code.JOB_NOT_FOUND: mark("Call list_jobs."),
    Code.PLAN_NOT_FOUND: mark("Call prepare_translation again with the same choices, and keep your requestKey."),
    Code.RESPONSE_TOO_LARGE: mark("Ask for fewer fields or rows."),
    Code.PATH_ACCESS_REQUIRED: mark("Call request_access, which asks the user to pick the file or folder in Dubroom."),
    Code.EXPORT_BLOCKED: mark(
        "If the user agrees, write or confirm translations with edit_segments, or call retranslate_segments. Then call "
        "revoice_segments with missing: true."
    ),
    Code.OUTPUT_EXISTS: mark("Ask the user for another name, or whether to send overwrite: true."),
    Code.OUTPUT_NOT_WRITABLE: mark("Give a folder that exists and can be written to, or ask the user for one."),
    Code.VIDEO_NOT_FOUND: mark("Check the path with list_media. Only the user can relink a project, in Dubroom."),
    Code.FREE_TIER_LIMITED: mark("Tell the user. Don't drop requireFullDub or retry unless they ask."),
    Code.MODEL_NOT_INSTALLED: _ASK_THE_PERSON,
    Code.EXTERNAL_AI_CONSENT_REQUIRED: _ASK_THE_PERSON,
    Code.ENGINE_NOT_CONFIRMED: _ASK_THE_PERSON,
    Code.MODEL_DAMAGED: _ASK_THE_PERSON,
    Code.DISK_FULL: _ASK_THE_PERSON,
    Code.API_KEY_MISSING: _ASK_THE_PERSON,
    Code.API_KEY_INVALID: _ASK_THE_PERSON,
}


def envelope(reply: Reply[Any], top_level: tuple[str, ...] = ()) -> dict[str, Any]:
    """`top_level` is the tool's list of keys to repeat beside the data."""
    data = to_jsonable_python(reply.data, by_alias=True)
    fields = {
        "status": reply.status,
        "summary": reply.summary,
        **({} if reply.revision is None else {"revision": reply.revision}),
        "data": data,
        "warnings": [notice_json(notice) for notice in reply.warnings],
        "next": reply.next,
    }
    if reply.error:
        fields["error"] = {"code": reply.error.code.value, "message": reply.error.message}
    return fields | {key: data[key] for key in top_level if key in data}


def error_envelope(error: DubroomError) -> dict[str, Any]:
    """An error's `revision` and `next` details belong to the envelope."""
    details = dict(error.details)
    revision = details.pop("revision", None)
    advice = details.pop("next", None) or tr(
        _NEXT.get(error.code)
        or mark("Tell the user why. Call search_help with the code. Never repeat paid work unasked.")
    )
    named = {"code": error.code.value, "message": error.message}
    reply: Reply[dict[str, Any]] = Reply({}, error.message, "error", revision, next=advice)
    return envelope(reply) | {"error": {**named, **details}, **named}


def notice_json(notice: Notice) -> dict[str, Any]:
    lines = {"segmentIds": list(notice.segment_ids)} if notice.segment_ids else {}
    return {"code": str(notice.code), "message": notice.message, **lines}


def verdict_json(verdict: Verdict | None) -> dict[str, Any] | None:
    if not verdict:
        return None
    differences = {} if verdict.outcome == "passed" else {"heard": verdict.heard, "missed": list(verdict.missed)}
    return {"outcome": verdict.outcome, **differences}


def glossary_json(entry: GlossaryEntry) -> dict[str, Any]:
    return {"source": entry.source, "target": entry.target} | ({"sayAs": entry.say_as} if entry.say_as else {})


def unfinished_json(settings: ProjectSettings) -> dict[str, Any]:
    """The stretches of the video whose lines have not arrived yet. It is empty once the transcript is whole."""
    spans = settings.unfinished.spans[:_LISTED_SPANS] if settings.unfinished else ()
    return {"unfinishedSpans": [{"startMs": start, "endMs": end} for start, end in spans]} if spans else {}


def as_text(value: object) -> str:
    """The text block that stands beside the structured content."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def cost(value: object) -> int:
    """The bytes that a JSON value adds to a reply, which holds it twice: as itself, and quoted in the text block."""
    text = as_text(value)
    return len(text.encode()) + len(as_text(text).encode())


def room_left(fields: dict[str, Any]) -> int:
    return REPLY_BUDGET_BYTES - _FRAMING_BYTES - cost(fields)


def too_large(**details: str) -> DubroomError:
    message = tr("The reply would be over {maximum} bytes. Ask for less at a time.", maximum=REPLY_BUDGET_BYTES)
    return DubroomError(Code.RESPONSE_TOO_LARGE, message, maximum=REPLY_BUDGET_BYTES, **details)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
