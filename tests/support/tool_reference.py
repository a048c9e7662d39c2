"""Writes docs/tools.md from the commands' declarations: `python -m tests.support.tool_reference`."""

import json
from pathlib import Path

from mcp_bridge.prompts import WORKFLOWS
from mcp_bridge.schemas import listed_tools

PAGE = Path(__file__).parents[2] / "docs" / "tools.md"

_OPENING = """\
# Tool reference

The tools and prompts that an assistant gets. [The assistant interface](assistant.md) describes replies, errors and
limits. This page is generated from the commands' declarations by `python -m tests.support.tool_reference`.
"""
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
    "default": "default `{}`",
}


def _kind(schema):
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(map(_kind, schema["anyOf"])))
    return f"list of {_kind(schema['items'])}" if schema["type"] == "array" else schema["type"]


def _rows(schema, prefix=""):
    for name, value in schema.get("properties", {}).items():
        facts = [_kind(value), *(text.format(json.dumps(value[key])) for key, text in _LIMITS.items() if key in value)]
        required = "yes" if name in schema.get("required", ()) else ""
        yield f"`{prefix}{name}`", "; ".join(facts), required, value.get("description", "")
        inner, path = (value["items"], f"{prefix}{name}[]") if "items" in value else (value, f"{prefix}{name}")
        yield from _rows(inner, f"{path}.")
        for alternative in inner.get("anyOf", ()):
            if "properties" in alternative:
                tag = next(field["enum"][0] for field in alternative["properties"].values() if "enum" in field)
                yield f"`{path}`", f"**{tag}**", "", alternative.get("description", "")
                yield from (row for row in _rows(alternative, f"{path}.") if row[1] != f"`{tag}`")


def _table(header, rows):
    cells = [header, ["---"] * len(header), *rows]
    lines = [" | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in cells]
    return "".join(f"| {line} |\n" for line in lines)


def _effect(hints):
    effect = "reads" if hints.read_only_hint else "may replace or delete" if hints.destructive_hint else "writes"
    return effect + (", may use a cloud service" if hints.open_world_hint else "")


def render():
    tools = listed_tools()
    overview = [(f"[`{tool.name}`](#{tool.name})", tool.title, _effect(tool.annotations)) for tool in tools]
    parts = [_OPENING, _table(("Tool", "Title", "Effect"), overview)]
    for tool in tools:
        parts.append(f"## {tool.name}\n\n{tool.description}\n")
        if rows := list(_rows(tool.input_schema)):
            parts.append(_table(("Argument", "Value", "Required", "Meaning"), rows))
    prompts = [
        (
            f"`{name}`",
            workflow.description,
            *(", ".join(f"`{argument}`" for argument in group) for group in (workflow.required, workflow.optional)),
        )
        for name, workflow in WORKFLOWS.items()
    ]
    return "\n".join([*parts, "## Prompts\n", _table(("Prompt", "Purpose", "Required", "Optional"), prompts)])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
