"""An assistant for tests: the SDK's own client, through the real proxy, behind a synchronous face."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types

from core.library import Library
from core.settings import SettingsFile
from mcp_bridge.endpoint import connect
from mcp_bridge.service import AssistantService

ROOT = Path(__file__).parents[2]
APP = [sys.executable, "-m", "app"]
ERAS = ("legacy", "modern")
ENDED = ("succeeded", "failed", "cancelled", "interrupted")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return value


def allow_assistants(folder, on=True):
    """For a library that isn't open."""
    SettingsFile(folder).update(lambda settings: settings.model_copy(update={"mcp_enabled": on}))


def environment(folder, **variables):
    """The whole environment, which a download needs, with no screen."""
    return {**os.environ, "DUBROOM_HOME": str(folder), "QT_QPA_PLATFORM": "offscreen", **variables}


@contextmanager
def served_library(folder):
    """An open library with assistant access on, served from this process."""
    allow_assistants(folder)
    with Library(folder) as library:
        service = AssistantService(library, lambda: None)
        try:
            yield library
        finally:
            service.close(quit_by_person=True)  # so that no proxy starts the real app


def is_served(folder):
    channel = connect(folder)
    if channel:
        channel.close()
    return channel is not None


@contextmanager
def running_app(folder, *arguments, **variables):
    """The real app, offscreen and with assistant access on. Yields its process once it accepts assistants."""
    allow_assistants(folder)
    with subprocess.Popen([*APP, *arguments], cwd=ROOT, env=environment(folder, **variables)) as process:
        try:
            wait_until(lambda: is_served(folder) or process.poll() is not None, 120)
            assert process.poll() is None, "The app ended as it started."
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


def background_apps(folder):
    """The apps that proxies have started on this library."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        with suppress(psutil.Error):
            if "--background" in (process.info["cmdline"] or ()) and Path(process.cwd()) == folder.resolve():
                found.append(process)
    return found


class Assistant:
    """`answer_form(params) -> ElicitResult`, if given, makes this a host that shows forms."""

    def __init__(self, folder, era="legacy", name="Test host", answer_form=None):
        async def elicit(context, params):
            return answer_form(params)

        variables = {name: value for name, value in os.environ.items() if name == "DUBROOM_MODELS"}
        self.client = Client(
            StdioServerParameters(
                command=APP[0], args=[*APP[1:], "--mcp"], cwd=ROOT, env={"DUBROOM_HOME": str(folder), **variables}
            ),
            mode={"legacy": "legacy", "modern": "auto"}[era],
            client_info=types.Implementation(name=name, version="1"),
            elicitation_callback=elicit if answer_form else None,
            validate_tool_results=False,
        )
        self._stack = ExitStack()

    def __enter__(self):
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(self._portal.wrap_async_context_manager(self.client))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def ask(self, method, /, *arguments, **keywords):
        """Any method of the SDK's client, such as `ask("list_tools")`."""
        return self._portal.call(partial(getattr(self.client, method), *arguments, **keywords))

    def start(self, tool, /, on_progress=None, **arguments):
        """A future of the call's result. Cancelling it cancels the call."""

        async def report(progress, total, message):
            on_progress(progress, total, message)

        call = partial(self.client.call_tool, tool, arguments, progress_callback=report if on_progress else None)
        return self._portal.start_task_soon(call)

    def result(self, tool, /, **arguments):
        return self.start(tool, **arguments).result()

    def call(self, tool, /, **arguments):
        return self.result(tool, **arguments).structured_content

    def ok(self, tool, /, **arguments):
        """The `data` of a call that must succeed, or a video tool's `result`."""
        result = self.result(tool, **arguments)
        reply = result.structured_content
        assert not result.is_error, reply
        return reply["result"] if "success" in reply else reply["data"]

    def refusal(self, tool, /, **arguments):
        """The `error` of a call that must fail."""
        result = self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.structured_content["error"]

    def finish(self, job_id):
        """The job's last envelope."""
        while (reply := self.call("get_job_status", jobId=job_id, waitMs=55_000))["state"] not in ENDED:
            pass
        return reply


class RawHost:
    """The real proxy, spoken to in lines: for what no well-behaved client sends or does."""

    def __init__(self, folder, reads=True, **variables):
        self.process = subprocess.Popen(
            [*APP, "--mcp"],
            cwd=ROOT,
            env=environment(folder, **variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._lines = queue.Queue()
        self._last_id = 0
        self._reader = threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True)
        if reads:
            self.start_reading()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        if self._reader.is_alive():
            self._reader.join()
        for stream in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                stream.close()

    def start_reading(self):
        self._reader.start()

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, params=None):
        """Returns the request's id."""
        self._last_id += 1
        self.write(
            json.dumps({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params or {}}).encode()
        )
        return self._last_id

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}}).encode())

    def read_line(self):
        return self._lines.get(timeout=90)

    def read(self):
        return json.loads(self.read_line())

    def request(self, method, params=None):
        request_id = self.send(method, params)
        reply = self.read()
        assert reply["id"] == request_id, reply
        return reply

    def initialize(self, version="2025-11-25"):
        reply = self.request("initialize", handshake(version))
        self.notify("notifications/initialized")
        return reply


def handshake(version="2025-11-25"):
    return {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "Raw host", "version": "1"}}
