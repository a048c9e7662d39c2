"""Writes docs/tools.md from the commands' declarations: `python -m tests.support.tool_reference`."""

from pathlib import Path

from core.commands.reference import markdown_table, reference_text
from core.commands.registry import tools
from mcp_bridge.prompts import WORKFLOWS

PAGE = Path(__file__).parents[2] / "docs" / "tools.md"

_OPENING = """\
# Tool reference

The tools and prompts that an assistant gets. [The assistant interface](assistant.md) describes replies, errors and
limits. `tools/list` gives an [abridged form](assistant.md#the-tool-list) of this page, which is generated from the
commands' declarations by `python -m tests.support.tool_reference`.
"""


def _effect(tool):
    effect = "reads" if tool.read_only else "may replace or delete" if tool.destructive else "writes"
    return effect + (", may use a cloud service" if tool.open_world else "")


def render():
    overview = [(f"[`{name}`](#{name})", one.tool.title, _effect(one.tool)) for name, one in tools().items()]
    parts = [_OPENING, markdown_table(("Tool", "Title", "Effect"), overview)]
    parts += [f"## {name}\n\n{reference_text(command)}" for name, command in tools().items()]
    prompts = [
        (
            f"`{name}`",
            workflow.description,
            *(", ".join(f"`{argument}`" for argument in group) for group in (workflow.required, workflow.optional)),
        )
        for name, workflow in WORKFLOWS.items()
    ]
    parts += ["## Prompts\n", markdown_table(("Prompt", "Purpose", "Required", "Optional"), prompts)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
