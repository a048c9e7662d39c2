"""The entry point. Imports are deferred: the proxy must answer in milliseconds, and the command line loads no Qt."""

from __future__ import annotations  # dev.py imports this module with whichever Python it was given.

import gc
import os
import sys
from importlib import import_module

_COMMANDS = ("dub", "transcribe", "models")
_EDITOR_OPTIONS = ("--background",)


def opens_editor(arguments: list[str]) -> bool:
    options = [argument for argument in arguments if argument.startswith("-") and argument not in _EDITOR_OPTIONS]
    return not (options or (arguments and arguments[0] in _COMMANDS))


def prepare_editor_imports() -> None:
    """Call this before the editor's modules are imported."""
    gc.disable()  # Imports make no garbage. The editor turns the collector on again once it is up.
    import_module("PySide6.QtCore")
    # PySide reads the source of every module that is imported after it, in case that module turns on a `__feature__`.
    # None does, and linecache would keep all of that source: about 40 MB. PySide has no public switch for this.
    # A release that drops or renames this function, or passes it other arguments, still starts.
    if features := sys.modules.get("shibokensupport.feature"):
        vars(features)["_mod_uses_pyside"] = lambda *_, **__: False


def main() -> int:
    arguments = sys.argv[1:]
    if arguments == ["--mcp"]:
        from mcp_bridge.proxy import main as serve

        return serve()
    # NumPy's threads would only spin against the engines' own, here and in the workers that inherit this.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if getattr(sys, "frozen", False):
        import multiprocessing

        multiprocessing.freeze_support()  # A frozen build is also its own worker.
    if not opens_editor(arguments):
        from app.cli.main import main as run_command

        return run_command(arguments)
    prepare_editor_imports()
    from app.launch import main as open_editor

    files = [argument for argument in arguments if argument not in _EDITOR_OPTIONS]
    return open_editor(files, background="--background" in arguments)
