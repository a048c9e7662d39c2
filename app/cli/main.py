"""Runs one command, and turns whatever goes wrong into one line and an exit status.

Imports are deferred and ordered: the worker loads its first engine on one core while this process starts on another.
"""

import gc
import signal
import sys
from argparse import Namespace
from contextlib import closing
from typing import TYPE_CHECKING

from app.cli.arguments import parse
from app.cli.streams import guard_streams
from core.messages import tr, use_language

if TYPE_CHECKING:
    from core.jobs.worker import Worker


def main(arguments: list[str]) -> int:
    results = guard_streams()
    options = parse(arguments)
    _stop_cleanly_on_signals()
    try:
        status = _run(options)
        results.flush()
        if not results.failure:
            return status
        message = tr("The results could not be printed: {reason}.", reason=results.failure.strerror)
        print("dubroom:", message, file=sys.stderr)
    except KeyboardInterrupt:
        print("dubroom:", tr("Stopped. Run the same command again to continue."), file=sys.stderr)
    except Exception as fault:
        from app.cli.terminal import complain
        from core.logs import explained

        complain(explained(fault))
    return 1


def _stop_cleanly_on_signals() -> None:
    """Being terminated, or losing the terminal, unwinds as Ctrl+C does, which deletes any part file."""
    named = (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGBREAK"))
    # A signal that is ignored stays so: that is how `nohup` lets a run outlive its terminal.
    numbers = [number for number in named if number and signal.getsignal(number) != signal.SIG_IGN]

    def stop(*_: object) -> None:
        # A closing terminal sends SIGHUP twice, and the second must not cut the clean-up short.
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, stop)


def _run(options: Namespace) -> int:
    from core.home import library_folder
    from core.jobs.worker import Worker

    with closing(Worker()) as worker:
        gc.disable()  # Imports make no garbage.
        if options.command != "models":
            _load_first_engine(worker, options)
        from app.cli.scratch_library import scratch_bus
        from core.commands.settings import ReadSettings
        from core.logs import log_to

        if options.command == "models":
            from app.cli import models
        else:
            from app.cli import videos
        gc.freeze()
        gc.enable()
        log_to(library_folder())
        with scratch_bus() as bus:
            use_language(bus.call(ReadSettings()).data.language)
            return models.run(bus, options) if options.command == "models" else videos.run(bus, options, worker)


def _load_first_engine(worker: "Worker", options: Namespace) -> None:
    """This only saves time. No library is open yet, and the job loads whatever else it turns out to need."""
    if getattr(options, "translation", None):
        worker.preload("core.engines.voice.device")
    elif getattr(options, "transcript", None):
        worker.preload("core.engines.translate.device")
    else:
        worker.preload("core.engines.transcribe.device")
        from core.engines.in_worker import in_worker
        from core.engines.models.folder import ModelFolder
        from core.home import models_folder

        worker.warm(in_worker, "core.engines.transcribe.device", "load", options.model, ModelFolder(models_folder()))
