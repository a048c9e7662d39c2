"""An assistant asks for a file or a folder. Only what the person picks here is granted."""

from PySide6.QtWidgets import QDialog, QWidget

from app.dialogs.base import FittedDialog
from app.files import choose, is_usable, media_filter
from app.formatting import assistant_name, one_line
from app.session import Session
from app.widgets import Label, button, column, frame
from core.commands.access import DeclineAccess, GrantPath
from core.events import AccessRequested
from core.messages import tr


class AccessRequestDialog(FittedDialog):
    def __init__(self, session: Session, parent: QWidget, request: AccessRequested) -> None:
        is_file = request.kind == "file"
        super().__init__(
            parent, tr("An assistant asks for a file") if is_file else tr("An assistant asks for a folder")
        )
        self._session = session
        if is_file:
            effect = tr("Assistants will be able to read the file that you choose.")
        else:
            effect = tr(
                "Assistants will be able to read the media in the folder that you choose, and save files there."
            )
        effect += " " + tr("You can take this back in Settings → File access.")
        name = assistant_name(request.actor)
        reason = Label(one_line(request.reason) or tr("No reason was given."), wrap=True)
        quote = frame(
            "card", column(Label(tr("{name} says:", name=name), "muted"), reason, spacing=4, margins=(12, 10))
        )
        pick = button(
            tr("Choose a file…") if is_file else tr("Choose a folder…"),
            lambda: choose(self, self.windowTitle(), request.kind, self._grant, only=media_filter() if is_file else ""),
            "primary",
        )
        self.lay_out(quote, Label(effect, wrap=True), primary=pick, dismiss=tr("Decline"))
        # The dialog may open while the person is typing, so neither Space nor Enter may answer it.
        self.primary = None
        self.setFocus()
        self.rejected.connect(lambda: session.send(DeclineAccess()))

    def withdraw(self) -> None:
        """Close without declining, because a decline would go to the newer request that replaces this one."""
        for picker in self.findChildren(QDialog):
            picker.reject()
        self.accept()

    def _grant(self, path: str) -> None:
        if is_usable(self._session, path):
            self._session.send(GrantPath(path=path, answers=True), lambda _: self.accept(), owner=self)
