"""A `needs_input` reply as a form, for the hosts that show forms. The others get the reply itself."""

import json
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import TypeAdapter, ValidationError

Question = dict[str, Any]
"""As the envelope has it: `argument`, `prompt` and `options`, each with a `value` and a `label`."""

_FORM = "choices"
_ANSWERS = TypeAdapter(dict[str, Any])


class InputRequired(Exception):
    """The stateless protocol shows a form by ending the call. The host then repeats it with the answers."""

    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


class Forms:
    """The forms of one call. A command must change nothing before it asks, since it runs again with the answers."""

    def __init__(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> None:
        self._context = context
        self._stateless = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        self._replied = bool(params.input_responses)
        self._used: dict[str, Any] = {}
        # The state needs no seal: it holds only answers, each checked against its question like a new one.
        try:
            self._given = _ANSWERS.validate_json(params.request_state or "{}")
        except ValidationError:
            self._given = {}
        self._earlier = set(self._given)
        self._given |= _accepted((params.input_responses or {}).get(_FORM))

    async def ask(self, message: str, questions: list[Question]) -> dict[str, Any]:
        """The chosen values by argument. Empty if the host has no forms, or the person gave no valid answer."""
        if not self._host_shows_forms() or not questions or not all(question["options"] for question in questions):
            return {}
        if any(question["argument"] in self._used for question in questions):
            return {}  # The answer did not satisfy the command, and asking again would never end.
        if self._stateless:
            given = self._given_or_ask(message, questions)
        else:
            try:
                result = await self._context.session.elicit_form(message, _schema(questions), self._context.request_id)
            except (MCPError, ValidationError):
                return {}
            given = _accepted(result)
        answers = {question["argument"]: given.get(question["argument"]) for question in questions}
        if not all(answers[question["argument"]] in _values(question) for question in questions):
            return {}
        self._used |= answers
        return answers

    def _given_or_ask(self, message: str, questions: list[Question]) -> dict[str, Any]:
        if all(question["argument"] in self._earlier for question in questions):
            return self._given
        if self._replied:
            self._replied = False
            return self._given
        form = types.ElicitRequestFormParams(message=message, requested_schema=_schema(questions))
        requests: types.InputRequests = {_FORM: types.ElicitRequest(params=form)}
        raise InputRequired(types.InputRequiredResult(input_requests=requests, request_state=json.dumps(self._used)))

    def _host_shows_forms(self) -> bool:
        capabilities = self._context.session.client_capabilities
        elicitation = capabilities.elicitation if capabilities else None
        # Before there were two modes, an empty capability meant forms.
        return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _accepted(result: object) -> dict[str, Any]:
    return (result.content or {}) if isinstance(result, types.ElicitResult) and result.action == "accept" else {}


def _values(question: Question) -> list[str]:
    return [option["value"] for option in question["options"]]


def _schema(questions: list[Question]) -> dict[str, Any]:
    properties = {
        question["argument"]: {
            "type": "string",
            "title": question["prompt"],
            "enum": _values(question),
            # The one way of labelling options that every revision with forms has.
            "enumNames": [option["label"] for option in question["options"]],
        }
        for question in questions
    }
    return {"type": "object", "properties": properties, "required": list(properties)}
