"""Files and folders that are dropped, picked or named on the command line. Each drop gets one dialog, in turn."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from app.dialogs.refusals import report_refusals
from app.files import is_usable
from app.library.cards import CardModel
from app.new_dub.many_videos import NewDubsDialog, likely_series
from app.new_dub.one_video import NewDubDialog
from app.series.files import open_series_file
from app.session import Session
from core.commands.base import Reply
from core.commands.dubs.picked_videos import DescribeVideos, PickedVideo
from core.commands.projects.files import OpenProjectFile
from core.commands.series.reading import AllSeries
from core.commands.sources import DescribePick, FileContents
from core.errors import DubroomError, invalid
from core.media.folders import SUBTITLE_SUFFIXES
from core.messages import tr
from core.model.series import Series
from core.store import project_file, series_file


class FileOpener(QObject):
    project_wanted = Signal(str)
    library_wanted = Signal(str)
    """Carries the id of the series or the project to show there."""

    def __init__(self, session: Session, window: QWidget, cards: CardModel) -> None:
        super().__init__(window)
        self._session, self._window, self._cards = session, window, cards
        self._drops: list[Callable[[Sequence[Series]], None]] = []
        self._is_asking = False
        self._is_batch = False
        """While several drops are being opened, the window stays where it is."""

    def open(self, paths: Sequence[str], spoken: str = "", series_id: str = "") -> None:
        """A single video takes all the subtitles that come with it. Among several, they go by their names."""
        files = [Path(path) for path in paths if is_usable(self._session, path)]
        subtitles = [path for path in files if path.suffix.lower() in SUBTITLE_SUFFIXES]
        projects = [path for path in files if path.suffix.lower() == project_file.SUFFIX]
        # Downloaders leave a JSON file beside each video, so one that comes with other files is no series file.
        series = [path for path in files if path.suffix.lower() == series_file.SUFFIX]
        videos = sorted(set(files) - {*subtitles, *projects, *series})
        if videos or projects:
            self._is_batch = self._is_asking or len(videos) + len(projects) > 1
        for path in projects:
            imported = partial(self._imported, path, self._is_batch)
            self._session.send(OpenProjectFile(path=str(path)), imported, owner=self)
        for path in () if videos else series:
            self.open_series(str(path))
        if len(videos) > 1 or any(map(os.path.isdir, videos)):
            self._drops.append(partial(self._ask_about_many, [*videos, *subtitles], series_id))
        elif videos:
            self._drops.append(partial(self._ask_about_one, videos[0], subtitles, spoken, series_id))
        elif subtitles:
            self._session.report(invalid("path", tr("Subtitles need their video. Drop or open the two together.")))
        if not self._is_asking:
            self._ask_next()

    def open_series(self, path: str) -> None:
        def opened(series: Series) -> None:
            self._session.notify(tr("{name} is in the library.", name=series.name))
            self.library_wanted.emit(series.id)

        open_series_file(self._session, self._window, path, opened)

    def _imported(self, path: Path, is_batch: bool, reply: Reply[str]) -> None:
        if is_batch:
            self._session.notify(tr("{name} is in the library.", name=path.name))
        else:
            self.project_wanted.emit(reply.data)

    def _started(self, video: Path, project_id: str, position: int) -> None:
        if not self._is_batch:
            self.project_wanted.emit(project_id)
        elif position:
            self._session.notify(tr("{name} is number {position} in the queue.", name=video.name, position=position))
        else:
            self._session.notify(tr("{name} is in the library.", name=video.name))

    def _ask_next(self) -> None:
        self._is_asking = bool(self._drops)
        if self._drops:
            ask = self._drops.pop(0)
            self._session.send(AllSeries(), lambda reply: ask(reply.data), self._refused, owner=self)

    def _ask_about_one(
        self, video: Path, subtitles: list[Path], spoken: str, series_id: str, every_series: Sequence[Series]
    ) -> None:
        def ask(reply: Reply[FileContents]) -> None:
            dialog = NewDubDialog(self._session, self._window, reply.data, subtitles, spoken, every_series, series_id)
            dialog.started.connect(partial(self._started, video))
            self._show(dialog)

        self._session.send(DescribePick(path=str(video)), ask, self._refused, owner=self)

    def _ask_about_many(self, paths: list[Path], series_id: str, every_series: Sequence[Series]) -> None:
        def ask(reply: Reply[list[PickedVideo]]) -> None:
            videos = reply.data
            refusals = [(video.path.name, video.error) for video in videos if video.error]
            if len(refusals) < len(videos):
                likely = series_id or likely_series(videos, every_series, self._cards.all_cards)
                dialog = NewDubsDialog(self._session, self._window, query, videos, every_series, likely)
                dialog.queued.connect(self.library_wanted)
                self._show(dialog)
            elif len(refusals) == 1:
                self._refused(refusals[0][1])
            else:
                report_refusals(self._window, refusals)
                self._ask_next()

        query = DescribeVideos(paths=list(map(str, paths)))
        self._session.send(query, ask, self._refused, owner=self)

    def _show(self, dialog: QDialog) -> None:
        dialog.finished.connect(self._ask_next)
        dialog.open()

    def _refused(self, error: DubroomError) -> None:
        self._session.report(error)
        self._ask_next()
