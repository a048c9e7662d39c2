"""A tool call as a command on the bus, and its reply as a tool result."""

import asyncio
import base64
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
from mcp import types
from mcp.server import ServerRequestContext

from core.commands.base import Command, Reply
from core.commands.envelope import as_text, envelope, error_envelope, notice_json, room_left, too_large
from core.commands.registry import tools
from core.commands.video_tools.errors import video_error_type
from core.errors import DubroomError
from core.library import Library
from core.messages import tr
from core.model.history import Actor
from mcp_bridge.forms import Asking, Forms
from mcp_bridge.prompts import invalid_params

_CALLS_AT_ONCE = 64
_NAME_CHARACTERS = 80
_ECHOED_CHARACTERS = 1024


class Caller:
    """The tool calls of one connection."""

    def __init__(self, library: Library, actor: Actor) -> None:
        self._library = library
        self._actor = actor
        # Not anyio's default limiter: calls that wait would use up the threads that read and write the channel.
        self._limiter = anyio.CapacityLimiter(_CALLS_AT_ONCE)

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if not (command := tools().get(params.name)):
            raise invalid_params("name", tr("There is no such tool. tools/list names them all."))
        assert command.tool
        arguments, forms, progress = params.arguments or {}, Forms(context, params), _Progress(context)
        outcome: Reply[Any] | DubroomError
        try:
            outcome = await self._run(context, command, arguments, progress)
            while outcome.status == "needs_input":
                if not (answers := await forms.ask(outcome.summary, envelope(outcome)["data"].get("questions", []))):
                    break
                arguments = arguments | answers
                outcome = await self._run(context, command, arguments, progress)
        except Asking as asking:
            return asking.result
        except DubroomError as error:
            outcome = error
        if command.tool.video_error:
            return _video_result(outcome, command.tool.video_error, arguments)
        return _envelope_result(outcome, command.tool.top_level)

    async def _run(
        self,
        context: ServerRequestContext[Any],
        command: type[Command[Any]],
        arguments: dict[str, Any],
        progress: "_Progress",
    ) -> Reply[Any]:
        """A cancel or a disconnect ends only the waiting. The thread goes on, so an edit is saved with its receipt."""
        bus, abandoned = self._library.bus, threading.Event()
        actor = replace(self._actor, name=_host_name(context))
        try:
            return await anyio.to_thread.run_sync(
                lambda: bus.call(bus.parse(command, arguments), actor, abandoned, progress.report),
                abandon_on_cancel=True,
                limiter=self._limiter,
            )
        except anyio.get_cancelled_exc_class():
            abandoned.set()
            raise


class _Progress:
    """A command's progress as percentages that strictly increase, which the protocol demands and the SDK leaves to us.

    The SDK sends none for a call that has no progress token or has ended.
    """

    def __init__(self, context: ServerRequestContext[Any]) -> None:
        self._session = context.session
        self._loop = asyncio.get_running_loop()
        self._reported: tuple[float, str] | None = None
        self._percent = -1.0
        self._sending: asyncio.Task[None] | None = None

    def report(self, fraction: float, message: str) -> None:
        """From any thread, without waiting for the host."""
        with suppress(RuntimeError):  # the connection, and its loop, have closed
            self._loop.call_soon_threadsafe(self._send, fraction, message)

    def _send(self, fraction: float, message: str) -> None:
        backlog = self._sending and not self._sending.done()
        if backlog or (fraction, message) == self._reported or self._percent >= 100:
            return
        self._reported = (fraction, message)
        self._percent = min(100, round(max(100 * fraction, self._percent + 0.001, 0), 3))
        self._sending = self._loop.create_task(self._session.report_progress(self._percent, 100, message or None))


def _host_name(context: ServerRequestContext[Any]) -> str:
    if not (params := context.session.client_params):
        return ""
    return " ".join((params.client_info.title or params.client_info.name).split())[:_NAME_CHARACTERS]


def _envelope_result(outcome: Reply[Any] | DubroomError, top_level: tuple[str, ...]) -> types.CallToolResult:
    body = error_envelope(outcome) if isinstance(outcome, DubroomError) else envelope(outcome, top_level)
    # Commands keep to the budget themselves, by paging or by refusing before they write. This is the last guard.
    if room_left(body) < 0:
        return _envelope_result(too_large(), ())
    content: list[types.ContentBlock] = [types.TextContent(text=as_text(body))]
    if isinstance(outcome, Reply) and outcome.jpeg:
        content.append(types.ImageContent(data=base64.b64encode(outcome.jpeg).decode(), mime_type="image/jpeg"))
    return types.CallToolResult(content=content, structured_content=body, is_error=body["status"] == "error")


def _video_result(
    outcome: Reply[Any] | DubroomError, default_type: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    body: dict[str, Any]
    if isinstance(outcome, DubroomError):
        about = {name: arguments.get(name) for name in ("video_path", "operation")}
        about = {name: text for name, text in about.items() if isinstance(text, str) and len(text) < _ECHOED_CHARACTERS}
        context = {**about, "code": outcome.code.value, **outcome.details}
        error = {"type": video_error_type(outcome, default_type), "message": outcome.message, "context": context}
        body = {"success": False, "error": error}
    else:
        body = {"success": True, "result": envelope(outcome)["data"]}
        if outcome.warnings:
            body["warnings"] = [notice_json(notice) for notice in outcome.warnings]
    content: list[types.ContentBlock] = [types.TextContent(text=as_text(body))]
    return types.CallToolResult(content=content, structured_content=body, is_error=not body["success"])
