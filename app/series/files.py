"""Saving a series to a file, opening one, and deleting a series."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox, frontmost
from app.dialogs.save_file import save_file
from app.session import Session
from core.commands.series.editing import DeleteSeries
from core.commands.series.files import OpenSeriesFile, SaveSeriesFile
from core.errors import Code, DubroomError
from core.messages import tr
from core.model.series import Series
from core.store.series_file import SUFFIX


def series_filter() -> str:
    return f"{tr('Dubroom series')} (*{SUFFIX})"


def save_series_file(session: Session, parent: QWidget, series: Series) -> None:
    def command(path: str, overwrite: bool) -> SaveSeriesFile:
        return SaveSeriesFile(series_id=series.id, path=path, overwrite=overwrite)

    title = tr("Save a series file")
    text = tr(
        "The file holds the cast, glossaries, notes and settings, but no episodes. It also holds voiceprints, which "
        "can identify a person, so share it with the same care as the recordings."
    )
    pick = partial(save_file, session, parent, title, series.name, SUFFIX, series_filter(), command)
    MessageBox(parent, title, text, tr("Save…"), pick).open()


def open_series_file(
    session: Session, parent: QWidget, path: str, on_opened: Callable[[Series], object], allow_engines: bool = False
) -> None:
    def refused(error: DubroomError) -> None:
        if error.code is not Code.ENGINE_NOT_CONFIRMED:
            session.report(error)
            return
        allow = partial(open_series_file, session, parent, path, on_opened, True)
        title = tr("Use the engines that the file chose?")
        question = MessageBox(frontmost(parent), title, error.message, tr("Allow"), allow, dismiss=tr("Don't allow"))
        question.prefer_dismissal()
        question.open()

    command = OpenSeriesFile(path=path, allow_engines=allow_engines)
    session.send(command, lambda reply: on_opened(reply.data), refused, owner=parent)


def confirm_series_deletion(
    session: Session, parent: QWidget, series: Series, on_deleted: Callable[[], object] | None = None
) -> None:
    def delete() -> None:
        session.send(DeleteSeries(series_id=series.id), lambda _: on_deleted and on_deleted(), owner=parent)

    text = tr(
        "“{name}” and its voiceprints will be gone for good. Its episodes stay in the library as they are, "
        "and so does any series file that you saved.",
        name=series.name,
    )
    MessageBox(parent, tr("Delete the series?"), text, tr("Delete"), delete, destructive=True).open()
