"""The bar under the library, which shows while projects are selected."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from app.actions import Action
from app.library.grid import CardGrid
from app.widgets import Label, button, icon_button, row
from core.messages import tr

_KINDS = {"delete": "danger", "archive": "", "move_cards": "", "export_cards": "", "dub_cards": "primary"}
"""The actions that have a button, in order, each with its look."""


class SelectionBar(QFrame):
    def __init__(self, grid: CardGrid, actions: Sequence[Action]) -> None:
        super().__init__()
        self.setProperty("kind", "footer")
        self._grid = grid
        self._actions = {action.id: action for action in actions}
        self._count = Label(kind="strong")
        self._every = button(tr("Select all"), self._actions["select_cards"].trigger, "quiet")
        self._buttons = {
            name: button("", self._actions[name].trigger, kind, self._actions[name].icon)
            for name, kind in _KINDS.items()
        }
        clear = icon_button("close", tr("Select none"), lambda: grid.cards.select(()))
        self.setLayout(row(clear, self._count, self._every, None, *self._buttons.values(), margins=(22, 8)))
        grid.cards.selection_changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        cards = self._grid.cards
        self._count.setText(tr("Selected: {count}", count=len(cards.selected_ids)))
        for name, one in self._buttons.items():
            one.setText(self._actions[name].text)
        has_focus = self.isAncestorOf(self.window().focusWidget() or self._grid)
        self._every.setVisible(len(cards.selected_ids) < len(cards.cards))
        self.setVisible(bool(cards.selected_ids))
        if has_focus:
            self._grid.setFocus()
