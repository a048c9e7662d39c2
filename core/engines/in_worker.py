"""The task through which a worker process is given an engine's or the media code's work. It is light to import."""

import importlib
from typing import Any


def in_worker(module: str, function: str, *arguments: object) -> Any:
    """Call a function by its name, so that only the worker imports its module and a model's libraries."""
    return getattr(importlib.import_module(module), function)(*arguments)
