"""Runs one command, and turns whatever goes wrong into one line and an exit status."""

import signal
import sys
from contextlib import closing

from app.cli.arguments import parse


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    # Deferred, in this order: the worker loads its libraries on another core while this process loads the rest.
    from core.jobs.worker import Worker

    with closing(Worker()) as worker:
        try:
            if options.command != "models" and not (
                getattr(options, "transcript", "") or getattr(options, "translation", "")
            ):
                worker.preload("core.engines.transcribe.device")
            from app.cli import models, videos
            from app.cli.terminal import complain
            from core.home import library_folder
            from core.logs import explained, log_to
            from core.messages import use_language
            from core.settings import SettingsFile

            try:
                log_to(library_folder())
                use_language(SettingsFile(library_folder()).read().language)
                return models.run(options) if options.command == "models" else videos.run(options, worker)
            except BrokenPipeError:
                return 0  # as in `dubroom models list | head`
            except Exception as fault:
                complain(explained(fault))
                return 1
        except KeyboardInterrupt:
            print("dubroom: stopped. Run the same command again to continue.", file=sys.stderr)
            return 1
