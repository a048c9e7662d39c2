"""The library: search, the series and projects, and the bar for those that are selected."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.actions import Action, context_menu
from app.jobs.dialog import JobsButton
from app.jobs.queue import QueueBanner
from app.library.actions import LibraryActions
from app.library.cards import CardModel
from app.library.grid import CardGrid
from app.library.selection import SelectionBar
from app.pickers import Picker
from app.session import Session
from app.widgets import Label, Symbol, button, column, frame, icon_button, row, search_field
from core.messages import tr


class LibraryPage(QWidget):
    project_wanted = Signal(str)
    video_wanted = Signal()
    sample_wanted = Signal()
    jobs_wanted = Signal()
    settings_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._wanted_id = ""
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
        self.library_actions = LibraryActions(session, self, self.grid)
        self.selection = SelectionBar(self.grid, self.library_actions.project_actions())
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
        self.setLayout(column(frame("header", header), body, self.selection, spacing=0))
        self.shelf.chosen.connect(self._filter)
        self.search.returnPressed.connect(self.grid.setFocus)
        self.cards.loaded.connect(self._choose_body)
        self.cards.loaded.connect(self._show_wanted)
        self.cards.modelReset.connect(self._choose_body)
        self.grid.opened.connect(self.project_wanted)
        self.grid.menu_wanted.connect(self._show_menu)

    def menu_actions(self) -> list[Action]:
        find = Action(
            "find", tr("Search projects"), self._focus_search, "edit", QKeySequence.StandardKey.Find, "search", 9
        )
        return [*self.library_actions.project_actions(), find]

    def reveal(self, row_id: str) -> None:
        """Scroll to a series or a project, now or as soon as it is listed."""
        self._wanted_id = row_id
        self.search.clear()
        self.shelf.set_value(False)
        self._filter()
        self._show_wanted()

    def showEvent(self, event: QShowEvent) -> None:
        (self._body.currentWidget() or self).setFocus()
        self.cards.set_watched(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.cards.set_watched(False)

    def _show_wanted(self) -> None:
        if self.grid.show_row(self._wanted_id):
            self._wanted_id = ""

    def _make_welcome(self) -> QWidget:
        title = Label(tr("Drop a video here to dub it"), "title")
        text = Label(tr("Dubroom transcribes, translates and voices it, on this computer."), "muted")
        many = Label(tr("For a whole season, drop its videos or their folder."), "muted")
        pick = button(tr("Choose a video…"), self.video_wanted.emit, "primary")
        sample = button(tr("Try the sample"), self.sample_wanted.emit)
        lines = (row(None, part, None) for part in (Symbol("dub", "accent", 64), title, text, many))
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
        is_new = not (self.cards.all_cards or self.cards.series)
        self.search.setVisible(not is_new)
        self.shelf.setVisible(not is_new)
        if self.search.text().strip():
            self._nothing.setText(tr("No project has that in its name."))
        else:
            self._nothing.setText(tr("Nothing is archived.") if self.shelf.value else tr("Every project is archived."))
        body = self._welcome if is_new else self.grid if self.cards.rows else self._nothing
        focused = self.window().focusWidget()
        self._body.setCurrentWidget(body)
        if self.isVisible() and (is_new or focused not in (self.search, self.shelf)):
            body.setFocus()

    def _show_menu(self, place: QPoint) -> None:
        if actions := self.library_actions.context_actions():
            context_menu(self, actions).popup(place)
