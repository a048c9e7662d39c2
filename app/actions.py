"""Actions as records. Adding one to a list puts it in its menu and gives it its shortcut."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from app.icons import icon
from core.messages import mark, tr

MenuName = Literal["file", "edit", "line", "playback", "view", "tools", "help"]
Shortcut = str | QKeySequence.StandardKey

_MENUS: dict[MenuName, str] = {
    "file": mark("&File"),
    "edit": mark("&Edit"),
    "line": mark("&Line"),
    "playback": mark("&Playback"),
    "view": mark("&View"),
    "tools": mark("&Tools"),
    "help": mark("&Help"),
}
_ROLES = {
    "quit": QAction.MenuRole.QuitRole,
    "settings": QAction.MenuRole.PreferencesRole,
    "about": QAction.MenuRole.AboutRole,
}


@dataclass(frozen=True, slots=True)
class Action:
    """`enabled`, `checked` and a callable `title` are asked when a menu opens, and `enabled` again before `run`."""

    id: str
    title: str | Callable[[], str]
    run: Callable[[], object]
    menu: MenuName
    shortcut: Shortcut | tuple[Shortcut, ...] = ()
    icon: str = ""
    section: int = 0
    """A menu shows its sections in order, with a line between them."""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    scope: QWidget | None = None
    """The shortcut then works only while the focus is inside this widget."""

    @property
    def text(self) -> str:
        return self.title if isinstance(self.title, str) else self.title()

    @property
    def shortcuts(self) -> tuple[Shortcut, ...]:
        return self.shortcut if isinstance(self.shortcut, tuple) else (self.shortcut,)

    @property
    def keys(self) -> list[QKeySequence]:
        keys: list[QKeySequence] = []
        for one in self.shortcuts:
            for key in [QKeySequence(one)] if isinstance(one, str) else QKeySequence.keyBindings(one):
                if key not in keys:  # Qt ignores a shortcut that is listed twice, as ambiguous.
                    keys.append(key)
        return keys

    def trigger(self) -> None:
        if self.enabled():
            self.run()


def fill_menu_bar(bar: QMenuBar, actions: Iterable[Action]) -> None:
    """Replaces what the bar held."""
    for old in bar.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
        for item in old.actions():
            item.setShortcuts([])
        old.setParent(None)
        old.deleteLater()
    bar.clear()
    listed = list(actions)
    # A desktop adds keys of its own to the standard ones, such as Ctrl+D to Delete on X11. A key that two actions
    # share does nothing, so the action that names it outright gets it.
    owners = {
        QKeySequence(one).toString(): action for action in listed for one in action.shortcuts if isinstance(one, str)
    }
    for number, action in enumerate(listed):
        keys = (key.toString() for key in action.keys)
        listed[number] = replace(action, shortcut=tuple(key for key in keys if owners.get(key, action) is action))
    for name, title in _MENUS.items():
        if own := [action for action in listed if action.menu == name]:
            menu = QMenu(tr(title), bar)
            _fill(menu, own)
            bar.addMenu(menu)


def context_menu(parent: QWidget, actions: Iterable[Action]) -> QMenu:
    """For one `popup`: it deletes itself when it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    _fill(menu, actions)
    return menu


def show_menu_under(clicked: QWidget, actions: Iterable[Action]) -> None:
    context_menu(clicked, actions).popup(clicked.mapToGlobal(clicked.rect().bottomLeft()))


def _fill(menu: QMenu, actions: Iterable[Action]) -> None:
    items: list[tuple[Action, QAction]] = []
    for action in sorted(actions, key=lambda action: action.section):
        if items and items[-1][0].section != action.section:
            menu.addSeparator()
        item = QAction(_literal(action.text), menu, checkable=action.checked is not None)
        item.setObjectName(action.id)
        item.setMenuRole(_ROLES.get(action.id, QAction.MenuRole.NoRole))
        item.setShortcuts(action.keys)
        if action.icon and not action.checked:
            item.setIcon(icon(action.icon))
        if action.scope and isinstance(menu.parent(), QMenuBar):
            item.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            action.scope.addAction(item)
        item.triggered.connect(lambda _=False, action=action: action.trigger())
        menu.addAction(item)
        items.append((action, item))
    menu.aboutToShow.connect(partial(_refresh, items, shown=True))
    # Out of sight everything is enabled, or a shortcut would go by the state when its menu was last opened.
    menu.aboutToHide.connect(partial(_refresh, items, shown=False))


def _refresh(items: list[tuple[Action, QAction]], shown: bool) -> None:
    for action, item in items:
        item.setEnabled(not shown or action.enabled())
        if shown:
            item.setText(_literal(action.text))
            item.setChecked(bool(action.checked and action.checked()))


def _literal(text: str) -> str:
    return text.replace("&", "&&")
