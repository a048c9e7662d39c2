"""A tool call as a command on the bus, with its forms, progress and cancelling."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
from mcp import types
from mcp.server import ServerRequestContext

from core.commands.base import Command, Reply
from core.commands.bus import Bus
from core.commands.envelope import envelope
from core.commands.registry import tools
from core.logs import explained
from core.messages import tr
from core.model.history import Actor
from mcp_bridge.forms import Forms, InputRequired
from mcp_bridge.results import invalid_params, tool_result

_CALLS_AT_ONCE = 64
_NAME_CHARACTERS = 80


class Caller:
    """The tool calls of one connection."""

    def __init__(self, bus: Bus, actor: Actor) -> None:
        self._bus = bus
        self._actor = actor
        # With anyio's default limiter, calls that wait would use up the threads that read and write the channel.
        self._limiter = anyio.CapacityLimiter(_CALLS_AT_ONCE)

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if not (command := tools().get(params.name)):
            raise invalid_params("name", tr("There is no such tool. tools/list names them all."))
        assert command.tool
        arguments, forms, progress = params.arguments or {}, Forms(context, params), _Progress(context)
        try:
            reply = await self._run(context, command, arguments, progress)
            while reply.status == "needs_input":
                if not (answers := await forms.ask(reply.summary, envelope(reply)["data"].get("questions", []))):
                    break
                arguments = arguments | answers
                reply = await self._run(context, command, arguments, progress)
            return tool_result(command.tool, arguments, reply)
        except InputRequired as required:
            return required.result
        except Exception as fault:
            return tool_result(command.tool, arguments, explained(fault))

    async def _run(
        self,
        context: ServerRequestContext[Any],
        command: type[Command[Any]],
        arguments: dict[str, Any],
        progress: "_Progress",
    ) -> Reply[Any]:
        """A cancel or a disconnect ends only the waiting. The thread goes on, so an edit is saved with its receipt."""
        bus, abandoned = self._bus, threading.Event()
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
        """Any thread may call this. It doesn't wait for the host."""
        with suppress(RuntimeError):  # The connection's loop may have closed.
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
