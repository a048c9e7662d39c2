"""The library: search, the projects, and what can be done to one without opening it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.actions import Action, context_menu
from app.dialogs.projects import ask_name, confirm_deletion, save_project_file
from app.jobs.continuing import continue_job
from app.jobs.recent import JobsButton
from app.jobs.waiting import QueueBanner
from app.library.cards import CardModel
from app.library.grid import CardGrid
from app.pickers import Picker
from app.session import Session
from app.widgets import Label, Symbol, button, column, frame, icon_button, row, search_field
from core.commands.projects.library import ArchiveProject, DuplicateProject
from core.commands.queue import DismissJob
from core.messages import tr
from core.store.projects import ProjectCard


class LibraryPage(QWidget):
    project_wanted = Signal(str)
    video_wanted = Signal()
    sample_wanted = Signal()
    jobs_wanted = Signal()
    settings_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.cards = CardModel(session, self)
        self.search = search_field(tr("Search projects"), self._filter)
        self.search.setFixedWidth(260)
        self.shelf = Picker(tr("Show"), [(False, tr("Projects")), (True, tr("Archived"))])
        header = row(
            Symbol("dubroom", side=26),
            Label("Dubroom", "heading"),
            16,
            self.search,
            self.shelf,
            None,
            JobsButton(session, self.jobs_wanted.emit),
            icon_button("settings", tr("Settings"), self.settings_wanted.emit),
            button(tr("New dub"), self.video_wanted.emit, "primary", "plus"),
            margins=(22, 8),
        )
        self._waiting = QueueBanner(session, button(tr("Show jobs"), self.jobs_wanted.emit))
        self.grid = CardGrid(self.cards)
        self._nothing = Label(kind="muted")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._welcome = self._make_welcome()
        self._body = QStackedWidget()
        for widget in (self.grid, self._nothing, self._welcome):
            self._body.addWidget(widget)
        above = column(self._waiting)
        above.setContentsMargins(8, 0, 22, 0)
        body = column(above, self._body)
        body.setContentsMargins(14, 14, 0, 0)
        body.setStretch(1, 1)
        self.setLayout(column(frame("header", header), body, spacing=0))
        self.shelf.chosen.connect(self._filter)
        self.search.returnPressed.connect(self.grid.setFocus)
        self.cards.loaded.connect(self._choose_body)
        self.cards.modelReset.connect(self._choose_body)
        self.grid.opened.connect(self.project_wanted)
        self.grid.menu_wanted.connect(self._show_menu)

    def menu_actions(self) -> list[Action]:
        find = Action(
            "find", tr("Search projects"), self._focus_search, "edit", QKeySequence.StandardKey.Find, "search", 9
        )
        return [*self._card_actions(), find]

    def showEvent(self, event: QShowEvent) -> None:
        (self._body.currentWidget() or self).setFocus()

    def _make_welcome(self) -> QWidget:
        title = Label(tr("Drop a video here to dub it"), "title")
        text = Label(tr("Dubroom transcribes, translates and voices it, on this computer."), "muted")
        pick = button(tr("Choose a video…"), self.video_wanted.emit, "primary")
        sample = button(tr("Try the sample"), self.sample_wanted.emit)
        lines = (row(None, part, None) for part in (Symbol("dub", "accent", 64), title, text))
        zone = frame(
            "drop", column(None, *lines, 12, row(None, pick, sample, None), None, spacing=10, margins=(24, 24))
        )
        layout = column(zone)
        layout.setContentsMargins(8, 8, 22, 22)
        welcome = frame("", layout)
        welcome.setFocusProxy(pick)
        return welcome

    def _focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _filter(self) -> None:
        self.cards.set_filter(self.search.text(), self.shelf.value)
        self._choose_body()

    def _choose_body(self) -> None:
        is_new = not self.cards.all_cards
        self.search.setVisible(not is_new)
        self.shelf.setVisible(not is_new)
        if self.search.text().strip():
            self._nothing.setText(tr("No project has that in its name."))
        else:
            self._nothing.setText(tr("Nothing is archived.") if self.shelf.value else tr("Every project is archived."))
        body = self._welcome if is_new else self.grid if self.cards.cards else self._nothing
        focused = self.window().focusWidget()
        self._body.setCurrentWidget(body)
        if self.isVisible() and (is_new or focused not in (self.search, self.shelf)):
            body.setFocus()

    def _card_actions(self) -> list[Action]:
        session, grid = self._session, self.grid

        def on_card(
            name: str,
            title: str | Callable[[], str],
            run: Callable[[ProjectCard], object],
            key: str,
            icon: str,
            section: int,
        ) -> Action:
            def trigger() -> None:
                if grid.current:
                    run(grid.current)

            return Action(
                name, title, trigger, "edit", key or (), icon, section, lambda: bool(grid.current), scope=grid
            )

        def asking(ask: Callable[[Session, QWidget, str, str], None]) -> Callable[[ProjectCard], None]:
            return lambda card: ask(session, self, card.id, card.settings.name)

        def duplicate(card: ProjectCard) -> None:
            session.send(DuplicateProject(project_id=card.id))

        def archive(card: ProjectCard) -> None:
            session.send(ArchiveProject(project_id=card.id, archived=not card.archived))

        def archive_title() -> str:
            return tr("Move out of the archive") if self.shelf.value else tr("Archive")

        return [
            on_card("open_card", tr("Open"), lambda card: self.project_wanted.emit(card.id), "", "", 0),
            on_card("rename", tr("Rename…"), asking(ask_name), "F2", "rename", 1),
            on_card("duplicate", tr("Duplicate"), duplicate, "Ctrl+D", "copy", 1),
            on_card("save_card", tr("Save a project file…"), asking(save_project_file), "", "file", 1),
            on_card("archive", archive_title, archive, "", "archive", 2),
            on_card("delete", tr("Delete…"), asking(confirm_deletion), "Del", "trash", 2),
        ]

    def _show_menu(self, place: QPoint) -> None:
        actions, card = self._card_actions(), self.grid.current
        if card and (job := self.cards.stopped_job(card)):
            actions += [
                Action("continue", tr("Continue the job"), partial(continue_job, self._session, self, job), "edit"),
                Action(
                    "dismiss", tr("Dismiss the job"), partial(self._session.send, DismissJob(job_id=job.id)), "edit"
                ),
            ]
        context_menu(self, actions).popup(place)
