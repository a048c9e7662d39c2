"""The videos of a batch, each with a tick, the subtitles that it will use, and any reason that it can't be dubbed."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from app.formatting import length_text, one_line, warnings_text
from app.icons import icon
from app.widgets import Banner, Label, column, plain_tip, table
from core.commands.dubs.picked_videos import PickedVideo
from core.messages import tr


class VideoList(QWidget):
    changed = Signal()
    """A video was ticked or unticked."""

    def __init__(self) -> None:
        super().__init__()
        self.videos: Sequence[PickedVideo] = ()
        self._left_out: set[Path] = set()
        self.table = table(tr("Videos"), tr("Video"), tr("Lines from"), tr("Length"))
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.header().resizeSection(1, 185)
        self.table.header().setSectionResizeMode(2, QHeaderView.ResizeMode.ResizeToContents)
        self.note, self._total = Banner(), Label(kind="muted")
        self.setLayout(layout := column(self.table, self.note, self._total, spacing=6))
        layout.setStretch(0, 1)
        self.table.itemChanged.connect(self._ticked)
        self.table.currentItemChanged.connect(self._explain)

    @property
    def chosen(self) -> list[PickedVideo]:
        return [video for video in self.videos if not (video.error or video.path in self._left_out)]

    def show_videos(self, videos: Sequence[PickedVideo]) -> None:
        scrolled = self.table.verticalScrollBar().value()
        self.table.clear()
        self.videos = videos
        self.table.addTopLevelItems([self._item(video) for video in videos])
        self.table.verticalScrollBar().setValue(scrolled)
        self._count()
        self._explain()

    def show_busy(self, is_busy: bool) -> None:
        self.table.setDisabled(is_busy)
        self._count()
        if is_busy:
            self._total.setText(tr("Checking the videos…"))

    def _item(self, video: PickedVideo) -> QTreeWidgetItem:
        used = [path for path in (video.transcript, video.translation) if path]
        # A subtitle file's name repeats the video's, so only the rest of it is shown.
        endings = ", ".join(path.name.removeprefix(video.path.stem) for path in used or video.subtitles)
        lines = tr("Subtitles ({names})", names=endings) if used else tr("The speech")
        if endings and not used:
            lines = tr("The speech, not {names}", names=endings)
        cells = (tr("Can't be used"), "") if video.error else (lines, length_text(video.duration_ms))
        item = QTreeWidgetItem([one_line(video.path.name), *cells])
        item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        is_chosen = not (video.error or video.path in self._left_out)
        item.setCheckState(0, Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)
        item.setToolTip(0, plain_tip(str(video.path)))
        item.setToolTip(1, plain_tip("\n".join(filter(None, (*(path.name for path in used), _problem(video))))))
        if _problem(video):
            item.setIcon(1, icon("warning", "danger" if video.error else "warning"))
        if video.error:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
        return item

    def _ticked(self, item: QTreeWidgetItem) -> None:
        path = self.videos[self.table.indexOfTopLevelItem(item)].path
        if item.checkState(0) == Qt.CheckState.Checked:
            self._left_out.discard(path)
        else:
            self._left_out.add(path)
        self._count()
        self.changed.emit()

    def _count(self) -> None:
        chosen, unusable = self.chosen, sum(bool(video.error) for video in self.videos)
        facts = [tr("Videos: {count}", count=len(chosen)), length_text(sum(video.duration_ms for video in chosen))]
        self._total.setText(" · ".join([*facts, *([tr("Left out: {count}", count=unusable)] if unusable else [])]))

    def _explain(self) -> None:
        """Show the current video's problem or, if it has none, the list's first error or first warning."""
        at = self.table.currentIndex().row()
        candidates = (*self.videos[at : at + 1], *sorted(self.videos, key=lambda video: not video.error))
        if video := next(filter(_problem, candidates), None):
            text = _problem(video)
            text = text if video.path.name in text else f"{video.path.name}: {text}"
            self.note.say(text, "danger" if video.error else "warning")
        else:
            self.note.say("")


def _problem(video: PickedVideo) -> str:
    return video.error.message if video.error else warnings_text(video.warnings)
