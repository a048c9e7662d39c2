"""A person for tests: finds things by what they say, and uses the mouse and the keyboard."""

import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QLineEdit, QMenu, QWidget

from app.dialogs.base import MessageBox
from app.dialogs.voices.browser import VoiceBrowser

LEFT = Qt.MouseButton.LeftButton


class Person:
    def __init__(self, desktop, library=None):
        self.desktop = desktop
        self.library = library

    @property
    def window(self):
        return self.desktop.window

    @property
    def front(self):
        return QApplication.activeModalWidget() or self.window

    def wait(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"It never happened. In front: {self.words()}"
            self._turn()
            time.sleep(0.005)
        return value

    def settle(self):
        """Until every command has been answered."""
        for _ in range(3):
            self._turn()
            self.wait(lambda: not self.desktop.session.awaited)

    def finish_jobs(self):
        self.settle()
        self.wait(lambda: not self.desktop.session.active_jobs and not self.library.jobs.active(), 400)
        self.settle()

    def dialog(self, kind=MessageBox):
        def shown():
            return next(
                (one for one in QApplication.topLevelWidgets() if isinstance(one, kind) and one.isVisible()), None
            )

        self.wait(shown)
        self.settle()
        return shown()

    def words(self, within=None):
        return "\n".join(label.text() for label in (within or self.front).findChildren(QLabel) if label.isVisible())

    def button(self, name, within=None):
        within = within or self.front
        shown = (
            one for one in within.findChildren(QAbstractButton) if one.isVisible() and one.window() is within.window()
        )
        return next((one for one in shown if name in (one.text(), one.accessibleName())), None)

    def click(self, name, within=None):
        button = self.wait(lambda: (found := self.button(name, within)) and found.isEnabled() and found)
        QTest.mouseClick(button, LEFT, pos=QPoint(10, button.height() // 2))
        self.settle()

    def click_row(self, view, number, button=LEFT):
        QTest.mouseClick(view.viewport(), button, pos=view.visualRect(view.model().index(number, 0)).center())
        self.settle()

    def pick(self, picker, label):
        """Opens a drop-down list, and takes the first entry that starts with `label`."""
        number = picker.findText(label, Qt.MatchFlag.MatchStartsWith)
        assert number >= 0, [picker.itemText(at) for at in range(picker.count())]
        QTest.mouseClick(picker, LEFT)
        picker.view().setCurrentIndex(picker.model().index(number, 0))
        QTest.keyClick(picker.view(), Qt.Key.Key_Return)
        self.settle()

    def choose_voice(self, field, words):
        """Opens the voice browser, and takes the first voice that a search finds."""
        QTest.mouseClick(field, LEFT)
        self.type(self.dialog(VoiceBrowser).bar.search, words)
        self.click("Use this voice")

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, str(text))
        self.settle()

    def press(self, keys, within=None):
        front = within or self.front
        front.activateWindow()
        self.wait(lambda: QApplication.activeWindow() is front)
        QTest.keySequence(QApplication.focusWidget() or front, QKeySequence(keys))
        self.settle()

    def menu(self, action_id):
        """From the menu that is open, or else from the menu bar."""
        popup = QApplication.activePopupWidget()
        action = (popup or self.window.menuBar()).findChild(QAction, action_id)
        menu = action.parent()
        if not popup:
            menu.popup(self.window.mapToGlobal(QPoint(20, 20)))
        assert isinstance(menu, QMenu) and action.isEnabled()
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        self.settle()

    def choose_file(self, path):
        field = self.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        rest = (Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(200, 200), *rest))
        QApplication.sendEvent(self.window, event := QDropEvent(QPointF(200, 200), *rest))
        assert event.dropAction() == Qt.DropAction.CopyAction
        self.settle()

    def open(self, project):
        grid = self.window.library_page.grid
        self.wait(lambda: project.id in [card.id for card in grid.cards.cards])
        self.settle()
        self.click_row(grid, [row.id for row in grid.cards.rows].index(project.id))
        self.wait(lambda: self.window.project_page and self.window.project_page.isVisible())
        self.settle()
        return self.window.project_page

    def nameless(self, within):
        """What takes the keyboard's focus and has nothing for a screen reader to say."""

        def is_named(widget):
            owner = widget.parentWidget()
            is_part = owner is not within and bool(owner.focusPolicy() & Qt.FocusPolicy.TabFocus)
            return is_part or widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text())

        stops = (one for one in within.findChildren(QWidget) if one.focusPolicy() & Qt.FocusPolicy.TabFocus)
        return [one for one in stops if one.isVisible() and not is_named(one)]

    @staticmethod
    def _turn():
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
