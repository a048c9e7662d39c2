"""What a command's videos share: the defaults from Settings, and the series file that `--series` names."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic.alias_generators import to_camel
from pydantic_core import to_jsonable_python

from app.cli.outputs import Request, full_path
from app.cli.terminal import tell
from core.commands.bus import Bus
from core.commands.command_line import ReadSeriesFile
from core.commands.settings import ReadSettings
from core.errors import DubroomError
from core.fingerprint import fingerprint
from core.home import library_folder
from core.messages import tr
from core.model.defaults import Defaults

_SERIES_ID = "file"
"""The series' id in each run's private library."""
_OPTIONS = {
    "source_language": "source",
    "speaker_count": "speakers",
    "model": "model",
    "translator": "translator",
    "audio_mode": "audio",
    "keep_original_track": "keep_original",
    "subtitle_tracks": "subtitles",
}
"""The settings that a request always names, and the option that gives each."""


@dataclass(frozen=True, slots=True)
class SharedSettings:
    series_file: Path | None
    defaults: Defaults
    wording: object
    """All that the series decides about a translation. Its cast is left out, since every run adds to that."""

    @staticmethod
    def of(bus: Bus, options: Namespace) -> "SharedSettings":
        """Refuses a series file that can't be read."""
        defaults = bus.call(ReadSettings()).data.defaults
        if vars(options).get("series") is None:
            return SharedSettings(None, defaults, None)
        path = full_path(options.series)
        series = bus.call(ReadSeriesFile(path=path)).data
        return SharedSettings(path, series.defaults.over(defaults), (series.notes, series.terms, series.glossaries))

    def applied_to(self, request: Request, options: Namespace) -> Request:
        """The request without the options that were left to a default.

        A run with other defaults or another series file is another run, so no file gets the people of another.
        """
        names = self.defaults.values.keys() & _OPTIONS.keys()
        unnamed = {to_camel(name) for name in names if not vars(options).get(_OPTIONS[name])}
        choices = {name: value for name, value in request.choices.items() if name not in unnamed}
        if self.series_file:
            choices["seriesId"] = _SERIES_ID
        shared = {"shared": to_jsonable_python((self.defaults.values, self.wording, self.series_file))}
        has_any = self.defaults.values or self.series_file
        return replace(request, choices=choices, export_options=request.export_options | (shared if has_any else {}))

    @contextmanager
    def series_in(self, bus: Bus) -> Iterator[None]:
        """Give the run's library the series. What it has learnt is written back to the file, however the run ends."""
        if not self.series_file:
            yield
            return
        from core.commands.series.files import SyncSeriesFile  # deferred: few runs have one

        sync = SyncSeriesFile(path=str(self.series_file), series_id=_SERIES_ID)
        with _turn_at(self.series_file):
            bus.call(sync)
            try:
                yield
            except BaseException:
                with suppress(DubroomError):  # The run's own failure is the one to tell.
                    bus.call(sync)
                raise
            bus.call(sync)


def _turn_at(series_file: Path) -> AbstractContextManager[object]:
    """Commands that share a file take turns, a video at a time. Side by side, each would make its own cast."""
    lock = FileLock(library_folder() / "series-locks" / fingerprint(str(series_file.resolve())))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        tell(tr("Waiting for another command that uses {name}.", name=series_file.name))
        return lock.acquire()
