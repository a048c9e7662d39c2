"""Arguments from outside become a command, or a refusal that names the field and its limit and repeats none of them."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from core.commands.base import Command
from core.commands.reference import input_schema
from core.errors import DubroomError, invalid
from core.messages import tr

C = TypeVar("C", bound=Command[Any])

_LIMITS = {"ge": "minimum", "gt": "exclusiveMinimum", "min_length": "minimum"}
_LIMITS |= {"le": "maximum", "lt": "exclusiveMaximum", "max_length": "maximum"}
_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "string": "string", "list": "array"}


def parse(command: type[C], arguments: Mapping[str, Any]) -> C:
    """Some hosts send null for every field that they leave out, and 5.0 for 5, so those are read as they are meant."""

    def validated(values: object) -> C:
        return command.model_validate_json(json.dumps(values), by_alias=True, by_name=False)

    try:
        try:
            return validated(arguments)
        except ValidationError as error:
            unknown = (problem for problem in error.errors() if problem["type"] == "extra_forbidden")
            if not all(_is_left_out(command, problem) for problem in unknown):
                raise
            return validated(_as_meant(arguments))
    except ValidationError as error:
        raise refusal(error) from None
    except (ValueError, TypeError, RecursionError):
        raise invalid("arguments", tr("The arguments are not valid JSON, or are nested too deeply.")) from None


def check_given(command: Command[Any]) -> None:
    for name in command.assistants_must_give:
        if name not in command.model_fields_set:
            field = to_camel(name)
            raise invalid(field, tr("{field} is required.", field=field), rule="required", operationIndex=None)


def refusal(error: ValidationError) -> DubroomError:
    problem = error.errors(include_url=False, include_input=False)[0]
    place = list(problem["loc"])
    if problem["type"] == "extra_forbidden":
        place.pop()  # The unknown name is the caller's text, which a refusal never repeats.
    index = None
    if len(place) > 1 and place[0] in ("operations", "speakers") and isinstance(place[1], int):
        index, place = place[1], place[3:] or place[:1]  # The operation's tag follows its index.
    if problem["type"].startswith("union_tag"):
        place = ["op"]
    field = ".".join(part for part in place if isinstance(part, str) and re.fullmatch(r"\w+", part)) or "arguments"
    limits = {name: value for key, value in problem.get("ctx", {}).items() if (name := _LIMITS.get(key))}
    rule, message = _explain(problem, field, next(iter(limits.values()), None))
    return invalid(field, message, rule=rule, operationIndex=index, **limits)


def _is_left_out(command: type[Command[Any]], problem: ErrorDetails) -> bool:
    """Whether an unknown field is a null for another kind of operation. The tool list gives all kinds as one object."""
    listed = input_schema(command)["properties"].get(problem["loc"][0], {}) if problem["input"] is None else {}
    kinds = listed.get("items", {}).get("anyOf", ())
    return any(problem["loc"][-1] in kind["properties"] for kind in kinds)


def _as_meant(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, Mapping):
        return {key: _as_meant(item) for key, item in value.items() if item is not None}
    return [_as_meant(item) for item in value] if isinstance(value, list) else value


def _explain(problem: ErrorDetails, field: str, limit: object) -> tuple[str, str]:
    kind, context = problem["type"], problem.get("ctx", {})
    match kind:
        case "missing" | "union_tag_not_found":
            return "required", tr("{field} is required.", field=field)
        case "extra_forbidden":
            return "unknownField", tr("{field} has an unknown field. Send only those in the schema.", field=field)
        case "literal_error" | "union_tag_invalid":
            choices = context.get("expected") or context["expected_tags"]
            return "choice", tr("{field} must be one of {choices}.", field=field, choices=choices)
        case "greater_than_equal":
            return "minimum", tr("{field} must be at least {limit}.", field=field, limit=limit)
        case "greater_than":
            return "minimum", tr("{field} must be more than {limit}.", field=field, limit=limit)
        case "less_than_equal":
            return "maximum", tr("{field} must be at most {limit}.", field=field, limit=limit)
        case "less_than":
            return "maximum", tr("{field} must be less than {limit}.", field=field, limit=limit)
        case "too_short" | "string_too_short":
            return "minimumLength", tr("{field} is too short: its least length is {limit}.", field=field, limit=limit)
        case "too_long" | "string_too_long":
            return "maximumLength", tr("{field} is too long: its greatest length is {limit}.", field=field, limit=limit)
        case "json_invalid":
            return "json", tr("The arguments are not valid JSON, or are nested too deeply.")
    if kind.endswith("_type"):
        name = _TYPES.get(kind.removesuffix("_type"), "object")
        return "type", tr("{field} must have the JSON type {type}.", field=field, type=name)
    return "format", tr("{field} does not have the form that the schema asks for.", field=field)
