"""Settings → File access: every grant, to add to or to revoke."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from app.files import choose, granting
from app.icons import icon
from app.session import Session
from app.widgets import Label, button, column, plain_tip, row, table
from core.access.grants import Grant
from core.commands.access import ListGrants, RevokeGrant
from core.commands.base import Reply
from core.events import Event, GrantsChanged
from core.messages import tr


class FileAccessPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        note = tr(
            "Dubroom and your assistants can reach only what you have picked or dropped, and the exports folder. "
            "A project whose video is revoked keeps its lines, and asks to be relinked."
        )
        self.grants = table(tr("Picked files and folders"), tr("Path"), tr("Access"))
        self.grants.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.grants.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.grants.setSelectionMode(self.grants.SelectionMode.ExtendedSelection)
        self._revoke = button(tr("Revoke"), self._revoke_selected, "danger")
        grant = granting(session, self)
        buttons = row(
            button(tr("Add files…"), lambda: choose(self, tr("Add files"), "files", grant)),
            button(tr("Add a folder…"), lambda: choose(self, tr("Add a folder"), "folder", grant)),
            None,
            self._revoke,
        )
        self.setLayout(column(Label(note, "muted", wrap=True), self.grants, buttons, spacing=10))
        self.grants.itemSelectionChanged.connect(self._enable)
        session.event_received.connect(self._follow)
        self._follow(GrantsChanged())

    def _follow(self, event: Event) -> None:
        if isinstance(event, GrantsChanged):
            self._session.send(ListGrants(), self._show)

    def _show(self, reply: Reply[list[Grant]]) -> None:
        self.grants.clear()
        for grant in reply.data:
            item = QTreeWidgetItem(self.grants, [grant.path, tr("Read and write") if grant.is_folder else tr("Read")])
            item.setIcon(0, icon("folder" if grant.is_folder else "file", "muted"))
            item.setToolTip(0, plain_tip(grant.path))
        self._enable()

    def _enable(self) -> None:
        self._revoke.setEnabled(bool(self.grants.selectedItems()))

    def _revoke_selected(self) -> None:
        for item in self.grants.selectedItems():
            self._session.send(RevokeGrant(path=item.text(0)))
