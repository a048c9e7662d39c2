"""Settings → MCP: the switch for assistant access, its state, and the set-up to copy."""

from functools import partial

from PySide6.QtWidgets import QApplication, QCheckBox, QWidget

from app.assistant_access import AssistantAccess
from app.session import Session
from app.widgets import Banner, Label, button, column, row
from core.commands.settings import ChangeSettings
from core.errors import DubroomError
from core.messages import tr
from mcp_bridge.setup import Snippet, snippets


class AssistantsPage(QWidget):
    def __init__(self, session: Session, assistants: AssistantAccess) -> None:
        super().__init__()
        self._session = session
        self._service = assistants.service
        self.switch = QCheckBox(tr("Let AI assistants use Dubroom (MCP)"))
        self.switch.setChecked(session.settings.mcp_enabled)
        self.switch.clicked.connect(lambda on: session.send(ChangeSettings(mcp_enabled=on), on_error=self._refused))
        self.state = Banner()
        self.copied = Label(kind="success")
        reach = tr(
            "An assistant on this computer can then read and edit every project, look at frames, and start dubs "
            "and exports, including paid work with providers that you have set up. What it reads is subject to "
            "its own terms. It never sees your keys, and reaches only the files under File access."
        )
        how = tr("Copy the set-up and add it to your assistant. Copy it again if you move or update Dubroom.")
        buttons = (button(snippet.label, partial(self._copy, snippet), icon_name="copy") for snippet in snippets())
        self.setLayout(
            column(
                self.switch,
                Label(reach, "muted", wrap=True),
                self.state,
                8,
                Label(tr("Connect an assistant"), "heading"),
                Label(how, "muted", wrap=True),
                row(column(*buttons), None),
                self.copied,
                None,
                spacing=10,
            )
        )
        assistants.changed.connect(self._show_state)
        self._show_state()

    def _refused(self, error: DubroomError) -> None:
        self.switch.setChecked(self._session.settings.mcp_enabled)
        self._session.report(error)

    def _show_state(self) -> None:
        service = self._service
        if service.problem:
            self.state.say(service.problem, "danger")
        elif service.state == "connected":
            self.state.say(tr("Connected. Assistants: {count}.", count=service.connections), "success")
        elif service.state == "waiting":
            self.state.say(tr("Waiting for an assistant."), "accent", "clock")
        else:
            self.state.say(tr("Off. No assistant can connect."), "muted", "close")

    def _copy(self, snippet: Snippet) -> None:
        QApplication.clipboard().setText(snippet.text)
        self.copied.setText(tr("Copied."))
