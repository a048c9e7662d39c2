"""The table, under its search and filters."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import get_args

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QWidget

from app.pickers import Picker
from app.widgets import button, column, named, row, search_field
from app.workspace.document import Document
from app.workspace.table.line_filter import LineFilter
from app.workspace.table.view import LinesTable
from app.workspace.toolbar import ToolButtons, passive
from core.commands.receipts import Receipt
from core.commands.segments.editing import EditSegments
from core.errors import invalid
from core.messages import tr
from core.model import review
from core.model.change import Change
from core.model.project import Project

_PROBLEMS: tuple[review.Problem, ...] = get_args(review.Problem)


class TablePanel(QWidget):
    def __init__(self, document: Document, table: LinesTable) -> None:
        super().__init__()
        self._document, self._table = document, table
        self.query = search_field(tr("Find"), self._search)
        self.problem = passive(Picker(tr("Show"), [(key, "") for key in (None, "any", "unapproved", *_PROBLEMS)]))
        self.problem.setMinimumContentsLength(16)
        self.speaker = passive(Picker(tr("Speaker")))
        self.speaker.setMinimumContentsLength(len(tr("All speakers")) * 3 // 4)
        for control in (self.query, self.problem, self.speaker):
            control.setMinimumWidth(110)
        self.replacement = named(QLineEdit(placeholderText=tr("Replace with")), tr("Replace with"))
        scopes = [("translation", tr("In translations")), ("source", tr("In the source")), ("both", tr("In both"))]
        self.scope = Picker(tr("Where to replace"), scopes)
        self.match_case = QCheckBox(tr("Match case"))
        self.replace_one = button(tr("Replace"), self._replace_in_selection)
        self.replace_all = button(tr("Replace all"), self._replace_everywhere)
        self.replacing = QWidget()
        self.replacing.setLayout(row(self.replacement, self.scope, self.match_case, self.replace_one, self.replace_all))
        self._recount = QTimer(self, singleShot=True, interval=50)
        self._recount.timeout.connect(self._count)
        self.query.returnPressed.connect(lambda: table.step(1))
        self.replacement.returnPressed.connect(self._replace_in_selection)
        for signal in (self.problem.chosen, self.speaker.chosen, self.match_case.toggled):
            signal.connect(self._search)
        document.states_changed.connect(self._count_soon)
        document.changed.connect(self._follow)
        self._list_speakers()
        self._count()

    def lay_out(self, tools: ToolButtons) -> None:
        work = (tools.button("translate", tr("Translate")), tools.button("voice", tr("Voice")), tools.button("check"))
        top = row(self.query, tools.button("replace"), self.problem, self.speaker, None, *work, spacing=6)
        top.setStretch(0, 3)
        bar = QFrame()
        bar.setLayout(column(top, self.replacing, spacing=6, margins=(8, 6)))
        self.replacing.hide()
        self.setLayout(column(bar, self._table, spacing=0))

    def begin_finding(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def toggle_replacing(self) -> None:
        self.replacing.setVisible(self.replacing.isHidden())
        self._table.setFocus() if self.replacing.isHidden() else self.begin_finding()

    def toggle_attention(self) -> None:
        self.problem.set_value(None if self.problem.value else "any")
        self._search()

    def show_everything(self) -> None:
        self.problem.set_value(None)
        self.speaker.set_value(None)
        self.query.clear()
        self._search()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.query.clear()
            self._table.setFocus()
        else:
            super().keyPressEvent(event)

    def _search(self) -> None:
        self._table.search(
            LineFilter(self.query.text(), self.match_case.isChecked(), self.problem.value, self.speaker.value)
        )

    def _follow(self, change: Change) -> None:
        self._count_soon()
        if change.speakers:
            self._list_speakers()

    def _list_speakers(self) -> None:
        chosen, speakers = self.speaker.value, self._document.project.speakers
        self.speaker.clear()
        self.speaker.addItem(tr("All speakers"), None)
        for speaker in speakers.values():
            self.speaker.addItem(speaker.name, speaker.id)
        self.speaker.set_value(chosen)
        if self.speaker.value != chosen:
            self._search()

    def _count_soon(self) -> None:
        if not self._recount.isActive():
            self._recount.start()

    def _count(self) -> None:
        troubles = [state.problems for state in self._document.states.values() if state.problems]
        counts = Counter(problem for problems in troubles for problem in problems)
        rows = self._document.project.dubs[self._document.language].rows.ordered
        names = [
            (tr("All lines"), len(rows)),
            (tr("Needs attention"), len(troubles)),
            (tr("Not approved"), len(rows) - sum(map(attrgetter("approved"), rows))),
        ]
        for index, (name, count) in enumerate([*names, *((review.title(one), counts[one]) for one in _PROBLEMS)]):
            self.problem.setItemText(index, f"{name} ({count})")

    def _replace_in_selection(self) -> None:
        """Replace in the selected lines, then go on to the next line that matches."""
        if ids := sorted(self._document.selection):
            self._replace(ids)
        self._table.step(1)

    def _replace_everywhere(self) -> None:
        self._replace(self._table.lines.ids)

    def _replace(self, ids: Sequence[int]) -> None:
        document, search = self._document, self._table.lines.search
        replacement, scope = self.replacement.text(), self.scope.value

        def command(project: Project) -> EditSegments:
            rows = filter(None, map(project.segments.get, ids))
            if operations := search.replacements(rows, replacement, scope):
                return document.line_edit(operations, project)
            raise invalid("text", tr("There is nothing to replace there."))

        def tell(receipt: Receipt | None) -> None:
            if receipt and len(ids) > 1:
                document.session.notify(tr("Replaced. Undo takes all of it back."))

        document.when_saved(lambda project: document.save(partial(command, project), tell))
