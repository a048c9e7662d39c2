"""Saving a series to a file, and opening one. Only a person can, because the file holds voiceprints."""

from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath, SeriesRef
from core.commands.parts import LibraryParts
from core.dubbing.series.learning import voice_samples
from core.engines.engine import RECOGNISER, TRANSLATOR, VOICE
from core.engines.providers.registry import is_remote
from core.errors import Code, DubroomError
from core.messages import tr
from core.model.series import Series
from core.store import series_file
from core.store.series_file import SeriesFile


class SaveSeriesFile(Command[None]):
    exclusive = False

    series_id: SeriesRef
    path: FilePath
    overwrite: bool = False

    def run(self, context: Context) -> Reply[None]:
        with context.library.outputs.writing(self.path, context.actor, self.overwrite) as partial:
            series_file.write(contents_of(context.library, self.series_id), partial)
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
        series, defaults = file.series, file.series.defaults
        voices = [part.voice for one in series.people for part in one.parts.values()]
        try:
            library.engines.check_known(RECOGNISER, defaults.model)
            library.engines.check_known(TRANSLATOR, defaults.translator)
            for voice in voices:
                library.engines.check_known(VOICE, voice)
        except DubroomError as error:
            raise DubroomError(Code.UNSUPPORTED_FORMAT, f"{path.name}: {error.message}") from error
        paid = sorted({one for one in (defaults.model, defaults.translator, *voices) if one and is_remote(one)})
        if paid and not self.allow_engines:
            message = tr(
                "{name} chooses providers' engines, which would be sent your content and may charge you: {engines}.",
                name=path.name,
                engines=", ".join(paid),
            )
            raise DubroomError(Code.ENGINE_NOT_CONFIRMED, message, engines=paid)
        with library.database.transaction():
            library.series.save(series)
            library.series.keep_samples(series.id, file.samples, in_place_of="")
        return Reply(series)


def contents_of(library: LibraryParts, series_id: str) -> SeriesFile:
    with library.database.transaction():
        return SeriesFile(library.series.get(series_id), voice_samples(library.series, library.projects, series_id))
