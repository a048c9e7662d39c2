"""The workspace's controls. Its buttons stand for action records, so that a button and its menu item agree."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QPushButton, QScrollBar, QToolButton, QWidget

from app.actions import Action
from app.widgets import button, icon_button, plain_tip

W = TypeVar("W", bound=QWidget)


def passive(control: W) -> W:
    """Make a click on the control leave the focus where it was, so that Space still plays. Tab still reaches it."""
    control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return control


def passive_button(text: str, on_click: Callable[[], object], kind: str = "", icon_name: str = "") -> QPushButton:
    return passive(button(text, on_click, kind, icon_name))


def hide_idle_handle(bar: QScrollBar) -> None:
    """Hide the handle of an always visible scroll bar while there is nothing to scroll."""
    bar.setStyleSheet("QScrollBar { background: palette(base); } QScrollBar::handle:disabled { background: none; }")
    bar.setEnabled(bar.maximum() > 0)
    bar.rangeChanged.connect(lambda _, maximum: bar.setEnabled(maximum > 0))


class ToolButtons(QObject):
    def __init__(self, actions: Iterable[Action], parent: QObject) -> None:
        super().__init__(parent)
        self.records = {action.id: replace(action, run=partial(self._run, action.run)) for action in actions}
        self._buttons: list[tuple[Action, QToolButton, str]] = []

    def button(self, action_id: str, text: str = "") -> QToolButton:
        """Make a button for an action. It shows `text`, if that is given, beside the action's icon."""
        action = self.records[action_id]
        made = passive(icon_button(action.icon, action.text, action.trigger))
        made.setObjectName(action_id)
        made.setCheckable(action.checked is not None)
        if text:
            made.setText(text)
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        keys = action.keys[0].toString(QKeySequence.SequenceFormat.NativeText) if action.keys else ""
        self._buttons.append((action, made, keys))
        return made

    def refresh(self) -> None:
        for action, made, keys in self._buttons:
            made.setEnabled(action.enabled())
            made.setChecked(bool(action.checked and action.checked()))
            made.setAccessibleName(action.text)
            made.setToolTip(plain_tip(f"{action.text} ({keys})" if keys else action.text))

    def _run(self, run: Callable[[], object]) -> None:
        run()
        self.refresh()
