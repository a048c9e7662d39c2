"""The commands' declarations as MCP tools, with schemas in the subset of JSON Schema that every host takes."""

import inspect
from functools import cache
from typing import Any

from mcp import types

from core.commands.base import Command
from core.commands.registry import tools

Schema = dict[str, Any]


@cache
def listed_tools() -> list[types.Tool]:
    return [_describe(command) for command in tools().values()]


def _describe(command: type[Command[Any]]) -> types.Tool:
    assert command.tool
    tool, schema = command.tool, command.model_json_schema()
    schema.pop("description", None)
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=_unwrap(inspect.getdoc(command) or ""),
        input_schema=_flatten(schema, schema.get("$defs", {})),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=tool.destructive,
            idempotent_hint=tool.idempotent,
            open_world_hint=tool.open_world,
        ),
    )


def _flatten(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """Write references out, and show an optional value as its plain type: leaving it out says the same as null."""
    flat = {key: value for key, value in schema.items() if key not in ("title", "$defs", "discriminator")}
    if flat.get("default", ...) is None:
        del flat["default"]
    if reference := flat.pop("$ref", None):
        return _flatten(definitions[reference.rpartition("/")[2]] | flat, definitions)
    if alternatives := flat.pop("anyOf", None) or flat.pop("oneOf", None):
        alternatives = [alternative for alternative in alternatives if alternative != {"type": "null"}]
        if len(alternatives) == 1:
            return _flatten(alternatives[0] | flat, definitions)
        flat["anyOf"] = [_flatten(alternative, definitions) for alternative in alternatives]
        if tag := schema.get("discriminator", {}).get("propertyName"):
            for alternative in flat["anyOf"]:  # a tag has a default for Python's callers, but in JSON it must be given
                alternative["properties"][tag].pop("default", None)
                alternative["required"] = list(dict.fromkeys((tag, *alternative.get("required", ()))))
    if "const" in flat:
        flat["enum"] = [flat.pop("const")]
    if "description" in flat:
        flat["description"] = _unwrap(flat["description"])
    if "properties" in flat:
        flat["properties"] = {name: _flatten(value, definitions) for name, value in flat["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(flat.get(key), dict):
            flat[key] = _flatten(flat[key], definitions)
    return flat


def _unwrap(docstring: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in docstring.split("\n\n"))
