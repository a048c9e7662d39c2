"""The list of cloned voices, from which any can be deleted at its provider, even after its project is gone."""

from collections.abc import Callable

from PySide6.QtCore import QDateTime, QLocale
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from app.dialogs.base import FittedDialog, MessageBox
from app.session import Session
from app.widgets import Label, button, fit_rows, plain_tip, table
from core.commands.base import Reply
from core.commands.cloning import DeleteClone, ListClones
from core.engines.providers.clones import Clone
from core.engines.providers.registry import PROVIDERS
from core.errors import DubroomError
from core.messages import mark, tr

_STATES = {"unfinished": mark("Unfinished"), "unverified": mark("Awaits verification")}


class ClonesDialog(FittedDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("Cloned voices"))
        self._session = session
        self._clones: list[Clone] = []
        self._note = Label(wrap=True)
        self.list = table(tr("Cloned voices"), tr("Speaker"), tr("Project"), tr("Provider"), tr("Made"))
        self.list.header().resizeSection(1, 170)
        self.list.header().setSectionResizeMode(3, QHeaderView.ResizeMode.ResizeToContents)
        self._delete = button(tr("Delete clone…"), self._ask, "danger")
        self.lay_out(self._note, self.list, primary=None, dismiss=tr("Close"), extra=self._delete, width=640)
        self._show([])
        self._load()

    def _load(self) -> None:
        def loaded(reply: Reply[list[Clone]]) -> None:
            self._show(reply.data)

        self._session.send(ListClones(), loaded, owner=self)

    def _show(self, clones: list[Clone]) -> None:
        self._clones = clones
        self._note.setText(
            tr("A provider keeps a clone and its sample until you delete it, even if its project is deleted.")
            if clones
            else tr("There are no cloned voices. To make one, open a speaker's menu in the Speakers panel.")
        )
        self.list.clear()
        for clone in clones:
            day = QDateTime.fromSecsSinceEpoch(round(clone.permitted_at)).date()
            made = QLocale().toString(day, QLocale.FormatType.ShortFormat)
            made = tr(_STATES[clone.state]) if clone.state in _STATES else made
            cells = [clone.speaker_name, clone.project_name, PROVIDERS[clone.provider].name, made]
            QTreeWidgetItem(self.list, cells).setToolTip(2, plain_tip(clone.origin))
        fit_rows(self.list, 8)
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.list.setVisible(bool(clones))
        self._delete.setVisible(bool(clones))

    def _ask(self) -> None:
        ask_to_delete(self, self._session, self._clones[self.list.currentIndex().row()], self._load)


def ask_to_delete(parent: QWidget, session: Session, clone: Clone, then: Callable[[], object]) -> None:
    name = PROVIDERS[clone.provider].name

    def deleted(_: object) -> None:
        session.notify(tr("The clone is deleted at {name}.", name=name))
        then()

    def forget() -> None:
        session.send(DeleteClone(tag=clone.tag, only_from_list=True), lambda _: then(), owner=parent)

    def failed(error: DubroomError) -> None:
        text = tr("If it is gone for good, you can take it off Dubroom's list. That deletes nothing at the provider.")
        text = f"{error.message}\n\n{text}"
        title, answer = tr("The clone was not deleted"), tr("Take off the list")
        MessageBox(parent, title, text, answer, forget, dismiss=tr("Close"), destructive=True).open()

    def delete() -> None:
        session.send(DeleteClone(tag=clone.tag), deleted, failed, owner=parent)

    text = tr(
        "{name} deletes the clone of {speaker} and its sample. This can't be undone.\n\nLines that it has voiced keep "
        "their recordings, in every project, and can still be exported. A new or changed line needs another voice.",
        name=name,
        speaker=clone.speaker_name,
    )
    MessageBox(parent, tr("Delete the clone?"), text, tr("Delete"), delete, destructive=True).open()
