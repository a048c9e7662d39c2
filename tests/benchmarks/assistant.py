"""What an assistant waits for, through the real `dubroom --mcp` and a running app.

python -m tests.benchmarks.assistant
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from core.library import Library
from mcp_bridge.launch import this_install
from tests.support.assistant import RawHost, environment, handshake, running_app
from tests.support.projects import voiced_project

SIZES = (1_000, 10_000)
STARTS = 7
CALLS = 60
PAGES = min(SIZES) // 50
"""So that no page is read twice, when its recordings would already be measured."""
PLAIN_SERVER = """
import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def main():
    server = Server("plain")
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


def first_reply_ms(command, folder):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": handshake()})
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment(folder), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(f"{request}\n".encode())
        server.stdin.flush()
        reply = server.stdout.readline()
        elapsed = time.perf_counter() - started
    assert "result" in json.loads(reply), reply
    return 1000 * elapsed


class Session:
    """Speaks raw lines, so that the figures hold none of a client library's own time."""

    def __init__(self, host, project_id, size):
        self._host, self._project_id, self._size = host, project_id, size
        self._turn = itertools.count()
        self._cursor = None
        self._revision = self._call("get_project")[1]["revision"]

    def _call(self, tool, **arguments):
        started = time.perf_counter()
        reply = self._host.request(
            "tools/call", {"name": tool, "arguments": {"projectId": self._project_id, **arguments}}
        )
        elapsed = time.perf_counter() - started
        assert not reply["result"]["isError"], reply
        return 1000 * elapsed, reply["result"]["structuredContent"]

    def page(self):
        """With every field, going on from the page before."""
        elapsed, reply = self._call("list_segments", limit=50, **({"cursor": self._cursor} if self._cursor else {}))
        assert len(reply["data"]["segments"]) == 50
        self._cursor = reply["data"].get("nextCursor")
        return elapsed

    def edit(self, count):
        turn = next(self._turn)
        ids = [(turn * 997 + index * 7) % self._size + 1 for index in range(count)]
        operations = [{"op": "set_text", "id": line, "targetText": f"Fassung {turn} von Zeile {line}."} for line in ids]
        elapsed, reply = self._call(
            "edit_segments",
            expectedRevision=self._revision,
            requestKey=f"{self._project_id}-{turn}",
            operations=operations,
        )
        self._revision = reply["revision"]
        return elapsed


def medians(measures, rounds):
    """Taken in turns, so that a change in the machine's load meets each alike."""
    return [
        statistics.median(times) for times in zip(*([run() for run in measures] for _ in range(rounds)), strict=True)
    ]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        with Library(folder := Path(scratch)) as library:
            projects = [voiced_project(library, size) for size in SIZES]
        with running_app(folder), RawHost(folder) as host:
            host.initialize()
            commands = ([*this_install()[0], "--mcp"], [sys.executable, "-c", PLAIN_SERVER])
            proxy, plain = medians([lambda c=command: first_reply_ms(c, folder) for command in commands], STARTS)
            sessions = [Session(host, *project) for project in zip(projects, SIZES, strict=True)]
            print("| Median of a call | 1,000 segments | 10,000 segments | Ratio | Target |\n|---|---|---|---|---|")
            for title, target_ms, rounds, measure in (
                ("A page of 50", 15, PAGES, Session.page),
                ("A one-line edit", 15, CALLS, lambda session: session.edit(1)),
                ("A batch of 100 operations", 100, CALLS, lambda session: session.edit(100)),
            ):
                small, large = medians([lambda s=session, m=measure: m(s) for session in sessions], rounds)
                print(f"| {title} | {small:.1f} ms | {large:.1f} ms | {large / small:.2f} | {target_ms} ms, ratio 2 |")
    print("\n| First reply | Proxy | Plain SDK server | Times as fast | Target |\n|---|---|---|---|---|")
    print(f"| From process start | {proxy:.0f} ms | {plain:.0f} ms | {plain / proxy:.1f} | 10 |")


if __name__ == "__main__":
    main()
