"""The running app: a library, its assistants, and a window once somebody wants one."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QObject, Qt, QTimer, QTranslator, Signal
from PySide6.QtGui import QGuiApplication

from app.assistant_access import AssistantAccess
from app.inbox import Inbox, LaunchRequest
from app.session import Session
from app.theme import theme
from app.window import MainWindow, preload_workspace
from core.commands.base import Reply
from core.commands.status import LibraryStatus, ReadLibraryStatus
from core.events import AccessRequested, Event, SettingsChanged, ShowRequested
from core.languages import base_language
from core.library import Library
from core.memory import give_back_freed_memory
from core.messages import available_languages, current_language, use_language

FIRST_WAIT_MS = 30_000
"""How long an app without a window waits for the proxy that started it to connect."""
IDLE_WAIT_MS = 5_000
"""How long it stays once it has no assistant and no job."""
SETTLE_MS = 2_000
"""How long after the last event freed memory is given back to the system."""


class Desktop(QObject):
    ended = Signal()

    def __init__(self, library: Library) -> None:
        super().__init__()
        self.window: MainWindow | None = None
        self.session = Session(library)
        self._assistants = AssistantAccess(library, self.session)
        self._quit_by_person = True
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._step_aside)
        self._idle.start(FIRST_WAIT_MS)
        self._settled = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settled.timeout.connect(give_back_freed_memory)
        self._assistants.changed.connect(self._watch_idleness)
        self.session.event_received.connect(self._follow)
        self._inbox = Inbox(library.folder, self._wants, lambda request: self.show(request.files), self)
        QTimer.singleShot(0, self._inbox, self._inbox.collect)
        self._watch_idleness()

    def show(self, files: Sequence[str] = ()) -> MainWindow:
        window = self._made_window()
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
        window.show()
        window.raise_()
        window.activateWindow()
        window.opener.open(files)
        return window

    def close(self) -> None:
        """The caller closes the library afterwards, which finishes the edits that were sent."""
        if self.window:
            self.window.shut()
        self._assistants.service.close(self._quit_by_person)
        self.session.close()

    def _made_window(self, takes_focus: bool = True) -> MainWindow:
        self._idle.stop()
        if self.window is None:
            theme.apply(self.session.settings.theme)
            self.window = MainWindow(self.session, self._assistants, takes_focus=takes_focus)
            self.window.closed.connect(self.ended)
            QTimer.singleShot(300, self.window, lambda: self.session.run(preload_workspace))
        return self.window

    def _wants(self, request: LaunchRequest) -> bool:
        """An app that an assistant started without a screen can't show a window, so it makes way for one that can."""
        if request.has_screen and not has_screen():
            if not self.session.active_jobs:
                self._step_aside()
            return False
        return True

    def _step_aside(self) -> None:
        self._quit_by_person = False
        self.ended.emit()

    def _watch_idleness(self) -> None:
        self._settled.start()
        if self.window or self._assistants.service.connections or self.session.active_jobs:
            self._idle.stop()
        elif not self._idle.isActive():
            self._idle.start(IDLE_WAIT_MS)

    def _follow(self, event: Event) -> None:
        self._watch_idleness()
        if isinstance(event, AccessRequested):
            self.show().ask_for_access(event)
        elif isinstance(event, ShowRequested) and (self.window or has_screen()):
            window = self._made_window(takes_focus=False)
            window.show()
            window.show_for_assistant(event)
        elif isinstance(event, SettingsChanged) and self.window:
            theme.apply(event.settings.theme)
            if interface_language(event.settings.language) != current_language():
                set_interface_language(event.settings.language)
                self._rebuild(self.window)

    def _rebuild(self, old: MainWindow) -> None:
        """Every text is set as its widget is made, so a new language takes a new window."""
        project_id = old.project_page.project.id if old.project_page else ""
        old.shut()
        old.deleteLater()
        self.window = None
        window = self.show()
        if project_id:
            window.open_project(project_id)
        window.show_settings()
        self.session.send(ReadLibraryStatus(), self._ask_again_for_access)

    def _ask_again_for_access(self, reply: Reply[LibraryStatus]) -> None:
        if self.window and (request := reply.data.access_request):
            self.window.ask_for_access(request)


def has_screen() -> bool:
    return QGuiApplication.platformName() != "offscreen"


def interface_language(setting: str) -> str:
    wishes = [setting] if setting else map(base_language, QLocale.system().uiLanguages())
    return next((wish for wish in wishes if wish in available_languages()), "en")


def set_interface_language(setting: str) -> None:
    """Sets the language of Dubroom's own texts and of Qt's, such as those in file dialogs."""
    use_language(interface_language(setting))
    application = QCoreApplication.instance()
    assert application
    translator = application.findChild(QTranslator) or QTranslator(application)
    application.removeTranslator(translator)
    if translator.load(f"qtbase_{current_language()}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)
