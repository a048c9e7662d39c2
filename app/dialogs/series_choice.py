"""Choosing a series for projects: one that exists, a new one, or none."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from app.dialogs.base import FittedDialog
from app.formatting import one_line
from app.pickers import Picker
from app.session import Session
from app.widgets import Label, button, named, row
from core.commands.series.editing import ChangeSeries
from core.errors import DubroomError
from core.messages import tr
from core.model.series import Series
from core.store.projects import ProjectCard

_NEW = "new"


class SeriesField(QWidget):
    changed = Signal()
    """Another entry was chosen. Typing a new series' name doesn't emit it."""

    def __init__(self, every_series: Sequence[Series], *, offers_new: bool) -> None:
        super().__init__()
        self._series = {str(one.id): one for one in every_series}
        options = [(_NEW, tr("New series"))] if offers_new else []
        options += [("", tr("No series")), *((one.id, one_line(one.name)) for one in every_series)]
        self.picker = Picker(tr("Series"), options)
        self.name = named(QLineEdit(placeholderText=tr("Its name"), maxLength=255), tr("The new series' name"))
        self.setLayout(layout := row(self.picker, self.name, spacing=6))
        layout.setStretch(1, 1)
        self.picker.chosen.connect(self._chosen)
        self.name.setVisible(offers_new)

    @property
    def series(self) -> Series | None:
        return self._series.get(self.picker.value)

    @property
    def new_name(self) -> str:
        """Empty unless a new series is chosen."""
        return self.name.text().strip() if self.picker.value == _NEW else ""

    @property
    def is_complete(self) -> bool:
        return self.picker.value != _NEW or bool(self.new_name)

    def set_series(self, series_id: str) -> None:
        self.picker.set_value(series_id)
        self.name.setVisible(self.picker.value == _NEW)

    def _chosen(self) -> None:
        self.set_series(self.picker.value)
        if self.picker.value == _NEW:
            self.name.setFocus()
        self.changed.emit()


class MoveDialog(FittedDialog):
    def __init__(
        self,
        session: Session,
        parent: QWidget,
        every_series: Sequence[Series],
        cards: Sequence[ProjectCard],
        move: Callable[[str | None], object],
    ) -> None:
        super().__init__(parent, tr("Move to a series"))
        self._session, self._cards, self._move = session, cards, move
        self.field = SeriesField(every_series, offers_new=True)
        if other := next((one for one in every_series if any(card.series_id != one.id for card in cards)), None):
            self.field.set_series(other.id)
        self._note = Label(kind="muted", wrap=True)
        self._confirm = button(tr("Move"), self._start, "primary")
        self.lay_out(self.field, self._note, primary=self._confirm)
        self.field.changed.connect(self._refresh)
        self.field.name.textChanged.connect(self._refresh)
        (self.field.picker if other else self.field.name).setFocus()
        self._refresh()

    def _refresh(self) -> None:
        joining = tr(
            "Each project takes the series' languages, glossaries and settings, except where it has its own. "
            "Speakers who are in the cast get their names and voices."
        )
        self._note.setText(
            joining if self.field.picker.value else tr("Each project keeps its lines, names and voices.")
        )
        self._confirm.setEnabled(self.field.is_complete)

    def _start(self) -> None:
        def finish(series_id: str | None) -> None:
            self._move(series_id)
            self.accept()

        def refused(error: DubroomError) -> None:
            self._refresh()
            self._session.report(error)

        if not self.field.new_name:
            finish(self.field.picker.value or None)
            return
        shared = [tag for tag in self._cards[0].languages if tag and all(tag in one.languages for one in self._cards)]
        command = ChangeSeries(name=self.field.new_name, languages=shared)
        self._confirm.setEnabled(False)
        self._session.send(command, lambda reply: finish(reply.data.series.id), refused, owner=self)
