"""The frame around the pages, each of which is made when it is first shown."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from app.assistant_access import AssistantAccess
from app.dialogs.base import Dialog
from app.icons import icon
from app.session import Session
from app.settings.about import AboutPage
from app.settings.assistants import AssistantsPage
from app.settings.defaults import DefaultsPage
from app.settings.file_access import FileAccessPage
from app.settings.general import GeneralPage
from app.settings.models import ModelsPage
from app.settings.providers import ProvidersPage
from app.settings.storage import StoragePage
from app.widgets import Label, button, column, named, row
from core.messages import tr

PageName = Literal["general", "defaults", "models", "providers", "files", "storage", "mcp", "about"]


class SettingsDialog(Dialog):
    def __init__(self, session: Session, assistants: AssistantAccess, parent: QWidget) -> None:
        super().__init__(parent, tr("Settings"))
        self._makers: dict[PageName, tuple[str, str, Callable[[], QWidget]]] = {
            "general": (tr("General"), "settings", lambda: GeneralPage(session)),
            "defaults": (tr("New projects"), "video", lambda: DefaultsPage(session)),
            "models": (tr("Models"), "models", lambda: ModelsPage(session)),
            "providers": (tr("Providers"), "cloud", lambda: ProvidersPage(session)),
            "files": (tr("File access"), "folder", lambda: FileAccessPage(session)),
            "storage": (tr("Storage"), "archive", lambda: StoragePage(session)),
            "mcp": ("MCP", "assistant", lambda: AssistantsPage(session, assistants)),
            "about": (tr("About"), "info", lambda: AboutPage(session)),
        }
        self._made: dict[PageName, QWidget] = {}
        self.sidebar = named(QListWidget(), tr("Settings"), "sidebar")
        self.sidebar.setIconSize(QSize(18, 18))
        self.sidebar.setSpacing(1)
        self.sidebar.setFixedWidth(180)
        for title, icon_name, _ in self._makers.values():
            self.sidebar.addItem(QListWidgetItem(icon(icon_name), title))
        self._title = Label(kind="title")
        self._pages = QStackedWidget()
        self._close = button(tr("Close"), self.reject)
        self.setLayout(
            row(
                self.sidebar,
                column(self._title, self._pages, row(None, self._close), spacing=12),
                spacing=22,
                margins=(18, 18),
            )
        )
        self.resize(900, 600)
        self.sidebar.currentRowChanged.connect(self._show)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def show_page(self, name: PageName, subject: str = "") -> None:
        self.sidebar.setCurrentRow(list(self._makers).index(name))
        if subject and isinstance(self.page, ModelsPage | ProvidersPage):
            self.page.select(subject)

    def _show(self, number: int) -> None:
        name = list(self._makers)[number]
        title, _, make = self._makers[name]
        if name not in self._made:
            self._made[name] = make()
            self._pages.addWidget(self._made[name])
            last = self.previousInFocusChain()  # The new page's widgets have joined the chain after Close.
            while last and not last.focusPolicy() & Qt.FocusPolicy.TabFocus:
                last = last.previousInFocusChain()
            self.setTabOrder(last or self.sidebar, self._close)
        self._title.setText(title)
        self._pages.setCurrentWidget(self._made[name])
