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
from dataclasses import replace
from pathlib import Path

from core.commands.dubs.existing_projects import DubProject
from core.commands.dubs.plans import PlanJob
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from core.library import Library
from core.model.segment import DubRows
from mcp_bridge.launch import this_install
from tests.support.assistant import RawHost, environment, handshake, running_app, wait_until
from tests.support.jobs import edit, succeeded
from tests.support.models import real_models
from tests.support.projects import project_value, tone_wav, voiced_project

SIZES = (1_000, 10_000)
STARTS = 7
CALLS = 60
MORE_LANGUAGES = ("es", "fr", "it", "nl", "pl", "pt", "ro", "sv", "tr")
PAGES = min(SIZES) // 50
"""So that no page is read twice, when its recordings would already be measured."""
EDITS = {
    "Change a translation": lambda n: {"op": "set_text", "id": n, "targetText": f"Neue Zeile {n}."},
    "Change a source text": lambda n: {"op": "set_text", "id": n, "sourceText": f"New line {n}."},
    "Add a line": lambda n: {"op": "add", "startMs": n * 3000 - 1000, "endMs": n * 3000, "sourceText": "More."},
    "Split a line": lambda n: {"op": "split", "id": n, "atMs": n * 3000 - 2000},
    "Merge two lines": lambda n: {"op": "merge", "ids": [n, n + 1]},
}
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
        return self.apply([{"op": "set_text", "id": n, "targetText": f"Fassung {turn} von Zeile {n}."} for n in ids])

    def apply(self, operations):
        turn = next(self._turn)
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


def ten_languages(library):
    """The largest size, voiced in every language. An engine wrote the German, so Dub translates that again."""
    project, wav = project_value(max(SIZES), translator="t5-small", also=MORE_LANGUAGES), tone_wav(100, rate=200)
    german = project.dubs["de"]
    german = replace(german, rows=DubRows(row._replace(author="engine") for row in german.rows.ordered))
    library.projects.create(project := replace(project, dubs=project.dubs | {"de": german}))
    for dub in map(project.in_language, project.dubs):
        recordings = library.recordings.of(dub)
        recordings.path("any").parent.mkdir(parents=True, exist_ok=True)
        for segment in dub.segments:
            recordings.path(recordings.utterance(segment).key).write_bytes(wav)
    return project.id


def edit_medians(apply, first_line):
    """Each edit is of a line that no other has touched. Line n is spoken from 3n-3 s to 3n-1 s."""
    lines = itertools.count(first_line, 15)
    return medians([lambda make=make: apply([make(next(lines))]) for make in EDITS.values()], CALLS)


def timed_ms(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


def as_a_person(library, project_id):
    """The window calls the bus directly. Each edit is timed once the line before it has been given its voice."""

    def apply(operations):
        wait_until(lambda: not library.jobs.has_jobs(project_id))
        command = library.bus.parse(EditSegments, {"projectId": project_id, "operations": operations})
        return timed_ms(library.bus.call, command)

    return edit_medians(apply, 5)


def one_outdated_line(library, project_id):
    spent = {}
    for title, every_language in (("one language", False), ("ten languages", True)):
        edit(library, project_id, SetText(id=1, source_text=f"The house has {title}."))
        dub = DubProject(project_id=project_id, every_language=every_language, installed_only=True)
        spent[f"Plan a Dub of {title}, measuring the recordings"] = timed_ms(library.bus.call, PlanJob(command=dub))
        spent[f"Plan a Dub of {title} again"] = timed_ms(library.bus.call, PlanJob(command=dub))
        spent[f"Dub {title}"] = timed_ms(succeeded, library, dub)
    return spent


def in_ten_languages():
    real_models("t5-small")
    with tempfile.TemporaryDirectory() as scratch:
        with Library(folder := Path(scratch)) as library:
            project_id = ten_languages(library)
            dubs = one_outdated_line(library, project_id)
            person = as_a_person(library, project_id)
        with running_app(folder), RawHost(folder) as host:
            host.initialize()
            assistant = edit_medians(Session(host, project_id, max(SIZES)).apply, 5005)
    print("\n| 10,000 lines in 10 languages, median | Person | Assistant | Target |\n|---|---|---|---|")
    for title, person_ms, assistant_ms in zip(EDITS, person, assistant, strict=True):
        print(f"| {title} | {person_ms:.1f} ms | {assistant_ms:.1f} ms | 15 ms |")
    print("\n| The same, with one outdated line | Time |\n|---|---|")
    for title, spent_ms in dubs.items():
        print(f"| {title} | {spent_ms:.0f} ms |")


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
    in_ten_languages()


if __name__ == "__main__":
    main()
