"""The MCP service as the window sees it."""

from PySide6.QtCore import QObject, Signal

from app.session import Session
from core.library import Library
from mcp_bridge.service import AssistantService


class AssistantAccess(QObject):
    """Starts the service, and announces its changes on the GUI thread."""

    changed = Signal()

    def __init__(self, library: Library, session: Session) -> None:
        super().__init__(session)
        self.service = AssistantService(library, lambda: session.post(self.changed.emit))
