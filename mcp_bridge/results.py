"""A command's reply or refusal as a tool result: the envelope, or a video tool's `{success, ...}`."""

import base64
from typing import Any

from mcp import MCPError, types

from core.commands.base import Reply, Tool
from core.commands.envelope import as_text, envelope, error_envelope, room_left, too_large
from core.commands.video_tools.errors import video_error_type
from core.errors import Code, DubroomError

_ECHOED_CHARACTERS = 1024


def tool_result(tool: Tool, arguments: dict[str, Any], outcome: Reply[Any] | DubroomError) -> types.CallToolResult:
    if isinstance(outcome, DubroomError):
        body = _video_error(outcome, tool.video_error, arguments) if tool.video_error else error_envelope(outcome)
    else:
        body = _video_success(outcome) if tool.video_error else envelope(outcome, tool.top_level)
    # Commands keep to the budget themselves, by paging or by refusing before they write. This is the last guard.
    if room_left(body) < 0:
        return tool_result(tool, arguments, too_large())
    content: list[types.ContentBlock] = [types.TextContent(text=as_text(body))]
    if isinstance(outcome, Reply) and outcome.jpeg:
        content.append(types.ImageContent(data=base64.b64encode(outcome.jpeg).decode(), mime_type="image/jpeg"))
    return types.CallToolResult(content=content, structured_content=body, is_error="error" in body)


def _video_success(reply: Reply[Any]) -> dict[str, Any]:
    fields = envelope(reply)
    return {"success": True, "result": fields["data"]} | ({"warnings": fields["warnings"]} if reply.warnings else {})


def _video_error(error: DubroomError, default_type: str, arguments: dict[str, Any]) -> dict[str, Any]:
    about = {
        name: text
        for name in ("video_path", "operation")
        if isinstance(text := arguments.get(name), str) and len(text) < _ECHOED_CHARACTERS
    }
    context = {**about, "code": error.code.value, **error.details}
    described = {"type": video_error_type(error, default_type), "message": error.message, "context": context}
    return {"success": False, "error": described}


def invalid_params(field: str, message: str) -> MCPError:
    """The request is never echoed."""
    return MCPError(types.INVALID_PARAMS, message, {"code": Code.INVALID_INPUT.value, "field": field, "request": None})
