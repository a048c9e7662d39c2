"""The endpoint exists only while access is on, and only for this user."""

import json
import stat
import subprocess
import sys
from contextlib import closing
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import pytest

from core.commands.settings import ChangeSettings
from core.library import Library
from mcp_bridge import launch
from mcp_bridge.endpoint import MAX_MESSAGE_BYTES, connect, descriptor_file
from mcp_bridge.service import AssistantService
from tests.support.assistant import ROOT, Assistant, RawHost, allow_assistants, served_library, wait_until

unix_only = pytest.mark.skipif(sys.platform == "win32", reason="A named pipe is no file.")


def address(folder):
    return json.loads(descriptor_file(folder).read_text())["address"]


def test_the_state_and_the_endpoint_follow_the_setting_and_the_connections(tmp_path):
    states = []
    with Library(tmp_path) as library, RawHost(tmp_path) as host:
        service = AssistantService(library, lambda: states.append(service.state))
        assert (service.state, descriptor_file(tmp_path).exists()) == ("off", False)

        library.bus.call(ChangeSettings(mcp_enabled=True))
        with Assistant(tmp_path):
            assert service.connections == 1
        wait_until(lambda: len(states) == 3)

        host.initialize()
        waiting = host.send("tools/call", {"name": "request_access"})
        wait_until(lambda: library.access_requests.pending)
        socket = Path(address(tmp_path))
        library.bus.call(ChangeSettings(mcp_enabled=False))
        assert not descriptor_file(tmp_path).exists()
        assert not socket.exists()
        cut_off = host.read()
        assert (cut_off["id"], cut_off["error"]["data"]["code"]) == (waiting, "mcpDisabled")

        library.bus.call(ChangeSettings(mcp_enabled=True))
        assert host.request("tools/list")["result"]["tools"]
        service.close(quit_by_person=True)
    assert states == ["waiting", "connected", "waiting", "connected", "off", "waiting", "connected"]


@unix_only
@pytest.mark.parametrize("name", ["library", "é " * 70])
def test_only_this_user_can_reach_the_endpoint_however_long_its_path(tmp_path, name):
    folder = tmp_path / name
    with served_library(folder), RawHost(folder) as host:
        assert "result" in host.initialize()
        files = [descriptor_file(folder), Path(address(folder))]
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
        assert {stat.S_IMODE(path.parent.stat().st_mode) for path in files} == {0o700}
    assert not any(path.parent.exists() for path in files)


def test_a_peer_without_the_key_is_refused_and_a_silent_one_blocks_nobody(studio):
    with pytest.raises(AuthenticationError):
        Client(address(studio.folder), authkey=b"a guess")
    with Client(address(studio.folder)), RawHost(studio.folder) as host:
        assert "result" in host.initialize()


def test_an_oversized_message_past_the_proxy_ends_only_its_own_connection(studio):
    with closing(connect(studio.folder)) as channel, pytest.raises((OSError, EOFError)):
        channel.send_bytes(b"x" * (MAX_MESSAGE_BYTES + 1))
        channel.recv_bytes()
    assert studio.assistant.call("list_jobs")["status"] == "ok"


def test_what_a_killed_app_left_is_removed_even_with_access_off(tmp_path):
    descriptor_file(tmp_path).parent.mkdir()
    descriptor_file(tmp_path).write_text('{"address": "gone", "key": "00"}')
    with Library(tmp_path) as library:
        AssistantService(library, lambda: None).close(quit_by_person=False)
    assert not descriptor_file(tmp_path).parent.exists()


def test_an_endpoint_that_cannot_open_is_explained(tmp_path):
    allow_assistants(tmp_path)
    descriptor_file(tmp_path).parent.touch()
    with Library(tmp_path) as library:
        service = AssistantService(library, lambda: None)
        assert service.state == "off"
        assert service.problem.startswith("Assistants can't connect")
        service.close(quit_by_person=False)


def test_only_a_persons_quit_leaves_a_mark_and_the_next_start_clears_it(tmp_path):
    with Library(tmp_path) as library:
        marks = []
        for by_person in (True, True, False):
            service = AssistantService(library, lambda: None)
            assert launch.quit_mark(tmp_path) == ""
            service.close(quit_by_person=by_person)
            marks.append(launch.quit_mark(tmp_path))
    assert len(set(marks)) == 3
    assert marks[2] == ""


def test_the_window_does_not_wait_for_the_sdk():
    code = "import sys, mcp_bridge.service, mcp_bridge.setup; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
