"""What the Export dialogs for one project and for many share: the choices, the folder and the list of files."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QListWidget, QWidget

from app.crop_frame import CropView
from app.dialogs.base import FittedDialog
from app.dialogs.more_options import MoreOptionsButton
from app.export.form import ExportForm
from app.files import choose
from app.session import Session
from app.widgets import ElidedLabel, LayoutItem, button, named, row, wide_column
from core.commands.base import Reply
from core.commands.export_dialog import ExportsFolder, Obstacles, RememberExportChoices
from core.commands.frames import Frame, GetFrame
from core.messages import tr
from core.model.project import Project

_LISTED_ROWS = 4
"""With more files than this, the list scrolls."""
_BASIC_WIDTH, _MORE_WIDTH, _STILL_HEIGHT = 572, 440, 150


class ExportDialogBase(FittedDialog):
    def __init__(
        self,
        session: Session,
        parent: QWidget,
        title: str,
        projects: Sequence[Project],
        folder: Path | None,
        *options: tuple[str, QWidget],
    ) -> None:
        """Without a `folder`, the files go to the exports folder. `options` come first under More options."""
        super().__init__(parent, title)
        self._session = session
        self.folder = folder
        self.form = ExportForm(self, projects, session.settings.export_choices, *options)
        self.files = named(QListWidget(), tr("Files to write"), "rows")
        self.files.setUniformItemSizes(True)
        self.files.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.still = CropView()
        self.still.setFixedHeight(_STILL_HEIGHT)
        self.export_button = button(tr("Export"), self._export, "primary")
        self._folder = ElidedLabel(str(folder or ""), "muted")
        self._still_ms: int | None = None
        self._credits_chosen = False
        self._unfold = MoreOptionsButton()
        self._more = wide_column(_MORE_WIDTH, self.form.more, self.still, spacing=10)

    def finish_layout(self, *notes: LayoutItem) -> None:
        """`notes` go under the choices."""
        form = self.form
        where = row(self._folder, button(tr("Change…"), self._choose_folder))
        where.setStretch(0, 1)
        form.basic.add(tr("Folder"), where)
        form.basic.add(tr("Files"), self.files)
        basic = wide_column(_BASIC_WIDTH, row(*form.kinds.buttons()), form.basic, *notes, spacing=14)
        for fields, number in ((one, number) for one in (form.basic, form.more) for number in range(one.rowCount())):
            # A label stays beside the first line of a tall field.
            if (item := fields.itemAt(number, fields.ItemRole.LabelRole)) and (label := item.widget()):
                label.setMaximumHeight(label.minimumHeight())
        self.lay_out(row(basic, self._more, spacing=28), primary=self.export_button, extra=self._unfold, width=620)
        form.changed.connect(self._refresh)
        self._unfold.changed.connect(self._refresh)
        form.credits.clicked.connect(self._choose_credits)
        self.still.moved.connect(self._move_crop)
        if self.folder is None:
            self._session.send(ExportsFolder(), lambda reply: self._set_folder(str(reply.data)), owner=self)
        form.arrange()
        if form.differs_from_plain():
            self._unfold.set_unfolded(True)
        form.kinds.button(form.kinds.checkedId()).setFocus()

    def accept(self) -> None:
        self._session.send(RememberExportChoices(choices=self.form.remembered()))
        super().accept()

    def _export(self, overwrite: bool = False) -> None:
        raise NotImplementedError

    def _refresh(self) -> None:
        has_options = self.form.kind != "script"
        self._unfold.setVisible(has_options)
        self._more.setVisible(has_options and self._unfold.is_unfolded)
        self.still.set_crop(self.form.crop)
        self.still.setVisible(bool(self.form.crop))

    def _show_files(self, paths: Sequence[Path], at_least: int) -> None:
        self.files.clear()
        self.files.addItems([path.name for path in paths])
        height = min(len(paths), _LISTED_ROWS) * max(self.files.sizeHintForRow(0), 0)
        self.files.setFixedHeight(height + 2 * self.files.frameWidth())
        self.form.basic.setRowVisible(self.files, len(paths) >= at_least)

    def _show_still(self, project: Project, time_ms: int) -> None:
        def arrived(reply: Reply[Frame]) -> None:
            if time_ms == self._still_ms:
                self.still.set_image(QImage.fromData(reply.jpeg or b""))

        if self.form.crop and time_ms != self._still_ms:
            self._still_ms = time_ms
            command = GetFrame(project_id=project.id, time_ms=time_ms, max_width=640, max_height=640)
            # The frame can be placed without a still, and the export itself reports a video that can't be read.
            self._session.send(command, arrived, lambda error: None, owner=self)

    def _suggest_credits(self, known: Sequence[Obstacles]) -> None:
        """Tick the credits if a voice's licence requires them, unless the person has chosen already."""
        if not self._credits_chosen:
            languages = self.form.package().like.languages
            self.form.credits.setChecked(any(one.needing_credit.intersection(languages) for one in known))

    def _choose_credits(self) -> None:
        self._credits_chosen = True
        self._refresh()

    def _move_crop(self, position: float) -> None:
        self.form.crop_position = position

    def _choose_folder(self) -> None:
        choose(self, tr("Choose a folder"), "folder", self._set_folder, start=self.folder)

    def _set_folder(self, folder: str) -> None:
        self.folder = Path(folder)
        self._folder.setText(folder)
        self._refresh()
