"""The answer to `tools/list`. It is in every conversation, so it is an abridged form of the commands' declarations.

It has every argument's name, type and choices, the first paragraph of each description, and the explanation of each
argument that is marked `EXPLAINED`. What several tools share is said by the first of them. The bus still checks each
call against the whole declaration, a refusal names the limit that was passed, and search_help gives the rest.
"""

from functools import cache
from typing import Any

from mcp import types

from core.commands.base import Command
from core.commands.reference import Schema, description, input_schema
from core.commands.registry import tools

_LISTED_FIRST = ("list_segments", "edit_segments", "edit_project", "prepare_translation", "revoice_segments")
"""The central tools lead the list, so that they are the ones that explain the shared arguments."""
_HIGHEST_LISTED_MAXIMUM = 100
"""Wider ranges, like lengths and patterns, only guard against absurd values."""
_OTHER_LISTED_LIMITS = {"waitMs": "maximum", "operations": "maxItems"}
_FIELDS_OF_A_LARGE_OBJECT = 10


@cache
def listed_tools() -> list[types.Tool]:
    abridger = _Abridger()
    return [abridger.tool(tools()[name]) for name in dict.fromkeys([*_LISTED_FIRST, *tools()])]


class _Abridger:
    """Abridges one tool after another, and leaves out what an earlier one has said."""

    def __init__(self) -> None:
        self._explanations: set[str] = set()
        self._large_objects: dict[str, Schema] = {}
        """The fields of each large object that has been listed, by its place, such as `edit_project.settings`."""

    def tool(self, command: type[Command[Any]]) -> types.Tool:
        assert command.tool
        tool = command.tool
        return types.Tool(
            name=tool.name,
            title=tool.title,
            description=_first_paragraph(description(command)),
            input_schema=self._schema(input_schema(command), tool.name) | {"additionalProperties": False},
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only,
                destructive_hint=tool.destructive,
                idempotent_hint=tool.idempotent,
                open_world_hint=tool.open_world,
            ),
        )

    def _schema(self, whole: Schema, place: str) -> Schema:
        _, _, name = place.partition(".")
        if name and len(fields := whole.get("properties", {})) >= _FIELDS_OF_A_LARGE_OBJECT:
            for earlier, known in self._large_objects.items():
                if fields.keys() <= known.keys():
                    return {"type": "object", "description": f"As in {earlier}: {', '.join(fields)}."}
            self._large_objects[place] = fields
        if "anyOf" in whole and all("properties" in one for one in whole["anyOf"]):
            whole = _as_one_object(whole["anyOf"])
        short = {key: value for key, value in whole.items() if _is_listed(name, whole, key)}
        if whole.get("explained") and (text := _first_paragraph(whole["description"])) not in self._explanations:
            self._explanations.add(text)
            short["description"] = text
        if "properties" in whole:
            short["properties"] = {key: self._schema(one, f"{place}.{key}") for key, one in whole["properties"].items()}
        if "items" in whole:
            short["items"] = self._schema(whole["items"], place)
        if "anyOf" in whole:
            short["anyOf"] = [self._schema(one, place) for one in whole["anyOf"]]
        return short


def _is_listed(name: str, schema: Schema, key: str) -> bool:
    has_narrow_range = schema.get("maximum", float("inf")) <= _HIGHEST_LISTED_MAXIMUM
    match key:
        case "type" | "enum" | "required":
            return True
        case "default":
            return schema[key] is not False and schema[key] != ""
        case "minimum":
            return has_narrow_range and schema[key] not in (0, 1)
        case "maximum" if has_narrow_range:
            return True
    return _OTHER_LISTED_LIMITS.get(name) == key


def _as_one_object(operations: list[Schema]) -> Schema:
    """One object with the fields of all the operations. The description of `op` says which of them each one takes."""
    tags, signatures, fields = [], [], Schema()
    for operation in operations:
        own = dict(operation["properties"])
        tags.append(tag := own.pop("op")["enum"][0])
        names = ",".join(name if name in operation["required"] else f"{name}?" for name in own)
        signatures.append(f"{tag}({names}) {_first_paragraph(operation.get('description', ''))}".strip())
        # A host that fills in defaults would add them to the operations that don't take the field.
        fields |= {name: {key: one[key] for key in one if key != "default"} for name, one in own.items()}
    op = {"type": "string", "enum": tags, "description": "\n".join(signatures), "explained": True}
    return {"type": "object", "properties": {"op": op, **fields}, "required": ["op"]}


def _first_paragraph(text: str) -> str:
    return text.partition("\n\n")[0]
