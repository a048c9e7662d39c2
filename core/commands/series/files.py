"""Saving a series to a file, and opening one. Only a person can, because the file holds voiceprints."""

from dataclasses import replace
from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.episodes import effects_of
from core.commands.fields import FilePath, SeriesRef
from core.commands.parts import LibraryParts
from core.dubbing.series.learning import voice_samples
from core.engines.engine import RECOGNISER, TRANSLATOR, VOICE
from core.engines.providers.registry import is_remote
from core.errors import Code, DubroomError
from core.messages import tr
from core.model.series import Series, SeriesId
from core.store import series_file
from core.store.series_file import SeriesFile


class SaveSeriesFile(Command[None]):
    exclusive = False

    series_id: SeriesRef
    path: FilePath
    overwrite: bool = False

    def run(self, context: Context) -> Reply[None]:
        with context.library.outputs.writing(self.path, context.actor, self.overwrite) as partial:
            series_file.write(_contents(context.library, self.series_id), partial)
        return Reply(None)


class OpenSeriesFile(Command[Series]):
    """Adds the file's series to the library, with no episodes.

    A file that names a provider's engine is refused with `engineNotConfirmed`, until the person allows those engines.
    """

    exclusive = False

    path: FilePath
    allow_engines: bool = False

    def run(self, context: Context) -> Reply[Series]:
        library, path = context.library, Path(self.path)
        file = series_file.read(path)
        paid = sorted(filter(is_remote, _checked_engines(library, path, file.series)))
        if paid and not self.allow_engines:
            message = tr(
                "{name} chooses providers' engines, which would be sent your content and may charge you: {engines}.",
                name=path.name,
                engines=", ".join(paid),
            )
            raise DubroomError(Code.ENGINE_NOT_CONFIRMED, message, engines=paid)
        _keep(library, file)
        return Reply(file.series)


class SyncSeriesFile(Command[None]):
    """For the command line: make the library's series and a file the same, each with what the other has learnt."""

    exclusive = False

    series_id: SeriesRef
    path: FilePath

    def run(self, context: Context) -> Reply[None]:
        library = context.library
        path = library.outputs.check(self.path, context.actor, overwrite=True, field="--series")
        file = series_file.read_or_start(path)
        _checked_engines(library, path, file.series)
        merged = file = _with_id(file, self.series_id)
        # The library also keeps the file as it was last seen, to tell what was learnt here from what was edited there.
        taken_id = f"{self.series_id} as taken"
        with library.database.transaction():
            if any(series.id == taken_id for series in library.series.all()):
                own = _contents(library, self.series_id)
                merged = series_file.with_learnt(file, _contents(library, taken_id), own)
                if merged != file or not path.exists():
                    with library.outputs.writing(path, context.actor, overwrite=True, field="--series") as partial:
                        series_file.write(merged, partial)
                effects_of(context, own.series, replace(own.series, people=merged.series.people), apply=True)
            _keep(library, merged)
            _keep(library, _with_id(merged, taken_id))
        return Reply(None)


def _with_id(file: SeriesFile, series_id: str) -> SeriesFile:
    return replace(file, series=replace(file.series, id=SeriesId(series_id)))


def _checked_engines(library: LibraryParts, path: Path, series: Series) -> set[str]:
    """The engines that a file names. It refuses one that Dubroom doesn't have."""
    voices = {part.voice for one in series.people for part in one.parts.values()}
    try:
        library.engines.check_known(RECOGNISER, series.defaults.model)
        library.engines.check_known(TRANSLATOR, series.defaults.translator)
        for voice in voices:
            library.engines.check_known(VOICE, voice)
    except DubroomError as error:
        raise DubroomError(Code.UNSUPPORTED_FORMAT, f"{path.name}: {error.message}") from error
    return set(filter(None, (series.defaults.model, series.defaults.translator, *voices)))


def _keep(library: LibraryParts, file: SeriesFile) -> None:
    with library.database.transaction():
        library.series.save(file.series)
        library.series.keep_samples(file.series.id, file.samples)


def _contents(library: LibraryParts, series_id: str) -> SeriesFile:
    with library.database.transaction():
        return SeriesFile(library.series.get(series_id), voice_samples(library.series, library.projects, series_id))
