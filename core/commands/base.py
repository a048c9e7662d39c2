"""How a command is declared. Its validation, its MCP schema and its reference page all come from the declaration."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from core.commands.parts import LibraryParts
from core.errors import DubroomError, Notice
from core.model.history import Actor


class Data(BaseModel):
    """An argument or a result: strict, frozen, snake_case in Python and camelCase on the wire."""

    model_config = ConfigDict(
        strict=True,
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Reply(Generic[T]):
    data: T
    summary: str = ""
    status: Literal["ok", "ready", "needs_input", "accepted", "error"] = "ok"
    revision: int | None = None
    warnings: tuple[Notice, ...] = ()
    next: str = ""
    """What an assistant should do now."""
    error: DubroomError | None = None
    """This goes with the status `error`, when a read worked and what it read, such as a job, has failed."""
    jpeg: bytes | None = None


@dataclass(frozen=True, slots=True)
class Tool:
    """Offers a command to assistants. The command's docstring is the tool's description."""

    name: str
    title: str
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = True
    open_world: bool = False
    """The tool may send a request to a provider."""
    top_level: tuple[str, ...] = ()
    """Keys of the data that the envelope repeats at its top level."""
    video_error: str | None = None
    """Only a video tool has this. Its replies are `{success, result}`, and this is their default error type."""


@dataclass(frozen=True, slots=True)
class Context:
    library: LibraryParts
    actor: Actor
    abandoned: threading.Event = field(default_factory=threading.Event)
    """This is set when the caller has stopped waiting. Slow reads should then stop, but edits always finish."""
    progress: Callable[[float, str], None] = lambda fraction, message: None


def _require_of_assistants(schema: dict[str, Any], command: type[Any]) -> None:
    for name in map(to_camel, command.assistants_must_give):
        schema["properties"][name].pop("default", None)
        schema.setdefault("required", []).append(name)


class Command(Data, Generic[T]):
    """Unless it declares a `tool`, only a person can send it."""

    tool: ClassVar[Tool | None] = None
    exclusive: ClassVar[bool] = True
    """The bus runs it as one transaction, so it must be quick. A command that reads files opens its own afterwards."""
    in_order: ClassVar[bool] = False
    """It runs in the order of submission, as exclusive commands do, although it is not one transaction."""
    assistants_must_give: ClassVar[tuple[str, ...]] = ()
    """Fields that the tool's schema requires, though a person may leave them out."""

    model_config = ConfigDict(json_schema_extra=_require_of_assistants)

    if not TYPE_CHECKING:

        def __class_getitem__(cls, result):
            # The result's type is for mypy alone. Pydantic would build a model for each, and slow every start.
            return super().__class_getitem__(result) if isinstance(result, TypeVar) else cls

    def run(self, context: Context) -> Reply[T]:
        raise NotImplementedError
