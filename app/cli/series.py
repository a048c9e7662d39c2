"""What a command's videos share: the defaults from Settings, and the series file that `--series` names."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock
from pydantic.alias_generators import to_camel
from pydantic_core import to_jsonable_python

from app.cli.outputs import Request, full_path
from core.commands.bus import Bus
from core.errors import DubroomError
from core.home import library_folder
from core.model.defaults import Defaults
from core.settings import SettingsFile

_SERIES_ID = "file"
"""The series' id in each run's private library."""
_OPTIONS = {
    "model": "model",
    "translator": "translator",
    "audio_mode": "audio",
    "keep_original_track": "keep_original",
    "subtitle_tracks": "subtitles",
}
"""The settings that a request always names, and the option that gives each."""


@dataclass(frozen=True, slots=True)
class Shared:
    series_file: Path | None
    defaults: Defaults
    wording: object
    """All that the series decides about a translation. Its cast is left out, since every run adds to that."""

    @staticmethod
    def of(options: Namespace) -> "Shared":
        """Refuses a series file that can't be read."""
        defaults = SettingsFile(library_folder()).read().defaults
        if vars(options).get("series") is None:
            return Shared(None, defaults, None)
        from core.store import series_file  # deferred: few runs have one

        series = series_file.read_or_start(path := full_path(options.series)).series
        return Shared(path, series.defaults.over(defaults), (series.notes, series.terms, series.glossaries))

    def applied_to(self, request: Request, options: Namespace) -> Request:
        """The request without the options that were left to a default. A run with other defaults is another run."""
        names = self.defaults.values.keys() & _OPTIONS.keys()
        unnamed = {to_camel(name) for name in names if not vars(options).get(_OPTIONS[name])}
        choices = {name: value for name, value in request.choices.items() if name not in unnamed}
        if self.series_file:
            choices["seriesId"] = _SERIES_ID
        shared = {"shared": to_jsonable_python((self.defaults.values, self.wording))}
        has_any = self.defaults.values or self.series_file
        return replace(request, choices=choices, export_options=request.export_options | (shared if has_any else {}))

    @contextmanager
    def series_in(self, bus: Bus) -> Iterator[None]:
        """Meanwhile the run's library has the series. What it has learnt is written back, however the run ends."""
        self._sync(bus)
        try:
            yield
        except BaseException:
            with suppress(DubroomError):  # The run's own failure is the one to tell.
                self._sync(bus)
            raise
        self._sync(bus)

    def _sync(self, bus: Bus) -> None:
        if self.series_file:
            from core.commands.series.files import SyncSeriesFile  # deferred: few runs have one

            # Two commands may share one file, and neither must write over what the other has just added.
            with FileLock(library_folder() / "series-file.lock"):
                bus.call(SyncSeriesFile(path=str(self.series_file), series_id=_SERIES_ID))
