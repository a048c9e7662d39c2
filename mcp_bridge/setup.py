"""The text that a person copies into an assistant to connect it to this install."""

import json
import re
import shlex
import sys
from dataclasses import dataclass

from core.messages import tr
from mcp_bridge.launch import this_install

SERVER_NAME = "dubroom"


@dataclass(frozen=True, slots=True)
class Snippet:
    label: str
    text: str


def snippets(platform: str = sys.platform) -> tuple[Snippet, ...]:
    program, variables = this_install()
    command, *arguments = (*program, "--mcp")
    server = {"type": "stdio", "command": command, "args": arguments} | ({"env": variables} if variables else {})

    def configuration(key: str) -> str:
        return json.dumps({key: {SERVER_NAME: server}}, indent=2, ensure_ascii=False)

    # --env takes any number of values, so it must not stand just before the name.
    words = ["claude", "mcp", "add", "--transport", "stdio", "--scope", "user", SERVER_NAME]
    words += [word for name, value in variables.items() for word in ("--env", f"{name}={value}")]
    words += ["--", command, *arguments]
    quote = _quote_for_windows if platform == "win32" else shlex.quote
    return (
        Snippet(tr("Copy for Claude Code"), " ".join(map(quote, words))),
        Snippet(tr("Copy for Claude Desktop or Cursor"), configuration("mcpServers")),
        Snippet(tr("Copy for VS Code"), configuration("servers")),
    )


def _quote_for_windows(word: str) -> str:
    """Double quotes suit both cmd and PowerShell. What either would expand inside them is quoted for PowerShell."""
    if re.fullmatch(r"-*\w[\w-]*", word):
        return word
    if re.search(r"[$`%“”„]", word):
        return "'" + re.sub(r"['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    # Quoting also keeps PowerShell from swallowing a bare "--". A backslash before the quote would escape it.
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
