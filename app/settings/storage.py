"""Settings → Storage: what the library holds that belongs to no project."""

from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox
from app.formatting import size_text
from app.session import Session
from app.widgets import Label, button, column, frame, row
from core.commands.base import Reply
from core.commands.storage import ClearLeftovers, MeasureLeftovers
from core.errors import DubroomError
from core.events import Event, JobChanged, ProjectListChanged
from core.messages import tr
from core.store.leftovers import LeftoverSizes


class StoragePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._total = 0
        note = tr("Deleting a project deletes all that it holds. These belong to no project, and stay until cleared.")
        kinds = (
            (tr("Results of tools"), tr("Transcripts and other results, and providers' answers that no project took.")),
            (tr("Command line"), tr("Unfinished runs, notes of finished ones, and what providers were paid for.")),
            (tr("Recordings"), tr("Paid recordings and own takes whose project is gone.")),
        )
        self._sizes = [Label("…") for _ in kinds]
        cards = []
        for (title, about), size in zip(kinds, self._sizes, strict=True):
            line = row(column(Label(title, "strong"), Label(about, "muted", wrap=True), spacing=2), size)
            line.setContentsMargins(14, 10, 14, 10)
            line.setStretch(0, 1)
            cards.append(frame("card", line))
        self._summary = Label(kind="strong")
        self._clear = button(tr("Clear…"), self._confirm, "danger")
        self._clear.setEnabled(False)
        self.setLayout(
            column(Label(note, "muted", wrap=True), *cards, row(self._summary, None, self._clear), None, spacing=10)
        )
        session.event_received.connect(self._follow)
        session.send(MeasureLeftovers(), self._show)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ProjectListChanged) or (isinstance(event, JobChanged) and not event.job.active):
            self._session.send(MeasureLeftovers(), self._show)

    def _show(self, reply: Reply[LeftoverSizes]) -> None:
        sizes = reply.data
        for label, size in zip(self._sizes, (sizes.results, sizes.command_line, sizes.recordings), strict=True):
            label.setText(size_text(size))
        self._total = sizes.total
        self._summary.setText(
            tr("In all: {size}", size=size_text(sizes.total)) if sizes.total else tr("There is nothing to clear.")
        )
        self._clear.setEnabled(bool(sizes.total))

    def _confirm(self) -> None:
        def refused(error: DubroomError) -> None:
            self._clear.setEnabled(True)
            self._session.report(error)

        def clear() -> None:
            self._clear.setEnabled(False)
            self._session.send(ClearLeftovers(), self._show, refused, owner=self)

        text = tr(
            "Answers that you paid a provider for would be paid for again if the same work is repeated, and the "
            "command line would start its dubs afresh. Your projects, exports and models stay."
        )
        MessageBox(
            self, tr("Clear {size}?", size=size_text(self._total)), text, tr("Clear"), clear, destructive=True
        ).open()
