"""The main window. It shows the library or one project, owns the menu bar and carries out all navigation."""

import gc
import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QMimeData, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QStackedWidget
from shiboken6 import isValid

import resources
from app.actions import Action, fill_menu_bar
from app.assistant_access import AssistantAccess
from app.dialogs.access_request import AccessRequestDialog
from app.dialogs.base import MessageBox, frontmost
from app.dialogs.errors import ErrorPresenter
from app.dialogs.help import HelpDialog
from app.dialogs.projects import project_filter
from app.dialogs.quitting import quit_question
from app.file_opener import FileOpener
from app.files import choose, choose_several, media_filter
from app.formatting import assistant_name
from app.jobs.dialog import JobsDialog
from app.jobs.titles import TOOL_TITLES
from app.library.announcer import JobAnnouncer
from app.library.page import LibraryPage
from app.series.files import series_filter
from app.session import Session
from app.settings.dialog import PageName, SettingsDialog
from app.toast import Invitation, Toast
from core.commands.base import Command, Data, Reply
from core.commands.projects.library import OpenProject
from core.commands.registry import tools
from core.commands.settings import ChangeSettings
from core.events import AccessRequested, Event, JobChanged, ShowRequested
from core.messages import tr
from core.model.project import Project

if TYPE_CHECKING:
    from app.project_page import ProjectPage
    from app.workspace.panels.tabs import PanelName

