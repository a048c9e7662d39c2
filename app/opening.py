"""Files that are dropped, picked or named on the command line: each video gets its dialog in turn."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.dialogs.new_dub import NewDubDialog
from app.files import SUBTITLE_SUFFIXES, is_usable
from app.session import Session
from core.commands.base import Reply
from core.commands.projects.files import OpenProjectFile
from core.commands.sources import DescribePick, FileContents
from core.errors import DubroomError, invalid
from core.messages import tr
from core.store.project_file import SUFFIX


class Opener(QObject):
    project_wanted = Signal(str)

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session = session
        self._window = window
        self._videos: list[tuple[Path, list[Path], str]] = []
        self._is_asking = False
        self._is_batch = False
        """While several files are being opened, the window stays where it is."""
        self._more_languages: list[str] = []

    def open(self, paths: Sequence[str], spoken: str = "") -> None:
        """Subtitles go with the video whose name they share, or else with the only video."""
        files = [Path(path) for path in paths if is_usable(self._session, path)]
        subtitles = [path for path in files if path.suffix.lower() in SUBTITLE_SUFFIXES]
        projects = [path for path in files if path.suffix.lower() == SUFFIX]
        videos = [path for path in files if path not in subtitles and path not in projects]
        if videos or projects:
            self._is_batch = self._is_asking or len(videos) + len(projects) > 1
        for path in projects:
            imported = partial(self._imported, path, self._is_batch)
            self._session.send(OpenProjectFile(path=str(path)), imported, owner=self)
        if subtitles and not videos:
            self._session.report(invalid("path", tr("Subtitles need their video. Drop or open the two together.")))
        for video in videos:
            own = [path for path in subtitles if len(videos) == 1 or path.name.startswith(f"{video.stem}.")]
            self._videos.append((video, own, spoken))
        if not self._is_asking:
            self._ask_next()

    def _imported(self, path: Path, is_batch: bool, reply: Reply[str]) -> None:
        if is_batch:
            self._session.notify(tr("{name} is in the library.", name=path.name))
        else:
            self.project_wanted.emit(reply.data)

    def _started(self, video: Path, dialog: NewDubDialog, project_id: str, position: int) -> None:
        self._more_languages = dialog.more_languages  # The next video of a batch most likely wants the same.
        if not self._is_batch:
            self.project_wanted.emit(project_id)
        elif position:
            self._session.notify(tr("{name} is number {position} in the queue.", name=video.name, position=position))
        else:
            self._session.notify(tr("{name} is in the library.", name=video.name))

    def _ask_next(self) -> None:
        self._is_asking = bool(self._videos)
        if not self._videos:
            self._more_languages = []
            return
        video, subtitles, spoken = self._videos.pop(0)

        def ask(reply: Reply[FileContents]) -> None:
            dialog = NewDubDialog(self._session, self._window, reply.data, subtitles, spoken, self._more_languages)
            dialog.started.connect(partial(self._started, video, dialog))
            dialog.finished.connect(self._ask_next)
            dialog.open()

        def refused(error: DubroomError) -> None:
            self._session.report(error)
            self._ask_next()

        self._session.send(DescribePick(path=str(video)), ask, refused, owner=self)
