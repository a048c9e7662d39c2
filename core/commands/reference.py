"""A tool's whole declaration, as JSON Schema and as the text that search_help and docs/tools.md give.

The schemas keep to the subset of JSON Schema that every host takes.
"""

import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from core.commands.base import Command

Schema = dict[str, Any]

_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
    "default": "default `{}`",
}


def description(command: type[Command[Any]]) -> str:
    return _unwrap(inspect.getdoc(command) or "")


@cache
def input_schema(command: type[Command[Any]]) -> Schema:
    schema = command.model_json_schema()
    schema.pop("description", None)
    return _flatten(schema, schema.get("$defs", {}))


def reference_text(command: type[Command[Any]]) -> str:
    """The description and a table of the arguments, in Markdown."""
    arguments = markdown_table(("Argument", "Value", "Required", "Meaning"), _rows(input_schema(command)))
    return f"{description(command)}\n\n{arguments}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [header, ["---"] * len(header), *rows]
    lines = [" | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in cells]
    return "".join(f"| {line} |\n" for line in lines)


def _flatten(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """Write references out, and show an optional value as its plain type: leaving it out says the same as null."""
    flat = {key: value for key, value in schema.items() if key not in ("title", "$defs", "discriminator")}
    default = flat.get("default", ...)
    # A default that no caller could send stands for "not given".
    is_too_small = isinstance(default, int) and default < flat.get("minimum", default)
    if default is None or is_too_small or (default == "" and "minLength" in flat):
        del flat["default"]
    if reference := flat.pop("$ref", None):
        return _flatten(definitions[reference.rpartition("/")[2]] | flat, definitions)
    if alternatives := flat.pop("anyOf", None) or flat.pop("oneOf", None):
        alternatives = [alternative for alternative in alternatives if alternative != {"type": "null"}]
        if len(alternatives) == 1:
            return _flatten(alternatives[0] | flat, definitions)
        flat["anyOf"] = [_flatten(alternative, definitions) for alternative in alternatives]
        if tag := schema.get("discriminator", {}).get("propertyName"):
            for alternative in flat["anyOf"]:  # A tag has a default for Python's callers, but in JSON it must be given.
                alternative["properties"][tag].pop("default", None)
                alternative["required"] = list(dict.fromkeys((tag, *alternative.get("required", ()))))
    if "const" in flat:
        flat["enum"] = [flat.pop("const")]
    if "description" in flat:
        flat["description"] = _unwrap(flat["description"])
    if "properties" in flat:
        flat["properties"] = {name: _flatten(value, definitions) for name, value in flat["properties"].items()}
    if "items" in flat:
        flat["items"] = _flatten(flat["items"], definitions)
    return flat


def _unwrap(docstring: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in docstring.split("\n\n"))


def _rows(schema: Schema, prefix: str = "") -> Iterator[tuple[str, str, str, str]]:
    for name, value in schema.get("properties", {}).items():
        facts = [_kind(value), *(text.format(json.dumps(value[key])) for key, text in _LIMITS.items() if key in value)]
        required = "yes" if name in schema.get("required", ()) else ""
        inner, path = (value["items"], f"{prefix}{name}[]") if "items" in value else (value, f"{prefix}{name}")
        meaning = " ".join(dict.fromkeys(one.get("description", "") for one in (value, inner)))
        yield f"`{prefix}{name}`", "; ".join(facts), required, meaning
        yield from _rows(inner, f"{path}.")
        for operation in (one for one in inner.get("anyOf", ()) if "properties" in one):
            tag = operation["properties"]["op"]["enum"][0]
            yield f"`{path}`", f"**{tag}**", "", operation.get("description", "")
            yield from (row for row in _rows(operation, f"{path}.") if row[1] != f"`{tag}`")


def _kind(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(map(_kind, schema["anyOf"])))
    return f"list of {_kind(schema['items'])}" if schema["type"] == "array" else str(schema["type"])
