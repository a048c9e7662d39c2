"""The MCP server of one connection, in whichever protocol era its client opens with.

Each connection has an event loop and threads of its own, so a client that stops reading stalls only itself.
"""

import gc
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from typing import Any, cast

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from core import __version__
from core.commands.bus import Bus
from core.model.history import Actor
from mcp_bridge import prompts
from mcp_bridge.calls import Caller
from mcp_bridge.endpoint import BROKEN, MAX_MESSAGE_BYTES, Channel, hang_up
from mcp_bridge.schemas import listed_tools
from mcp_bridge.setup import SERVER_NAME


class _ChannelLines:
    """A channel as the pair of text files that the SDK's stdio transport reads and writes."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def __aiter__(self) -> AsyncIterator[str]:
        with suppress(*BROKEN):
            while True:
                line = await anyio.to_thread.run_sync(
                    self._channel.recv_bytes, MAX_MESSAGE_BYTES, abandon_on_cancel=True
                )
                yield line.decode(errors="replace")

    async def write(self, line: str) -> None:
        try:
            await anyio.to_thread.run_sync(self._channel.send_bytes, line.rstrip("\n").encode())
        except BROKEN:
            hang_up(self._channel)  # This ends the reading, and with it the connection.

    async def flush(self) -> None:
        pass


@cache
def warm_up() -> None:
    listed_tools()
    gc.freeze()  # Otherwise every full collection would hold up all threads to walk the SDK's types.


def serve(bus: Bus, channel: Channel) -> None:
    """Returns once the channel has ended."""
    actor = Actor("assistant", connection=uuid.uuid4().hex)
    try:
        anyio.run(_serve, bus, actor, channel)
    finally:
        hang_up(channel)
        bus.disconnected(actor)


async def _serve(bus: Bus, actor: Actor, channel: Channel) -> None:
    server = Server(
        SERVER_NAME,
        version=__version__,
        title="Dubroom",
        instructions=prompts.INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=Caller(bus, actor).call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get_prompt,
    )
    server.middleware = [prompts.check_arguments]  # This also removes the SDK's tracing middleware.
    lines = cast(anyio.AsyncFile[str], _ChannelLines(channel))
    async with stdio_server(lines, lines) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def _list_tools(
    context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    return types.ListToolsResult(tools=listed_tools())
