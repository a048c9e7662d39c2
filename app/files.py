"""Picking files and folders, granting what was picked, and showing a file in the system's file manager."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QDir, QProcess, QStandardPaths, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from app.formatting import warnings_text
from app.session import Session
from core.commands.access import GrantPath
from core.commands.base import Reply
from core.commands.receipts import Receipt
from core.commands.sources import ReplaceSource
from core.errors import DubroomError
from core.files import unicode_path
from core.media.folders import SOUND_SUFFIXES, SUBTITLE_SUFFIXES, VIDEO_SUFFIXES
from core.messages import tr

OnPicked = Callable[[str], object]
Mode = Literal["file", "files", "folder", "save"]

_MODES = {
    "file": QFileDialog.FileMode.ExistingFile,
    "files": QFileDialog.FileMode.ExistingFiles,
    "folder": QFileDialog.FileMode.Directory,
    "save": QFileDialog.FileMode.AnyFile,
}


def media_filter() -> str:
    return f"{tr('Video and sound')} ({' '.join(f'*{suffix}' for suffix in VIDEO_SUFFIXES + SOUND_SUFFIXES)})"


def subtitle_filter() -> str:
    return f"{tr('Subtitles')} ({' '.join(f'*{suffix}' for suffix in SUBTITLE_SUFFIXES)})"


def choose(
    parent: QWidget,
    title: str,
    mode: Mode,
    on_picked: OnPicked,
    *,
    only: str = "",
    start: Path | None = None,
) -> None:
    """Open a file dialog. It grants nothing, and whether to replace a file is asked once its final name is known."""
    choose_several(parent, title, lambda paths: [*map(on_picked, paths)], mode=mode, only=only, start=start)


def choose_several(
    parent: QWidget,
    title: str,
    on_picked: Callable[[list[str]], object],
    *,
    mode: Mode = "files",
    only: str = "",
    start: Path | None = None,
) -> None:
    """`start` is the folder in which to look for a file, or else the folder or the name to suggest."""
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(_MODES[mode])
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == "folder")
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    if only:
        dialog.setNameFilters([only, f"{tr('All files')} (*)"])
    if mode == "save":
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if dialog.directory() == QDir.current():  # Nothing has been picked yet.
        videos = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MoviesLocation)
        dialog.setDirectory(videos if os.path.isdir(videos) else QDir.homePath())
    if start and mode == "file":
        dialog.setDirectory(str(start))
    elif start:
        dialog.selectFile(str(start))
    dialog.accepted.connect(lambda: on_picked([str(Path(path)) for path in dialog.selectedFiles()]))
    dialog.open()


def is_usable(session: Session, path: str) -> bool:
    """Reports a name in an old encoding. Qt hands it over with U+FFFD for each byte that it could not read."""
    try:
        unicode_path(path if os.path.exists(path) else path.replace("\ufffd", "\udcff"))
    except DubroomError as error:
        session.report(error)
        return False
    return True


def granting(session: Session, owner: QWidget, on_granted: OnPicked | None = None) -> OnPicked:
    """For `choose`: grants the pick, and passes on its resolved path."""

    def grant(path: str) -> None:
        if is_usable(session, path):
            session.send(GrantPath(path=path), lambda reply: on_granted and on_granted(reply.data.path), owner=owner)

    return grant


def pick_video(session: Session, parent: QWidget, on_picked: OnPicked) -> None:
    choose(parent, tr("Choose a video"), "file", granting(session, parent, on_picked), only=media_filter())


def relink(session: Session, parent: QWidget, project_id: str, then: Callable[[], object] | None = None) -> None:
    def linked(reply: Reply[Receipt]) -> None:
        session.notify(warnings_text(reply.warnings) or tr("The video is linked."))
        if then:
            then()

    pick_video(
        session, parent, lambda path: session.send(ReplaceSource(project_id=project_id, video_path=path), linked)
    )


def show_in_folder(path: str) -> None:
    if sys.platform == "win32":
        QProcess.startDetached("explorer.exe", ["/select,", path])
    elif sys.platform == "darwin":
        QProcess.startDetached("/usr/bin/open", ["-R", path])
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(Path(path).parent))
