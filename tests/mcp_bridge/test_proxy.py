"""The proxy as a host meets it: while access is off, across restarts of the app, and with lines that make no sense."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import MCPError

from mcp_bridge.endpoint import MAX_MESSAGE_BYTES
from tests.support.assistant import (
    APP,
    ERAS,
    ROOT,
    Assistant,
    RawHost,
    allow_assistants,
    background_apps,
    environment,
    handshake,
    served_library,
    wait_until,
)

SEARCH = {"name": "search_help", "arguments": {"query": "assistant"}}
WAIT_FOR_THE_PERSON = {"name": "request_access", "arguments": {"kind": "file", "reason": "To dub it."}}


def reason(reply):
    assert reply["error"]["code"] == -32000
    return reply["error"]["data"]["code"]


@pytest.mark.parametrize("settings", [None, b"{}", b'{"mcp_enabled": false}', b'{"mcp_enabled": tr', b"[]", b"\xff"])
def test_every_request_is_refused_while_access_is_off_and_nothing_is_started(tmp_path, settings):
    if settings:
        (tmp_path / "settings.json").write_bytes(settings)
    with RawHost(tmp_path) as host:
        for method in ("server/discover", "initialize", "tools/list", "prompts/list", "ping"):
            reply = host.request(method, handshake())
            assert reason(reply) == "mcpDisabled"
            assert "Settings → MCP" in reply["error"]["message"]
        assert host.process.poll() is None
    assert [path.name for path in tmp_path.iterdir()] == (["settings.json"] if settings else [])


@pytest.mark.parametrize("era", ERAS)
def test_a_real_client_hears_that_access_is_off_even_if_it_probes_first(tmp_path, era):
    with pytest.RaisesGroup(MCPError, flatten_subgroups=True, allow_unwrapped=True) as raised, Assistant(tmp_path, era):
        pass
    assert "mcpDisabled" in repr(raised.value)


def test_the_proxy_loads_only_the_standard_library(tmp_path):
    command = [sys.executable, "-X", "importtime", *APP[1:], "--mcp"]
    imports = subprocess.run(command, cwd=ROOT, env=environment(tmp_path), input=b"", capture_output=True, check=True)
    after_start_up = imports.stderr.decode().partition("| site\n")[2].splitlines()
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in after_start_up}
    # The standard library looks for Jython's `org`.
    assert packages - sys.stdlib_module_names - {"org"} == {"app", "core", "mcp_bridge", "resources"}


def test_the_proxy_outlives_the_app_and_repeats_only_the_handshake(tmp_path):
    with RawHost(tmp_path) as host:
        assert reason(host.request("initialize", handshake())) == "mcpDisabled"
        with served_library(tmp_path) as library:
            assert host.initialize()["result"]["serverInfo"]["name"] == "dubroom"
            in_flight = host.send("tools/call", WAIT_FOR_THE_PERSON)
            wait_until(lambda: library.access_requests.pending)
        lost = host.read()
        assert (lost["id"], reason(lost)) == (in_flight, "connectionLost")
        assert "same requestKey" in lost["error"]["message"]

        assert host.request("ping")["result"] == {}
        assert reason(host.request("tools/call", SEARCH)) == "appClosed"
        assert not background_apps(tmp_path)

        with served_library(tmp_path) as library:
            assert host.request("tools/call", SEARCH)["result"]["structuredContent"]["status"] == "ok"
            assert library.access_requests.pending is None


def test_a_stateless_client_carries_on_after_a_restart(tmp_path):
    with served_library(tmp_path):
        assistant = Assistant(tmp_path, "modern").__enter__()
    try:
        with served_library(tmp_path):
            assert assistant.ok("list_projects")["projects"] == []
    finally:
        assistant.__exit__()


def test_replies_still_come_when_the_host_closes_its_input_at_once(studio):
    line = json.dumps({"jsonrpc": "2.0", "id": "é", "method": "initialize", "params": handshake()})
    with_byte_order_mark = f"\ufeff{line}\r\n\r\n".encode()
    done = subprocess.run(
        [*APP, "--mcp"], cwd=ROOT, env=environment(studio.folder), input=with_byte_order_mark, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout)["id"] == "é"


def test_the_proxy_ends_when_the_host_no_longer_listens(tmp_path):
    with RawHost(tmp_path, reads=False) as host:
        host.process.stdout.close()
        host.send("ping")
        assert host.process.wait(30) == 0


def test_oversized_and_malformed_lines_get_an_error_and_the_session_goes_on(studio):
    padding = b'{"name": "' + b"x" * 3 * MAX_MESSAGE_BYTES + b'"}'
    cases = [
        (b"hello", None, -32700, "not JSON"),
        (b"\xff\xfe\x00", None, -32700, "UTF-8"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "tools/list", "params": {', 7, -32700, "not JSON"),
        (b'[{"jsonrpc": "2.0", "id": 7, "method": "ping"}]', None, -32600, "Batches"),
        (b'{"id": 7, "method": "ping"}', 7, -32600, "JSON-RPC 2.0"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": 5}', 7, -32600, "JSON-RPC 2.0"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": [1]}', 7, -32600, "JSON-RPC 2.0"),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', None, -32600, "JSON-RPC 2.0"),
        (b'{"jsonrpc": "2.0", "id": "\\ud800", "method": "ping"}', None, -32600, "JSON-RPC 2.0"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "\\ud800"}}', 7, -32700, "Parse error"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": ' + b"9" * 5000 + b"}}", 7, -32700, "JSON"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": ' + b"[" * 200_000, 7, -32600, "64 levels"),
        (b'{"jsonrpc":"2.0","id":7,"method":"ping","params":' + b'{"a":' * 70 + b"1" + b"}" * 71, 7, -32600, "64"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": ' + padding + b"}", 7, -32600, "4194304"),
        (b'{"method":"tools/call","params":' + padding + b',"jsonrpc":"2.0","id":"last"}', "last", -32600, "larger"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "resources/list"}', 7, -32601, "not found"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "no"}}', 7, -32602, "no such tool"),
    ]
    with RawHost(studio.folder) as host:
        host.initialize()
        for line, request_id, code, words in cases:
            host.write(line)
            reply = host.read()
            assert (reply["id"], reply["error"]["code"]) == (request_id, code), line[:80]
            assert words in reply["error"]["message"]
        assert not host.request("tools/call", SEARCH)["result"]["isError"]


def test_a_client_that_stops_reading_blocks_nobody_and_loses_no_reply(studio):
    project = studio.project(lines=60)
    page = {"name": "list_segments", "arguments": {"projectId": project.id}}
    with RawHost(studio.folder, reads=False) as stalled:
        stalled.send("initialize", handshake())
        stalled.notify("notifications/initialized")
        # Far more than the pipe and the socket hold.
        sent = {stalled.send("tools/call", page) for _ in range(100)}
        edit = project.keyed(operations=[{"op": "set_text", "id": 1, "targetText": "From the stalled one"}])
        sent.add(stalled.send("tools/call", {"name": "edit_segments", "arguments": edit}))
        wait_until(lambda: project.segment(1)["targetText"] == "From the stalled one")

        project.edit({"op": "set_text", "id": 2, "targetText": "From the other"})
        assert project.segment(2)["targetText"] == "From the other"

        stalled.start_reading()
        assert {stalled.read()["id"] for _ in range(len(sent) + 1)} == {1, *sent}


def test_the_app_closes_although_a_client_has_stopped_reading(tmp_path):
    with RawHost(tmp_path, reads=False) as stalled:
        with served_library(tmp_path) as library:
            stalled.send("initialize", handshake())
            for _ in range(40):
                stalled.send("tools/list")
            stalled.send("tools/call", WAIT_FOR_THE_PERSON)
            wait_until(lambda: library.access_requests.pending)
        assert not (tmp_path / "endpoint").exists()


def test_the_proxy_ends_when_a_client_that_has_stopped_reading_closes_its_input(studio):
    with RawHost(studio.folder, reads=False) as stalled:
        stalled.send("initialize", handshake())
        for _ in range(10):
            stalled.send("tools/list")
        stalled.process.stdin.close()
        assert stalled.process.wait(30) == 0


def test_a_descriptor_that_names_no_app_is_ignored(tmp_path):
    allow_assistants(tmp_path)
    with RawHost(tmp_path) as host:
        host.request("ping")
        with served_library(tmp_path):
            left_by_a_killed_app = Path(tmp_path, "endpoint", "descriptor.json").read_bytes()
        (tmp_path / "endpoint").mkdir()
        for content in (left_by_a_killed_app, b"", b"[]", b'{"address": 5, "key": "zz"}'):
            (tmp_path / "endpoint" / "descriptor.json").write_bytes(content)
            assert reason(host.request("initialize", handshake())) == "appClosed"