OnPage = Callable[["ProjectPage"], object]
_Key = QKeySequence.StandardKey


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self, session: Session, assistants: AssistantAccess, *, takes_focus: bool = True) -> None:
        super().__init__()
        # Qt reads this as it creates the native window, which restoring a maximised geometry already does.
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, not takes_focus)
        self.setWindowTitle("Dubroom")
        self.setAcceptDrops(True)
        self.session = session
        self.project_page: ProjectPage | None = None
        self._assistants = assistants
        self._layout = QSettings(str(session.folder / "window.ini"), QSettings.Format.IniFormat, self)
        self._wanted_id = ""
        self._news: set[str | None] = set()
        """The ids of the projects in which a job has ended since they were last open."""
        self._may_close = False
        self._jobs: JobsDialog | None = None
        self._help: HelpDialog | None = None
        self._quit_question: MessageBox | None = None
        self.library_page = page = LibraryPage(session)
        self.opener = FileOpener(session, self, page.cards)
        self._announcer = JobAnnouncer(session, self, page.cards)
        self._pages = QStackedWidget()
        self._pages.addWidget(page)
        self.setCentralWidget(self._pages)
        self.toast, self.invitation = Toast(self), Invitation(self)

        self.opener.project_wanted.connect(self.open_project)
        self.opener.library_wanted.connect(self._show_in_library)
        page.grid.series_opened.connect(self._edit_series)
        page.library_actions.episodes_wanted.connect(self._choose_videos)
        page.project_wanted.connect(self.open_project)
        page.video_wanted.connect(self._choose_videos)
        page.sample_wanted.connect(self._open_sample)
        page.jobs_wanted.connect(self.show_jobs)
        page.settings_wanted.connect(self.show_settings)
        ErrorPresenter(session, self)
        session.navigation.settings_wanted.connect(self.show_settings)
        session.navigation.jobs_wanted.connect(self.show_jobs)
        session.navigation.help_wanted.connect(self.show_help)
        session.navigation.panel_wanted.connect(self._show_panel)
        session.notified.connect(self.toast.tell)
        session.event_received.connect(self._follow)
        self._fill_menus()
        if not self.restoreGeometry(self._remembered("geometry")):
            self.resize((self.screen().availableSize() * 0.92).boundedTo(QSize(1500, 940)))

    def open_project(self, project_id: str, lines: Sequence[int] = ()) -> None:
        self._open_then(project_id, lambda page: page.select_lines(lines) if lines else None)

    def show_for_assistant(self, request: ShowRequested) -> None:
        """Show a project and a line without activating the window. A person who is busy in it is only invited to."""

        def show() -> None:
            line = request.segment_id
            self._open_then(request.project_id, lambda page: None if line is None else page.show_line(line))

        def invite(reply: Reply[Project]) -> None:
            name, project = assistant_name(request.actor), reply.data.settings.name[:80]
            text = tr("{name} wants to show you “{project}”.", name=name, project=project)
            self.invitation.invite(text, show)

        self.invitation.hide()
        QApplication.alert(self)  # The window may be minimised or covered, and it stays so.
        if self._is_in_use():
            self.session.send(OpenProject(project_id=request.project_id), invite, lambda error: None, owner=self)
        else:
            show()

    def show_library(self) -> None:
        self._wanted_id = ""
        self._close_project()
        self.setWindowTitle("Dubroom")
        self._fill_menus()

    def show_settings(self, page: PageName = "general", subject: str = "") -> None:
        """`subject` is the provider or the model to select."""
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, SettingsDialog):
            dialog = SettingsDialog(self.session, self._assistants, frontmost(self))
        dialog.show_page(page, subject)
        dialog.open()

    def show_jobs(self) -> None:
        if self._jobs and isValid(self._jobs):
            self._jobs.close()
        self._jobs = JobsDialog(self.session, frontmost(self))
        self._jobs.lines_wanted.connect(self.open_project)
        self._jobs.show()

    def show_help(self, query: str = "") -> None:
        if self._help and isValid(self._help):
            self._help.close()
        self._help = HelpDialog(self.session, frontmost(self), query)
        self._help.show()

    def ask_for_access(self, request: AccessRequested) -> None:
        for earlier in self.findChildren(AccessRequestDialog):
            earlier.withdraw()
        AccessRequestDialog(self.session, self, request).open()

    def shut(self) -> None:
        """Close without asking for confirmation, saving the layout and whatever is being typed."""
        self._close_project()
        self._layout.setValue("geometry", self.saveGeometry())
        self._layout.sync()
        self._may_close = True
        for window in (self, *self.findChildren(QDialog)):
            window.hide()

    def closeEvent(self, event: QCloseEvent) -> None:
        def quit_now() -> None:
            self.shut()
            self.closed.emit()

        if self._may_close:
            return
        if not self.session.active_jobs:
            quit_now()
            return
        event.ignore()
        if not (self._quit_question and isValid(self._quit_question)):
            self._quit_question = quit_question(self.session, frontmost(self), quit_now)
            self._quit_question.open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would make the file manager delete the video.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open(_local_files(event.mimeData()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.toast.place()
        self.invitation.place()

    def _is_in_use(self) -> bool:
        """Whether another page would take away what the person is typing, dragging or answering."""
        is_searching = self.library_page.search.hasFocus()
        is_answering = QApplication.activeModalWidget() or QApplication.activePopupWidget()
        return bool(is_searching or is_answering or (self.project_page and self.project_page.is_in_use))

    def _open_then(self, project_id: str, then: OnPage) -> None:
        def loaded(_: object) -> None:
            self.session.send(OpenProject(project_id=project_id), partial(self._show_project, then), owner=self)

        self._wanted_id = project_id
        if self.project_page and self.project_page.project.id == project_id:
            then(self.project_page)
        else:
            self.session.run(preload_workspace, loaded, owner=self)

    def _show_panel(self, project_id: str, panel: "PanelName") -> None:
        self._open_then(project_id, lambda page: page.workspace.show_panel(panel))

    def _remembered(self, name: str) -> QByteArray:
        return value if isinstance(value := self._layout.value(name), QByteArray) else QByteArray()

    def _show_project(self, then: OnPage, reply: Reply[Project]) -> None:
        from app.project_page import ProjectPage  # Deferred for start-up speed: see preload_workspace.

        if reply.data.id != self._wanted_id:
            return
        if self.project_page and self.project_page.project.id == reply.data.id:  # It was asked for twice in a row.
            QTimer.singleShot(0, self.project_page, partial(then, self.project_page))
            return
        self._close_project()
        self.project_page = page = ProjectPage(self.session, reply.data, self._pages, reply.data.id in self._news)
        self._news.discard(reply.data.id)
        page.library_wanted.connect(self.show_library)
        page.project_wanted.connect(self.open_project)
        page.jobs_wanted.connect(self.show_jobs)
        page.windowTitleChanged.connect(self._show_title)
        page.workspace.restore_layout(bytes(self._remembered("workspace").data()))
        # Building the page and laying it out are both slow, so each gets its own turn of the event loop.
        QTimer.singleShot(0, page, partial(self._reveal, page, then))

    def _reveal(self, page: "ProjectPage", then: OnPage) -> None:
        if page is not self.project_page:
            return
        self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        page.workspace.table.setFocus()
        then(page)
        self._show_title(page.windowTitle())
        self._fill_menus()

    def _close_project(self) -> None:
        if page := self.project_page:
            self.project_page = None
            if layout := page.workspace.save_layout():
                self._layout.setValue("workspace", QByteArray(layout))
            page.shut()
            self._pages.removeWidget(page)
            page.deleteLater()

    def _show_title(self, name: str) -> None:
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} – Dubroom")  # Qt reads a single [*] as a placeholder.

    def _fill_menus(self) -> None:
        def look(choice: Any, title: str) -> Action:
            change = partial(self.session.send, ChangeSettings(theme=choice))
            return Action(
                choice, title, change, "view", section=9, checked=lambda: self.session.settings.theme == choice
            )

        def open_project_file() -> None:
            choose(
                self, tr("Open a project file"), "file", lambda path: self.opener.open([path]), only=project_filter()
            )

        def open_series_file() -> None:
            choose(self, tr("Open a series file"), "file", self.opener.open_series, only=series_filter())

        def open_folder() -> None:
            choose_several(self, tr("Choose a folder of videos"), self.opener.open, mode="folder")

        actions = [
            Action("new", tr("New dub…"), self._choose_videos, "file", (_Key.Open, "Ctrl+N"), "plus"),
            Action("new_folder", tr("Dub a folder…"), open_folder, "file", "Ctrl+Shift+N", "folder"),
            Action("open", tr("Open a project file…"), open_project_file, "file", "Ctrl+Shift+O", "folder"),
            Action("open_series", tr("Open a series file…"), open_series_file, "file", (), "series"),
            Action("settings", tr("Settings…"), self.show_settings, "file", "Ctrl+,", "settings", 8),
            Action("quit", tr("Quit"), self.close, "file", "Ctrl+Q", section=9),
            Action("jobs", tr("Jobs"), self.show_jobs, "view", "Ctrl+J", "clock", 8),
            look("system", tr("System theme")),
            look("light", tr("Light theme")),
            look("dark", tr("Dark theme")),
            *(
                Action(name, f"{tr(title)}…", partial(self._open_tool, name), "tools")
                for name, title in TOOL_TITLES.items()
            ),
            Action("help", tr("Dubroom Help"), self.show_help, "help", ("F1", _Key.HelpContents), "help"),
            Action("connect", tr("Connect an assistant…"), partial(self.show_settings, "mcp"), "help", (), "assistant"),
            Action("sample", tr("Try the sample"), self._open_sample, "help", (), "video"),
            Action("about", tr("About Dubroom"), partial(self.show_settings, "about"), "help", section=9),
        ]
        fill_menu_bar(self.menuBar(), [*actions, *(self.project_page or self.library_page).menu_actions()])

    def _show_in_library(self, row_id: str) -> None:
        if self.project_page:
            self.show_library()
        self.library_page.reveal(row_id)

    def _edit_series(self, series_id: str) -> None:
        from app.series.dialog import edit_series  # Deferred for start-up speed.

        edit_series(self.session, self, series_id)

    def _choose_videos(self, series_id: str = "") -> None:
        choose_several(self, tr("Choose a video"), partial(self.opener.open, series_id=series_id), only=media_filter())

    def _open_sample(self) -> None:
        self.opener.open([str(resources.SAMPLE_VIDEO)], spoken="es")

    def _open_tool(self, name: str) -> None:
        def show(commands: dict[str, type[Command[Any]]]) -> None:
            from app.video_tools.dialog import ToolDialog  # Deferred because the video tools load NumPy.

            video = self.project_page.project.settings.source.path if self.project_page else ""
            ToolDialog(self.session, self, commands[name], video).open()

        self.session.run(tools, show, owner=self)

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and not (event.job.active or event.job.settled):
            job, page = event.job, self.project_page
            is_shown = bool(page and page.project.id == job.project_id)
            if not is_shown:
                self._news.add(job.project_id)
            self._announcer.announce(job, is_shown)


@cache
def preload_workspace() -> None:
    """Import the workspace, which loads NumPy. Call this off the GUI thread, once the window is shown."""
    import_module("app.project_page")
    models: list[type[Data]] = [Data]
    for model in models:  # Pydantic would otherwise build each validator on first use, on the GUI thread.
        model.model_rebuild()
        models += model.__subclasses__()
    gc.freeze()  # This keeps the new modules out of full garbage collections, which stall the window.


def _local_files(data: QMimeData) -> list[str]:
    return [os.path.normpath(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
