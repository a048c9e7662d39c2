"""Finds every command that assistants may send, so that declaring one is all that it takes."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import Any

import core.commands
from core.commands.base import Command


@cache
def tools() -> dict[str, type[Command[Any]]]:
    for module in pkgutil.walk_packages(core.commands.__path__, "core.commands."):
        importlib.import_module(module.name)
    declared = {tool.name: command for command in _descendants(Command) if (tool := vars(command).get("tool"))}
    return dict(sorted(declared.items()))


def _descendants(command: type[Command[Any]]) -> Iterator[type[Command[Any]]]:
    for child in command.__subclasses__():
        yield child
        yield from _descendants(child)
