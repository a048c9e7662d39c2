import json
import shlex
import subprocess
import sys

import pytest

from mcp_bridge import launch
from mcp_bridge.setup import snippets
from tests.support.assistant import handshake

CLAUDE_CODE = ["claude", "mcp", "add", "--transport", "stdio", "--scope", "user", "dubroom"]


@pytest.fixture
def frozen_at(monkeypatch):
    for name in ("DUBROOM_HOME", "DUBROOM_MODELS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(launch, "_FROZEN", True)
    return lambda path: monkeypatch.setattr(sys, "executable", path)


def server(snippet, key="mcpServers"):
    return json.loads(snippet.text)[key]["dubroom"]


def test_each_host_gets_the_installs_own_path_in_its_own_format(frozen_at):
    path = '/opt/Ana\'s "apps"/$(true) é/dubroom'
    frozen_at(path)
    code, desktop, vs_code = snippets("linux")
    assert [snippet.label for snippet in (code, desktop, vs_code)] == [
        "Copy for Claude Code",
        "Copy for Claude Desktop or Cursor",
        "Copy for VS Code",
    ]
    assert shlex.split(code.text) == [*CLAUDE_CODE, "--", path, "--mcp"]
    assert server(desktop) == server(vs_code, "servers") == {"type": "stdio", "command": path, "args": ["--mcp"]}


@pytest.mark.parametrize(
    ("path", "quoted"),
    [
        (r"C:\Program Files\R&D\Dubroom.exe", r'"C:\Program Files\R&D\Dubroom.exe"'),
        (r"C:\Users\$o'hara\Dubroom.exe", r"'C:\Users\$o''hara\Dubroom.exe'"),
    ],
)
def test_a_windows_path_is_quoted_so_that_the_shell_leaves_it_alone(frozen_at, path, quoted):
    frozen_at(path)
    assert snippets("win32")[0].text == f'{" ".join(CLAUDE_CODE)} "--" {quoted} --mcp'


def test_an_editor_started_from_a_windows_terminal_names_the_program_without_a_console(frozen_at):
    frozen_at(r"C:\Dubroom\dubroom.COM")
    assert server(snippets("win32")[1])["command"] == r"C:\Dubroom\dubroom.exe"


@pytest.mark.parametrize("has_script", [True, False])
def test_the_copied_command_reaches_this_library_from_any_folder(studio, tmp_path, monkeypatch, has_script):
    monkeypatch.setenv("DUBROOM_HOME", str(studio.folder))
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__init__.py").write_text("raise SystemExit('The project that the host has open was run.')")
    with monkeypatch.context() as patch:
        if not has_script:
            patch.setattr(launch.Path, "is_file", lambda path: False)
        code, desktop, _ = snippets("linux")
    copied = server(desktop)
    assert f"DUBROOM_HOME={studio.folder}" in shlex.split(code.text)
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": handshake()})
    with subprocess.Popen(
        [copied["command"], *copied["args"]],
        cwd=tmp_path,
        env=copied["env"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as proxy:
        print(request, file=proxy.stdin, flush=True)
        assert json.loads(proxy.stdout.readline())["result"]["serverInfo"]["name"] == "dubroom"
